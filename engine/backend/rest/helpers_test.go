package rest_test

import (
	"net/http"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxReply = 1 << 10

func parse[M proto.Message](t testing.TB, text string, message M) M {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	return message
}

// operation prepares a tool of an upstream, both in protobuf's text format.
func operation(t testing.TB, transport http.RoundTripper, upstream, tool string) *rest.Operation {
	t.Helper()
	api := rest.NewUpstream(parse(t, upstream, new(beaverv1.HttpUpstream)), transport, secret.Providers{}, "test")
	o, err := rest.NewOperation(api, parse(t, tool, new(beaverv1.Tool)), maxReply)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func baseURL(url string) string { return `base_url{sources{literal:"` + url + `"}} ` }

func newCall(arguments string) *call.Call {
	c := new(call.Call)
	for name, value := range rawjson.Members([]byte(arguments)) {
		c.Arguments = append(c.Arguments, call.Argument{Name: string(name), JSON: value})
	}
	return c
}

// perform makes a call, and returns the reply's body.
func perform(t testing.TB, o *rest.Operation, c *call.Call) (*call.Reply, error) {
	exchange, err := o.Plan(c)
	if err != nil {
		return nil, err
	}
	claim, err := budget.Admit(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Release)
	return exchange.Perform(t.Context(), claim)
}

var budget = buffer.NewBudget(1<<30, time.Second)

// transportFunc stands in for the network.
type transportFunc func(*http.Request) *http.Response

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }
