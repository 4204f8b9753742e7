package main

import (
	"context"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func mcpGoHandler(api *upstream) http.Handler {
	tools := server.NewMCPServer("mcp-go", "1")
	tool := mcp.NewToolWithRawSchema(toolName, toolDescription, inputSchema)
	tools.AddTool(tool, func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		body, err := api.getThing(ctx, req.GetString("id", ""))
		if err != nil {
			return nil, err
		}
		return &mcp.CallToolResult{
			Content:              []mcp.Content{mcp.NewTextContent(string(body))},
			RawStructuredContent: body,
		}, nil
	})
	return server.NewStreamableHTTPServer(tools, server.WithStateLess(true), server.WithDisableStreaming(true))
}
