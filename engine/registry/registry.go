// Package registry finds MCP servers in a registry, asks them for their tools, and
// writes the guardfiles that front them. It never calls a tool.
//
// Whatever a registry or a server says is a stranger's text.
package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// DefaultURL is the official registry.
const DefaultURL = "https://registry.modelcontextprotocol.io"

// DefaultTimeout bounds one request to the registry, and one server's answer.
const DefaultTimeout = 30 * time.Second

const (
	maxBodyBytes = 16 << 20
	maxPages     = 100
	maxRedirects = 5
)

// Client talks to one registry, and to servers.
type Client struct {
	url, version string
	// named reaches what an operator has named, and listed what the registry has.
	named, listed *http.Transport
}

// Options configure a Client.
type Options struct {
	URL, Version string
	// AllowPrivate lets a URL from the registry point at a private address.
	AllowPrivate bool
}

// NewClient opens no connection.
func NewClient(o Options) (*Client, error) {
	if _, err := mcpclient.ParseURL(o.URL); err != nil {
		return nil, fmt.Errorf("--registry cannot be used: %w", err)
	}
	c := &Client{url: strings.TrimRight(o.URL, "/"), version: o.Version, named: rest.NewTransport()}
	c.named.MaxIdleConns = 64 // A sweep meets thousands of hosts, each of them once.
	if c.listed = c.named; !o.AllowPrivate {
		c.listed = netguard.Transport(c.named)
	}
	return c, nil
}

type entry struct {
	Server struct {
		Name        string `json:"name"`
		Description string `json:"description"`
		Repository  struct {
			URL string `json:"url"`
		} `json:"repository"`
		Remotes []struct {
			Type string `json:"type"`
			URL  string `json:"url"`
		} `json:"remotes"`
	} `json:"server"`
	Meta struct {
		Official struct {
			Status      string `json:"status"`
			IsLatest    bool   `json:"isLatest"`
			PublishedAt string `json:"publishedAt"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// server returns what an entry says, or why it cannot be fronted.
func (e *entry) server() (Server, error) {
	if status := e.Meta.Official.Status; status != "active" {
		return Server{}, fmt.Errorf("its status in the registry is %.40q, not \"active\"", status)
	}
	s := Server{Name: e.Server.Name, Description: e.Server.Description, Repository: e.Server.Repository.URL}
	if published, err := time.Parse(time.RFC3339, e.Meta.Official.PublishedAt); err == nil {
		s.Published = published.UTC().Format(time.DateOnly)
	}
	for _, remote := range e.Server.Remotes {
		if s.URL = remote.URL; remote.Type == "streamable-http" && s.URL != "" {
			return s, nil
		}
	}
	return Server{}, errors.New("the registry lists no streamable-http address for it")
}

var errNotFound = errors.New("the registry answered HTTP 404")

func (c *Client) lookUp(ctx context.Context, name string) (Server, error) {
	var found entry
	if err := c.get(ctx, "/v0/servers/"+url.PathEscape(name)+"/versions/latest", &found); errors.Is(err, errNotFound) {
		return Server{}, errors.New("the registry has no such server")
	} else if err != nil {
		return Server{}, err
	}
	return found.server()
}

// List returns the servers that can be fronted, in the registry's order, up to limit
// unless that is 0. cut reports that the registry has more pages than are ever read.
func (c *Client) List(ctx context.Context, limit int) (servers []Server, cut bool, _ error) {
	query, kept := url.Values{"limit": {"100"}}, map[string]bool{"": true}
	for range maxPages {
		var page struct {
			Servers  []entry `json:"servers"`
			Metadata struct {
				NextCursor string `json:"nextCursor"`
			} `json:"metadata"`
		}
		if err := c.get(ctx, "/v0/servers?"+query.Encode(), &page); err != nil {
			return nil, false, err
		}
		for _, e := range page.Servers {
			if s, err := e.server(); err == nil && e.Meta.Official.IsLatest && !kept[s.Name] {
				if servers, kept[s.Name] = append(servers, s), true; len(servers) == limit {
					return servers, false, nil
				}
			}
		}
		if page.Metadata.NextCursor == "" {
			return servers, false, nil
		}
		query.Set("cursor", page.Metadata.NextCursor)
	}
	return servers, true, nil
}

func (c *Client) get(ctx context.Context, path string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+path, nil)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Accept": {"application/json"}, "User-Agent": {"mcp-beaver/" + c.version}}
	response, err := (&http.Client{Transport: c.named, Timeout: DefaultTimeout, CheckRedirect: stayOnOrigin}).Do(request)
	if err != nil {
		return fmt.Errorf("the registry cannot be read: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	switch {
	case response.StatusCode == http.StatusNotFound:
		return errNotFound
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("the registry answered HTTP %d", response.StatusCode)
	case len(body) > maxBodyBytes:
		return fmt.Errorf("the registry's answer is over the limit of %d bytes", maxBodyBytes)
	case err == nil:
		err = json.Unmarshal(body, into, rawjson.Lenient...)
	}
	if err != nil {
		return fmt.Errorf("the registry's answer cannot be read: %w", err)
	}
	return nil
}

// stayOnOrigin keeps a redirect from doing what a listed URL may not.
func stayOnOrigin(next *http.Request, before []*http.Request) error {
	if first := before[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(before) > maxRedirects {
		return errors.New("it redirects to another origin, or too often")
	}
	return nil
}
