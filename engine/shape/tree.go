package shape

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// exactDigits is how many digits a float64 always tells apart.
const exactDigits = 15

// decodeTrees decodes valid JSON values for JMESPath, whose numbers are float64.
// Large ids that would round to the same float64 are moved apart, in order, so
// that comparing any two of them gives the right answer.
func decodeTrees(values ...[]byte) []any {
	d := treeDecoder{large: map[string]float64{}}
	trees := d.all(values)
	if d.separate() {
		trees = d.all(values)
	}
	return trees
}

type treeDecoder struct {
	large map[string]float64
}

func (d treeDecoder) all(values [][]byte) []any {
	trees := make([]any, len(values))
	for i, value := range values {
		r := rawjson.NewReader(value, rawjson.Lenient...)
		trees[i] = d.next(r)
		r.Close()
	}
	return trees
}

// next ignores read errors, since its input has been validated.
func (d treeDecoder) next(r *rawjson.Reader) any {
	token, _ := r.ReadToken()
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for r.PeekKind() == '"' {
			name, _ := r.Name()
			object[string(name)] = d.next(r)
		}
		_, _ = r.ReadToken()
		return object
	case '[':
		array := []any{}
		for kind := r.PeekKind(); kind != ']' && kind != 0; kind = r.PeekKind() {
			array = append(array, d.next(r))
		}
		_, _ = r.ReadToken()
		return array
	case '"':
		return token.String()
	case '0':
		return d.number(token.String())
	case 't', 'f':
		return token.Bool()
	}
	return nil
}

func (d treeDecoder) number(text string) float64 {
	if known, ok := d.large[text]; ok {
		return known
	}
	number, _ := strconv.ParseFloat(text, 64) // Out of range, it gives an infinity.
	if len(text) > exactDigits && math.Abs(number) >= 1<<53 && !math.IsInf(number, 0) {
		d.large[text] = number
	}
	return number
}

// separate reports whether any number had to move.
func (d treeDecoder) separate() (moved bool) {
	exact := map[string]*big.Int{}
	for text := range d.large {
		if integer, ok := new(big.Int).SetString(text, 10); ok {
			exact[text] = integer
		}
	}
	previous := math.Inf(-1)
	for _, text := range slices.SortedFunc(maps.Keys(exact), func(a, b string) int { return exact[a].Cmp(exact[b]) }) {
		if d.large[text] <= previous {
			d.large[text], moved = math.Nextafter(previous, math.Inf(1)), true
		}
		previous = d.large[text]
	}
	return moved
}
