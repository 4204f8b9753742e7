package agent

import (
	"fmt"
	"strings"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Dollars spells an amount of micro-dollars, with every digit that it has.
func Dollars(micros int64) string {
	return fmt.Sprintf("$%d.%02d%s", micros/1e6, micros%1e6/1e4, strings.TrimRight(fmt.Sprintf("%04d", micros%1e4), "0"))
}

// DescribePeriod returns a period as a policy writes it.
func DescribePeriod(per beaverv1.Period) string {
	return strings.ToLower(strings.TrimPrefix(per.String(), "PERIOD_"))
}

// DescribeBudget returns words such as "$5.00 a day".
func DescribeBudget(budget *beaverv1.Budget) string {
	if budget.GetPer() == beaverv1.Period_PERIOD_TOTAL {
		return Dollars(budget.GetLimitMicros()) + " in total"
	}
	return Dollars(budget.GetLimitMicros()) + " a " + DescribePeriod(budget.GetPer())
}
