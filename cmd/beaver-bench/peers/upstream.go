package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
)

const (
	toolName        = "get_thing"
	toolDescription = "Get a thing"
)

var inputSchema = json.RawMessage(`{"type":"object","properties":{"id":{"type":"string"}},"required":["id"]}`)

type upstream struct {
	base          *url.URL
	things        string
	authorization string
	transport     *http.Transport
}

func newUpstream(base *url.URL, token string) *upstream {
	return &upstream{
		base:          base,
		things:        base.String() + "/things/",
		authorization: "Bearer " + token,
		// The default transport keeps two idle connections, and would dial for most calls.
		transport: &http.Transport{
			MaxIdleConnsPerHost: 256,
			DisableCompression:  base.Path != "/packed",
			ReadBufferSize:      64 << 10,
			// HTTP/2 costs more for each call.
			TLSNextProto: map[string]func(string, *tls.Conn) http.RoundTripper{},
		},
	}
}

// getThing performs the tool's request, and returns the reply's bytes undecoded.
func (u *upstream) getThing(ctx context.Context, id string) ([]byte, error) {
	if id == "" {
		return nil, errors.New("id is required")
	}
	return u.send(ctx, http.MethodGet, u.things+url.PathEscape(id), nil)
}

type listedTool struct {
	Name, Title, Description               string
	InputSchema, OutputSchema, Annotations json.RawMessage
}

// tools returns the list of an upstream that speaks MCP.
func (u *upstream) tools() []listedTool {
	body, err := u.send(context.Background(), http.MethodPost, u.base.String()+"/mcp", []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	var reply struct{ Result struct{ Tools []listedTool } }
	must(errors.Join(err, json.Unmarshal(body, &reply)))
	return reply.Result.Tools
}

func (u *upstream) send(ctx context.Context, method, target string, content []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", u.authorization)
	if content != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := u.transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, errors.New(resp.Status)
	}
	// The spare room lets ReadFrom see the end without growing the buffer.
	body := bytes.NewBuffer(make([]byte, 0, resp.ContentLength+bytes.MinRead))
	_, err = body.ReadFrom(resp.Body)
	return body.Bytes(), err
}
