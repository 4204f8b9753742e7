package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// goSDKProxyHandler fronts another MCP server. It goes below the SDK's client session
// and tool API, which would decode each result into maps and encode it again.
func goSDKProxyHandler(api *upstream) http.Handler {
	transport := &mcp.StreamableClientTransport{Endpoint: api.base.String() + "/mcp", HTTPClient: &http.Client{Transport: api}, DisableStandaloneSSE: true}
	connection, err := transport.Connect(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	client := &rawClient{connection: connection}
	go client.read()

	server := mcp.NewServer(&mcp.Implementation{Name: "go-sdk-proxy", Version: "1"}, nil)
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params.Name == toolName {
				return client.call(ctx, call.Params)
			}
			return next(ctx, method, req)
		}
	})
	return stateless(server)
}

// RoundTrip adds the credential.
func (u *upstream) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", u.authorization)
	return u.transport.RoundTrip(req)
}

// rawClient makes no handshake, which a stateless upstream does not need.
type rawClient struct {
	connection mcp.Connection
	lastID     atomic.Int64
	waiting    sync.Map // jsonrpc.ID to chan *jsonrpc.Response
}

func (c *rawClient) read() {
	for {
		message, err := c.connection.Read(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if response, ok := message.(*jsonrpc.Response); ok {
			if waiter, ok := c.waiting.Load(response.ID); ok {
				waiter.(chan *jsonrpc.Response) <- response
			}
		}
	}
}

func (c *rawClient) call(ctx context.Context, params *mcp.CallToolParamsRaw) (mcp.Result, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	id, _ := jsonrpc.MakeID(float64(c.lastID.Add(1))) // Any number is an id.
	waiter := make(chan *jsonrpc.Response, 1)
	c.waiting.Store(id, waiter)
	defer c.waiting.Delete(id)
	if err := c.connection.Write(ctx, &jsonrpc.Request{ID: id, Method: "tools/call", Params: encoded}); err != nil {
		return nil, err
	}
	select {
	case response := <-waiter:
		return &rawResult{bytes: response.Result}, response.Error
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type rawResult struct {
	mcp.ResultBase
	bytes json.RawMessage
}

func (r *rawResult) MarshalJSON() ([]byte, error) { return r.bytes, nil } //nolint:unparam // It implements json.Marshaler.
