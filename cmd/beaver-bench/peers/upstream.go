package main

import (
	"bytes"
	"context"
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
			DisableCompression:  true,
			ReadBufferSize:      64 << 10,
		},
	}
}

// getThing performs the tool's request, and returns the reply's bytes undecoded.
func (u *upstream) getThing(ctx context.Context, id string) ([]byte, error) {
	if id == "" {
		return nil, errors.New("id is required")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.things+url.PathEscape(id), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", u.authorization)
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
