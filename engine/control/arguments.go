package control

import (
	"context"
	"crypto/subtle"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// RejectEmpty refuses a call in which one of the values is present but empty.
func RejectEmpty(values []*beaverv1.ArgumentPath, arguments call.Arguments) error {
	for _, value := range values {
		if rawjson.IsEmpty(arguments.At(value.GetKeys())) {
			name := strings.Join(value.GetKeys(), ".")
			return call.Failf(call.BadArguments, "argument %q must not be empty", name).By(call.Rule{Kind: call.NonEmptyRule, Subject: name})
		}
	}
	return nil
}

// Forward picks the caller's headers that go upstream. No others ever do.
func Forward(rules []*beaverv1.ForwardedHeader, caller http.Header) (http.Header, error) {
	var forwarded http.Header
	for _, rule := range rules {
		values := slices.DeleteFunc(slices.Clone(caller.Values(rule.GetName())), func(value string) bool { return value == "" })
		switch {
		case len(values) > 1:
			// A proxy's value beside the caller's own: there is no telling which to trust.
			return nil, call.Failf(call.Refused, "the %s header is given more than once", rule.GetName())
		case len(values) == 1:
			if forwarded == nil {
				forwarded = http.Header{}
			}
			forwarded.Set(rule.GetName(), values[0])
		case rule.GetRequired():
			return nil, call.Failf(call.Refused, "this server needs the %s header on every call", rule.GetName()).By(call.Rule{Kind: call.HeaderRule, Subject: rule.GetName()})
		}
	}
	return forwarded, nil
}

// Pin adds the arguments that the operator fixed. A caller may repeat one, but not change it.
func Pin(ctx context.Context, pins []*beaverv1.Pin, providers secret.Providers, c *call.Call) error {
	for _, pin := range pins {
		value, err := providers.Resolve(ctx, pin.GetValue())
		if err != nil {
			return call.Failf(call.Unavailable, "the pinned value of %q cannot be read: %v", pin.GetArgument(), err)
		}
		text := value.Text
		if name := pin.GetFromQuery(); name != "" {
			parsed, err := url.Parse(text)
			if err != nil || parsed.Query().Get(name) == "" {
				return call.Failf(call.Unavailable, "the pinned value of %q is not a URL with the parameter %q", pin.GetArgument(), name)
			}
			text = parsed.Query().Get(name)
		}
		// A literal such as "published" is a setting, and results may well contain it.
		if value.Source.GetLiteral() == "" {
			c.Secrets.Add(text)
		} else if len(text) >= secret.MinResultLength {
			c.Secrets.AddForErrors(text)
		}
		switch given := c.Arguments.Get(pin.GetArgument()); {
		case given == nil || rawjson.Kind(given) == 'n':
			c.Arguments = c.Arguments.With(pin.GetArgument(), rawjson.String(text))
		case subtle.ConstantTimeCompare([]byte(rawjson.Text(given)), []byte(text)) == 0:
			return call.Failf(call.Refused, "argument %q is fixed by this server's policy; leave it out", pin.GetArgument())
		}
	}
	return nil
}
