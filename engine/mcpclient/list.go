package mcpclient

import (
	"context"
	"errors"
	"fmt"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	maxPages     = 1000
	maxListBytes = 64 << 20
)

// List follows a list through all of its pages, and returns the entries under key.
func (s *Session) List(ctx context.Context, method, key string) (entries [][]byte, err error) {
	var params call.Arguments
	seen, size := map[string]bool{}, 0
	for range maxPages {
		page, err := s.Ask(ctx, method, params)
		cursor := page.Get("nextCursor")
		// An empty cursor is as good as any, but some servers write one for "no more".
		// Given it back, they refuse it or start again.
		if string(params.Get("cursor")) == `""` && (answered(err) || seen[string(cursor)]) {
			return entries, nil
		}
		if err != nil {
			return nil, err
		}
		if size += len(page.Get(key)); size > maxListBytes {
			return nil, fmt.Errorf("its %s are over the limit of %d bytes", key, maxListBytes)
		}
		for entry := range rawjson.Each(page.Get(key)) {
			if rawjson.Kind(entry) == '{' {
				entries = append(entries, entry)
			}
		}
		if cursor == nil || rawjson.Kind(cursor) == 'n' {
			return entries, nil
		}
		if seen[string(cursor)] {
			return nil, errors.New("it gave the same cursor twice")
		}
		seen[string(cursor)], params = true, call.Arguments{{Name: "cursor", JSON: cursor}}
	}
	return nil, fmt.Errorf("it lists its %s on more than %d pages", key, maxPages)
}

// Tools returns the upstream's tools, in its own order.
func (s *Session) Tools(ctx context.Context) ([]*Tool, error) {
	entries, err := s.List(ctx, "tools/list", "tools")
	// It is asked even if it declared no tools, since some servers forget to.
	if answered(err) && !s.Offers("tools") {
		return nil, nil
	}
	var tools []*Tool
	named := map[string]bool{}
	for _, entry := range entries {
		// A key given twice could show one thing to us and another to a client.
		if tool := newTool(entry); tool.Name != "" && !named[tool.Name] && rawjson.Check(entry) == nil {
			tools, named[tool.Name] = append(tools, tool), true
		}
	}
	return tools, err
}
