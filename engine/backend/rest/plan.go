package rest

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Operation is the backend of one tool.
type Operation struct {
	upstream     *Upstream
	request      *beaverv1.HttpRequest
	path         *route.Template
	header       http.Header
	restrictions control.Restrictions
	maxReply     int64
}

// NewOperation prepares a tool whose action is an HTTP request.
func NewOperation(upstream *Upstream, tool *beaverv1.Tool, maxReply int64) (*Operation, error) {
	request := tool.GetHttp()
	path, err := route.Parse(request.GetPath())
	if err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	header := upstream.header.Clone()
	if header.Get("Accept") == "" && !request.GetRawResponse() {
		header.Set("Accept", "application/json, */*;q=0.5")
	}
	return &Operation{
		upstream:     upstream,
		request:      request,
		path:         path,
		header:       header,
		restrictions: tool.GetControls().GetRestrictions(),
		maxReply:     maxReply,
	}, nil
}

// Plan builds the request, all but its base URL and credentials.
func (o *Operation) Plan(c *call.Call) (call.Exchange, error) {
	path, err := o.path.Expand(func(name string) string { return rawjson.Text(c.Arguments.Get(name)) })
	if err != nil {
		return nil, call.Failf(call.BadArguments, "%v", err)
	}
	x := &exchange{Operation: o, call: c, filledPath: path, body: c.Arguments.Evaluate(o.request.GetBody())}
	for _, parameter := range o.request.GetQuery() {
		for value := range rawjson.Each(c.Arguments.Evaluate(parameter.GetValue())) {
			if x.query == nil {
				x.query = url.Values{}
			}
			x.query.Add(parameter.GetName(), rawjson.Text(value))
		}
	}
	return x, nil
}
