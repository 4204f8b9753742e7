package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// goSDKHandler uses the SDK's raw tool API. The generic one would also validate
// and re-encode the arguments and the result.
func goSDKHandler(api *upstream) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil)
	tool := &mcp.Tool{Name: toolName, Description: toolDescription, InputSchema: inputSchema}
	server.AddTool(tool, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var args struct {
			ID string `json:"id"`
		}
		if err := json.Unmarshal(req.Params.Arguments, &args); err != nil {
			return nil, err
		}
		body, err := api.getThing(ctx, args.ID)
		if err != nil {
			return nil, err
		}
		return &mcp.CallToolResult{
			Content:           []mcp.Content{&mcp.TextContent{Text: string(body)}},
			StructuredContent: json.RawMessage(body),
		}, nil
	})
	return stateless(server)
}

// goSDKListHandler sends its list as one page, as the others do.
func goSDKListHandler(api *upstream) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "go-sdk", Version: "1"}, &mcp.ServerOptions{PageSize: 1 << 20})
	for _, listed := range api.tools() {
		tool := &mcp.Tool{Name: listed.Name, Title: listed.Title, Description: listed.Description, InputSchema: listed.InputSchema}
		if listed.OutputSchema != nil {
			tool.OutputSchema = listed.OutputSchema
		}
		must(json.Unmarshal(listed.Annotations, &tool.Annotations))
		server.AddTool(tool, nil)
	}
	return stateless(server)
}

func stateless(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)
}
