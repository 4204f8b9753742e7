package rest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Operation is the backend of one tool.
type Operation struct {
	upstream *Upstream
	request  *beaverv1.HttpRequest
	path     *route.Template
	excluded *route.Set
	header   http.Header
	// headerParameters leaves out those that would replace one of the upstream's.
	headerParameters []*beaverv1.Parameter
	bodyRule         *schema.Validator
	restrictions     control.Restrictions
	pins             []*beaverv1.Pin
	maxReply         int64
}

// NewOperation prepares a tool whose action is an HTTP request.
func NewOperation(upstream *Upstream, tool *beaverv1.Tool, maxReply int64) (_ *Operation, err error) {
	request := tool.GetHttp()
	o := &Operation{
		upstream:     upstream,
		request:      request,
		header:       upstream.header.Clone(),
		restrictions: tool.GetControls().GetRestrictions(),
		pins:         tool.GetControls().GetPins(),
		maxReply:     maxReply,
	}
	if o.path, err = route.Parse(request.GetPath()); err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	if o.excluded, err = route.NewSet(request.GetExcludedPaths()); err != nil {
		return nil, fmt.Errorf("excluded path: %w", err)
	}
	if rule := request.GetBodyRule(); rule != nil {
		if o.bodyRule, err = schema.Compile(rule); err != nil {
			return nil, fmt.Errorf("body rule: %w", err)
		}
	}
	if o.header.Get("Accept") == "" && !request.GetRawResponse() {
		o.header.Set("Accept", "application/json, */*;q=0.5")
	}
	for _, parameter := range request.GetHeaders() {
		if !httpguts.ValidHeaderFieldName(parameter.GetName()) {
			return nil, fmt.Errorf("%q is not a header name", parameter.GetName())
		}
		if !upstream.sets(parameter.GetName()) {
			o.headerParameters = append(o.headerParameters, parameter)
		}
	}
	return o, nil
}

// Plan builds the request, all but its base URL and credentials.
func (o *Operation) Plan(c *call.Call) (call.Exchange, error) {
	body := c.Arguments.Evaluate(o.request.GetBody())
	if o.bodyRule != nil && body != nil {
		if err := o.bodyRule.Holds("the request body", body); err != nil {
			return nil, call.Failf(call.BadArguments, "%v", err)
		}
	}
	x := &exchange{Operation: o, call: c}
	if err := x.build(body); err != nil {
		return nil, err
	}
	if o.excluded.Holds(x.filledPath) {
		return nil, call.Failf(call.Refused, "with these arguments %s spells another route, which this tool was not granted", o.request.GetPath())
	}
	return x, nil
}

func (x *exchange) build(body []byte) (err error) {
	if x.filledPath, err = x.path.Fill(x.pathValue); err != nil {
		return blame("", err)
	}
	query, err := spread(x.request.GetQuery(), x.call.Arguments, queryEscaper)
	x.query, x.content = query.join("&"), noContent
	if err != nil || body == nil && len(x.headerParameters) == 0 && len(x.request.GetCookies()) == 0 {
		return err
	}
	x.content = new(content)
	if x.cookies, err = spread(x.request.GetCookies(), x.call.Arguments, cookieEscaper); err != nil {
		return err
	}
	for _, parameter := range x.headerParameters {
		if err := x.addHeader(parameter); err != nil {
			return blame(argumentOf(parameter), fmt.Errorf("the header %s %w", parameter.GetName(), err))
		}
	}
	if body != nil {
		x.body, x.bodyType, err = encodeBody(x.request, body)
	}
	return blame("", err)
}

// blame makes an error the caller's fault, and that of one argument if it is named.
func blame(argument string, err error) error {
	if err == nil {
		return nil
	}
	if failure, done := errors.AsType[*call.Failure](err); done {
		return failure
	}
	failure := call.Failf(call.BadArguments, "%v", err)
	if argument != "" {
		failure.Rule = call.Rule{Kind: call.InputRule, Subject: argument}
	}
	return failure
}

func argumentOf(parameter named) string {
	if keys := parameter.GetValue().GetArgument().GetKeys(); len(keys) > 0 {
		return keys[0]
	}
	return ""
}

func (x *exchange) pathValue(part route.Part) (escaped string, err error) {
	value := x.call.Arguments.Get(part.Parameter)
	styled := x.request.GetPathParameters()
	if i := slices.IndexFunc(styled, func(p *beaverv1.PathParameter) bool { return p.GetName() == part.Parameter }); i >= 0 {
		escaped, err = styledPathValue(part, styled[i], value)
	} else {
		escaped, err = part.Escape(rawjson.Text(value))
	}
	return escaped, blame(part.Parameter, err)
}

func (x *exchange) addHeader(parameter *beaverv1.Parameter) error {
	style := parameter.GetStyle()
	items, err := itemsOf(x.call.Arguments.Evaluate(parameter.GetValue()), style, separatorOf(style), verbatim)
	if items == nil {
		return err
	}
	value := strings.Join(items, separatorOf(style))
	if !httpguts.ValidHeaderFieldValue(value) {
		return errControlCharacter
	}
	x.headers = append(x.headers, pair{http.CanonicalHeaderKey(parameter.GetName()), value})
	return nil
}
