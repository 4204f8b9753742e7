package postgres

import (
	"slices"
	"strings"
)

// Write is a change that a statement's words make to a table. What a function, a
// trigger or a view does for it cannot be seen.
type Write struct {
	// Verb is insert, update or delete. Emptying or dropping a table is a delete.
	Verb string
	// Table is in lower case, without its schema.
	Table string
}

func writesOf(tokens []token) (writes []Write) {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = strings.ToLower(t.text)
	}
	var target []string // Of the latest insert or merge, whose clauses do not name it again.
	for i, word := range words {
		previous, verb, tables := words[max(i-1, 0)], word, target
		switch {
		case word == "merge":
			target = tablesAt(words[i+1:])
			continue
		case word == "truncate" || word == "drop" && i == 0:
			verb, tables = "delete", tablesAt(words[i+1:])
		case word != "insert" && word != "update" && word != "delete", previous == "for", previous == "key":
			continue
		case previous != "do" && previous != "then":
			tables = tablesAt(words[i+1:])
			target = tables
		}
		for _, table := range tables {
			writes = append(writes, Write{verb, table})
		}
	}
	return writes
}

var beforeTable = []string{"into", "from", "table", "only", "if", "exists"}

// tablesAt reads the list of tables that words start with.
func tablesAt(words []string) (tables []string) {
	for len(words) > 0 {
		switch name := words[0]; {
		case slices.Contains(beforeTable, name):
			words = words[1:]
		case len(words) > 1 && words[1] == ".":
			words = words[2:]
		case len(words) > 1 && words[1] == ",":
			tables, words = append(tables, strings.Trim(name, `"`)), words[2:]
		default:
			return append(tables, strings.Trim(name, `"`))
		}
	}
	return tables
}
