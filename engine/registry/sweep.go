package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"

	json "github.com/goccy/go-json/v2"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
)

// DefaultConcurrency is how many servers are asked at once.
const DefaultConcurrency = 8

// Sweep is the record of asking a registry's servers, from which a directory is built.
type Sweep struct {
	GeneratedAt time.Time `json:"generated_at"`
	Registry    string    `json:"registry"`
	Scope       Scope     `json:"scope"`
	Servers     []Server  `json:"servers"`
}

// SweepOptions say how to ask.
type SweepOptions struct {
	Scope       Scope
	Concurrency int
	// Timeout is for each server.
	Timeout time.Duration
	// Done is told of each server as it ends, one at a time.
	Done func(*Server)
}

// Sweep asks each server for its tools, with no credentials. A server's failure is only recorded.
func (c *Client) Sweep(ctx context.Context, servers []Server, o SweepOptions) (*Sweep, error) {
	var probes errgroup.Group
	probes.SetLimit(o.Concurrency)
	var telling sync.Mutex
	for i := range servers {
		probes.Go(func() error {
			probing, cancel := context.WithTimeout(ctx, o.Timeout)
			defer cancel()
			servers[i].State = stateOf(probing, c.visit(probing, &servers[i]))
			telling.Lock()
			defer telling.Unlock()
			if ctx.Err() != nil {
				return errors.New("the sweep was interrupted, and nothing was written")
			}
			o.Done(&servers[i])
			return nil
		})
	}
	return &Sweep{time.Now().UTC().Truncate(time.Second), c.url, o.Scope, servers}, probes.Wait()
}

// errUnfit keeps one server from failing the whole directory later.
var errUnfit = errors.New("its guardfile would not compile")

func (c *Client) visit(ctx context.Context, s *Server) error {
	if _, err := mcpclient.ParseURL(s.URL); err != nil {
		return fmt.Errorf("URL: %w", err)
	}
	_, policy, err := s.guardfile(All, access{})
	if err != nil {
		return errUnfit
	}
	offered, err := c.probe(ctx, policy, c.listed)
	if err != nil {
		return err
	}
	s.Tools = summarize(offered)
	if _, _, err := s.guardfile(All, access{}); err != nil {
		s.Tools = nil
		return errUnfit
	}
	return nil
}

func stateOf(ctx context.Context, err error) string {
	switch status, answered := errors.AsType[*mcpclient.StatusError](err); {
	case err == nil:
		return stateOK
	case ctx.Err() != nil:
		return "timeout"
	case answered:
		return fmt.Sprintf("HTTP %d", status.Code)
	case errors.Is(err, netguard.ErrPrivate):
		return "private address"
	}
	// Without the host and port that come first, servers that failed alike have one state.
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New(dns.Err)
	} else if system, ok := errors.AsType[syscall.Errno](err); ok {
		err = system
	}
	return fmt.Sprintf("%.60s", OneLine(err.Error()))
}

// ParseSweep reads a sweep.json.
func ParseSweep(text []byte) (*Sweep, error) {
	s := new(Sweep)
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), s); err != nil {
		return nil, err
	}
	if s.Servers == nil {
		return nil, errors.New("it has no list of servers")
	}
	return s, s.Scope.Check()
}
