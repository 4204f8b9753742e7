// Package beaver serves a guardfile or a vurb.yaml manifest from inside another Go
// program. Compile checks a policy. NewServer turns it into an http.Handler, which
// can also speak MCP over a pair of streams.
package beaver

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Policy is a compiled file. It holds references to secrets, and not their values.
type Policy struct{ compiled *compile.Result }

// File is a widget or an API document, under the name that a guardfile gives it.
type File struct {
	Name    string
	Content []byte
}

// Compile compiles a policy, and reads nothing else: no file, secret or network. The
// source is a manifest if name ends in .yaml or .yml, and otherwise a guardfile. An
// error lists every fault, each with its line and column.
func Compile(name string, source []byte, files ...File) (*Policy, error) {
	sources := &beaverv1.Sources{Entry: &beaverv1.File{Name: filepath.Base(name), Content: source}}
	for _, file := range files {
		sources.Attachments = append(sources.Attachments, &beaverv1.File{Name: file.Name, Content: file.Content})
	}
	compiled, err := compile.Sources(sources, compile.Options{})
	if err != nil {
		return nil, err
	}
	return &Policy{compiled}, nil
}

// Warnings lists what is allowed, but may not be what was meant.
func (p *Policy) Warnings() []string { return p.compiled.Warnings }

// Options configure a Server. The zero value has the defaults.
type Options struct {
	// Secrets, unless nil, stands in for the whole environment wherever the policy
	// names a secret or a variable.
	Secrets map[string]string
	// Log gets a line for each call. Without it nothing is logged.
	Log *slog.Logger
	// CallTimeout is 60 seconds unless set. A negative one is no limit.
	CallTimeout time.Duration
	// AllowedOrigins are the web origins whose pages may call.
	AllowedOrigins []string
	// AllowedHosts are names, beside loopback ones, that a loopback listener answers to.
	AllowedHosts []string
}

// Server serves one policy. It authenticates nobody, so put it behind what does.
type Server struct{ worker *dataplane.Worker }

// NewServer fails if a required secret is unset, or if an MCP upstream that the
// policy names cannot be reached. The context bounds only that check.
func NewServer(ctx context.Context, policy *Policy, o Options) (*Server, error) {
	config := dataplane.Config{AllowedOrigins: o.AllowedOrigins, AllowedHosts: o.AllowedHosts}
	config.Log, config.CallTimeout = o.Log, o.CallTimeout
	if secrets := maps.Clone(o.Secrets); secrets != nil {
		config.Env = func(name string) string { return secrets[name] }
	}
	worker, compiled := dataplane.New(config), policy.compiled
	loaded, err := worker.Load(dataplane.Definition{
		Definition: pipeline.Definition{Name: compiled.Name, Spec: compiled.Sources.GetEntry().GetName(), Policy: compiled.Policy}, Public: true,
	})
	if err != nil {
		return nil, err
	}
	worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{compiled.Name: loaded}, Root: compiled.Name})
	s := &Server{worker}
	_, missing := loaded.CheckSecrets(ctx)
	_, unfit := loaded.Verify(ctx)
	if err := cmp.Or(missing, unfit); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// ServeHTTP answers at /mcp, /sse and /api/TOOL.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.worker.ServeHTTP(w, r) }

// ServeStdio serves the one client at the other end of in and out. It returns when
// ctx ends, or once in has ended and every call is answered.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return s.worker.ServeStdio(ctx, in, out)
}

// Close ends open streams and upstream connections. Later calls are refused.
func (s *Server) Close() {
	s.worker.Swap(dataplane.State{})
	s.worker.Close()
}
