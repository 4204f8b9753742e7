package proxy

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

// mirror is an argument that travels in a header too, for balancers to route by.
type mirror struct {
	keys   []string
	header string
}

// findMirrors reports whether every `x-mcp-header` can name a header of its own.
func (c *Contract) findMirrors(s []byte, keys []string) (valid bool) {
	if name := rawjson.Member(s, "x-mcp-header"); name != nil && keys != nil {
		header := http.CanonicalHeaderKey("Mcp-Param-" + rawjson.Text(name))
		if rawjson.Kind(name) != '"' || !httpguts.ValidHeaderFieldName(rawjson.Text(name)) ||
			slices.ContainsFunc(c.mirrors, func(other mirror) bool { return other.header == header }) {
			return false
		}
		c.mirrors = append(c.mirrors, mirror{keys, header})
	}
	for _, property := range call.MembersOf(rawjson.Member(s, "properties")) {
		if !c.findMirrors(property.JSON, append(slices.Clone(keys), property.Name)) {
			return false
		}
	}
	return true
}

// text returns the header's value, if the argument is one that a header can hold.
func (m mirror) text(arguments call.Arguments) (text string, given bool) {
	switch value := arguments.At(m.keys); rawjson.Kind(value) {
	case '"', 't', 'f':
		return rawjson.Text(value), true
	case '0':
		return plainInteger(string(value)), true
	}
	return "", false
}

// plainInteger writes 42.0 and 4.2e1 as 42.
func plainInteger(text string) string {
	if !rawjson.IsValid([]byte(text)) {
		return text
	}
	if number := schema.Number(text); number != nil && number.IsInt() {
		return number.Num().String()
	}
	return text
}

// CheckMirrors refuses a call whose headers differ from its arguments. Otherwise a
// balancer could go by one value, and the upstream act on another.
func (c *Contract) CheckMirrors(header http.Header, arguments call.Arguments) error {
	if header == nil {
		return nil
	}
	for _, m := range c.mirrors {
		want, given := m.text(arguments)
		got, sent := call.DecodeHeader(header[m.header])
		if rawjson.Kind(arguments.At(m.keys)) == '0' {
			got = plainInteger(got)
		}
		if given && (!sent || got != want) || !given && header[m.header] != nil {
			failure := call.Failf(call.BadArguments, "the %s header is missing, or differs from the argument %q", m.header, strings.Join(m.keys, "."))
			failure.Code = call.CodeHeaderMismatch
			return failure
		}
	}
	return nil
}
