package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const (
	kilobyte = 1 << 10
	megabyte = 1 << 20
)

// An input is what a request moves: JSON of some size and style, or a list of tools.
type input struct {
	size  int
	style string
	tools int
}

// A style makes JSON of exactly the size asked for.
type style func(random *rand.Rand, size int) []byte

// Beaver was tuned on the first. The others are there to show what that missed.
var styles = map[string]style{
	"":        pageOf(english),
	"unicode": pageOf(strings.Fields("設定を更新できません 请求超时 сервер вернул ошибку 서버가 응답하지 σφάλμα خطأ 🦫🪵")),
	"escapes": pageOf([]string{`"a"`, `\\`, "\n", "\t", `{"k":"v"}`, `C:\x\y`, "<&>", "\x1b[0m"}),
	"deep": arrayOf(func(random *rand.Rand) []byte {
		return fmt.Appendf(nil, "%s%d%s", strings.Repeat(`{"child":[`, 40), random.IntN(100), strings.Repeat("]}", 40))
	}),
	"numbers": arrayOf(func(random *rand.Rand) []byte {
		return fmt.Appendf(nil, "[%d,%.4f]", 1_700_000_000+random.IntN(1e8), random.NormFloat64()*1000)
	}),
	"indented": arrayOf(func(random *rand.Rand) []byte {
		indented, _ := json.MarshalIndent(newRecord(random, english, 1), "    ", "  ") // A record has nothing that JSON cannot hold.
		return append([]byte("\n    "), indented...)
	}),
}

func arrayOf(element func(*rand.Rand) []byte) style {
	return func(random *rand.Rand, size int) []byte {
		const beforeCursor, end = `],"next_cursor":"`, `"}`
		text := []byte(`{"items":[`)
		for next := element(random); len(text)+len(next)+len(beforeCursor+end) <= size; next = append([]byte(","), element(random)...) {
			text = append(text, next...)
		}
		text = append(text, beforeCursor...)
		return append(append(text, bytes.Repeat([]byte("c"), size-len(text)-len(end))...), end...)
	}
}

// parseInput reads "64KB", "1MB:unicode" or "1000tools".
func parseInput(text string) (input, error) {
	amount, style, _ := strings.Cut(text, ":")
	unit := strings.TrimLeft(amount, "0123456789")
	n, err := strconv.ParseUint(strings.TrimSuffix(amount, unit), 10, 16)
	switch bytes := map[string]int{"KB": kilobyte, "MB": megabyte}[strings.ToUpper(unit)]; {
	case err != nil || n == 0:
	case unit == "tools":
		return input{tools: int(n)}, nil
	case styles[style] == nil:
		return input{}, fmt.Errorf("unknown style %q; choose from %s", style, strings.Join(slices.Sorted(maps.Keys(styles))[1:], ", "))
	case bytes > 0:
		return input{size: int(n) * bytes, style: style}, nil
	}
	return input{}, fmt.Errorf("%q is not an input such as 64KB, 1MB:unicode or 1000tools", text)
}

func (in input) String() string {
	switch {
	case in.tools > 0:
		return fmt.Sprintf("%d tools", in.tools)
	case in.size%megabyte == 0:
		return strings.TrimSpace(fmt.Sprintf("%d MB %s", in.size/megabyte, in.style))
	}
	return strings.TrimSpace(fmt.Sprintf("%d KB %s", in.size/kilobyte, in.style))
}

// thing is the id under which the upstream serves the payload.
func (in input) thing() string { return fmt.Sprintf("page-%d%s", in.size, in.style) }

// payload is the same on every run. That of a list is the names of its tools.
func (in input) payload() []byte {
	if in.tools > 0 {
		return []byte(strings.Join(toolNames(in.tools), "\n"))
	}
	return styles[in.style](rand.New(rand.NewPCG(1, uint64(in.size))), in.size)
}
