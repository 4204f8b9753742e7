package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// mcpGoServer sends a reply as text and, if twice is set, as structured content.
func mcpGoServer(api *upstream, twice bool) *server.MCPServer {
	result := func(body []byte, err error) (*mcp.CallToolResult, error) {
		result := &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(string(body))}}
		if twice {
			result.RawStructuredContent = body
		}
		return result, err
	}
	tools := server.NewMCPServer("mcp-go", "1")
	tools.AddTool(mcp.NewToolWithRawSchema(toolName, toolDescription, inputSchema), func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result(api.getThing(ctx, req.GetString("id", "")))
	})
	tools.AddTool(mcp.NewToolWithRawSchema("create_thing", "Create a thing", json.RawMessage(`{"type":"object"}`)), func(ctx context.Context, req mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return result(api.send(ctx, http.MethodPost, api.base.String()+"/things", req.Params.RawArguments))
	})
	return tools
}

func streamable(tools *server.MCPServer) http.Handler {
	return server.NewStreamableHTTPServer(tools, server.WithStateLess(true), server.WithDisableStreaming(true))
}

func mcpGoHandler(api *upstream) http.Handler { return streamable(mcpGoServer(api, true)) }

func mcpGoSSEHandler(api *upstream) http.Handler { return server.NewSSEServer(mcpGoServer(api, true)) }

// mcpGoStdio sends text alone, as a manifest does. Its default of five workers would queue most of the load.
func mcpGoStdio(api *upstream) http.Handler {
	log.Fatal(server.ServeStdio(mcpGoServer(api, false), server.WithWorkerPoolSize(64)))
	return nil
}

func mcpGoListHandler(api *upstream) http.Handler {
	tools := server.NewMCPServer("mcp-go", "1")
	for _, listed := range api.tools() {
		tool := mcp.NewToolWithRawSchema(listed.Name, listed.Description, listed.InputSchema)
		tool.Title, tool.RawOutputSchema = listed.Title, listed.OutputSchema
		must(json.Unmarshal(listed.Annotations, &tool.Annotations))
		tools.AddTool(tool, nil)
	}
	return streamable(tools)
}
