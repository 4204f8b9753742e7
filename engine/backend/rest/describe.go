package rest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// standIn takes each secret's place while a request is built, since no kind of
// escaping changes it.
const standIn = "zzredactedzz"

// Describe returns the request as it would go out: the method and URL, the
// headers, and after a blank line the body. It reads no secret, and masks
// credentials, pinned values and the base URL's path.
func (x *exchange) Describe() string {
	masked := exchange{Operation: x.Operation, call: &call.Call{Arguments: slices.Clone(x.call.Arguments), Forwarded: x.call.Forwarded}}
	for _, pin := range x.pins {
		for i, argument := range masked.call.Arguments {
			if argument.Name == pin.GetArgument() {
				masked.call.Arguments[i].JSON = rawjson.String(standIn)
			}
		}
	}
	for range x.upstream.spec.GetCredentials() {
		masked.credentials = append(masked.credentials, secret.Resolved{Text: standIn})
	}
	if err := masked.build(masked.call.Arguments.Evaluate(x.request.GetBody())); err != nil {
		return err.Error()
	}
	target, err := x.upstream.maskedBase().join(masked.filledPath, masked.query)
	if err != nil {
		return err.Error()
	}
	request := masked.newRequest(*target)

	var text strings.Builder
	fmt.Fprintln(&text, request.Method, strings.TrimPrefix(request.URL.String(), "//"))
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		fmt.Fprintf(&text, "%s: %s\n", name, strings.Join(request.Header[name], ", "))
	}
	if len(masked.body) > 0 {
		fmt.Fprintf(&text, "\n%s\n", printable(masked.body))
	}
	return strings.ReplaceAll(text.String(), standIn, secret.Placeholder)
}

// maskedBase shows the origin of a base URL that is written in the policy, and
// nothing of one that is kept elsewhere.
func (u *Upstream) maskedBase() *base {
	if sources := u.spec.GetBaseUrl().GetSources(); len(sources) > 0 {
		if parsed, err := ParseBaseURL(sources[0].GetLiteral()); err == nil {
			b := &base{scheme: parsed.Scheme, host: parsed.Host}
			if parsed.Path != "" {
				b.path = "/" + standIn
			}
			return b
		}
	}
	return &base{host: standIn}
}

// printable keeps an upload's bytes from acting on a terminal.
func printable(body []byte) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (r < ' ' || 0x7f <= r && r < 0xa0) {
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(string(body), "\r\n", "\n"))
}
