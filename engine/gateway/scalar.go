package gateway

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	reference    = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// pieces passes each part of a string on, as text or as the name in a ${NAME}.
func (v value) pieces(text, variable func(string)) {
	written, done := v.written(), 0
	for _, at := range reference.FindAllStringSubmatchIndex(written, -1) {
		text(written[done:at[0]])
		switch done = at[1]; {
		case at[2] >= 0:
			name := written[at[2]:at[3]]
			v.readers[name] = append(v.readers[name], v.reader)
			variable(name)
		case written[at[0]:done] == "$${":
			text("${")
		default:
			v.Errorf("a reference is ${NAME}, with letters, digits and '_'; write $${ for those two characters")
		}
	}
	text(written[done:])
}

// template keeps each ${NAME} as a reference. purpose, if given, is what a secret must be for.
func (v value) template(purpose string) *beaverv1.Template {
	t := new(beaverv1.Template)
	v.pieces(func(text string) {
		if text != "" {
			t.Parts = append(t.Parts, ir.TextPart(text))
		}
	}, func(name string) {
		chain := ir.Value("env", name)
		chain.Sources = append(chain.Sources, ir.Value("vault", strings.TrimPrefix(purpose+":"+name, ":")).GetSources()...)
		t.Parts = append(t.Parts, ir.ValuePart(chain))
		if entry, inFile := v.envFile[name]; inFile {
			v.result.Environment[name] = entry
		}
	})
	return t
}

// text is for what shapes the gateway, such as a name. It must be known to
// compile it, so a ${NAME} is read now, and never from the vault.
func (v value) text() string {
	if !v.expands {
		return v.written()
	}
	var text strings.Builder
	v.pieces(func(piece string) { text.WriteString(piece) }, func(name string) {
		if v.settings[name] = v.variable(name); v.settings[name] == "" {
			v.Errorf("${%s} is unset, and this value is needed now; set it in the environment or the env file", name)
		}
		text.WriteString(v.settings[name])
	})
	return text.String()
}

func (v value) texts() (texts []string) {
	for _, item := range v.items() {
		if item.Is(yamltree.Null) || item.isScalar() && item.Text == "" {
			item.Errorf("an entry of this list is empty; remove it")
		}
		texts = append(texts, item.text())
	}
	return texts
}

func (v value) choice(choices ...string) string {
	text := v.text()
	if v.isScalar() && !slices.Contains(choices, text) {
		v.Errorf("this is not one of the choices; %s", diagnostic.Suggest(text, choices))
	}
	return text
}

func (v value) boolean() bool {
	text := strings.ToLower(v.text())
	if v.isScalar() && text != "true" && text != "false" {
		v.Errorf("this must be true or false")
	}
	return text == "true"
}

func (v value) whole(most uint64) uint64 {
	number, err := strconv.ParseUint(v.text(), 10, 64)
	if v.isScalar() && (err != nil || number == 0 || number > most) {
		v.Errorf("this must be a whole number from 1 to %d", most)
	}
	return number
}

// millionths reads a number of dollars or seconds, of up to a billion, exactly.
func (v value) millionths() int64 {
	number := agent.Number(v.text())
	if number != nil && number.Mul(number, big.NewRat(1e6, 1)).IsInt() && number.Sign() >= 0 && number.Cmp(big.NewRat(1e15, 1)) <= 0 {
		return number.Num().Int64()
	}
	if v.isScalar() {
		v.Errorf("this must be a number from 0 to a billion, with at most six decimals")
	}
	return 0
}

// dollars reads a bare number, or {usd: NUMBER}.
func (v value) dollars() (micros int64) {
	if !v.Is(yamltree.Mapping) {
		return v.millionths()
	}
	if v.read(fields{"usd": func(v value) { micros = v.millionths() }}); !v.has("usd") {
		v.Errorf("this needs `usd`")
	}
	return micros
}
