package pipeline

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Explain takes a call through the pipeline as far as the request, and describes
// that instead of sending it. It reads no secret, and contacts nothing.
func (s *Server) Explain(ctx context.Context, request *Request) (string, error) {
	tool, request, err := s.tools[request.Tool].choose(request)
	switch {
	case err != nil:
		return "", err
	case tool.fixed != nil:
		result, err := tool.run(ctx, request)
		if err == nil && result.Failure != nil {
			err = result.Failure
		}
		return "Nothing would be sent: this server answers the call itself.", err
	}
	c, _, err := tool.offline(request).check(ctx, request)
	if err != nil {
		return "", err
	}
	control.Generate(tool.controls.GetGeneratedArguments(), c)
	exchange, err := tool.backend.Plan(c)
	if err != nil {
		return "", err
	}
	described, ok := exchange.(interface{ Describe() string })
	if !ok {
		return "", errors.New("the call is allowed, but its backend cannot describe a request")
	}
	return described.Describe(), nil
}

// offline returns the tool with stand-ins for what only a secret or an upstream could say.
func (t *Tool) offline(request *Request) *Tool {
	dry := &Tool{server: t.server, input: t.input, controls: proto.CloneOf(t.controls)}
	for _, pin := range dry.controls.GetPins() {
		if pin.GetValue().GetSources()[0].GetLiteral() == "" {
			pin.Value, pin.FromQuery = ir.Value("literal", secret.Placeholder), ""
			dry.controls.Restrictions = slices.DeleteFunc(dry.controls.Restrictions, func(r *beaverv1.Restriction) bool {
				return r.GetArgument().GetKeys()[0] == pin.GetArgument()
			})
		}
	}
	if t.proxied != nil {
		dry.input = anyArguments
		dry.controls.Restrictions = slices.DeleteFunc(dry.controls.Restrictions, func(r *beaverv1.Restriction) bool {
			return rawjson.Member(request.Arguments, r.GetArgument().GetKeys()[0]) == nil
		})
	}
	return dry
}

func noSuchTool(request *Request) error {
	return call.Failf(call.BadArguments, "this server has no tool named %.100q", request.Tool)
}
