package acceptance

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// rig is a control plane, and an upstream that answers with the path and the
// Authorization header that it got. A path under /broken fails.
type rig struct {
	t                  *testing.T
	config             controlplane.Config
	grpcAddr, httpAddr string
	stop               func()
	admin              beaverv1.AdminServiceClient

	upstream      string
	upstreamCalls atomic.Int64
	authorization atomic.Value
}

func newRig(t *testing.T, options ...func(*controlplane.Config)) *rig {
	t.Parallel()
	r := &rig{t: t, grpcAddr: must(component.FreeAddr()), httpAddr: must(component.FreeAddr())}
	r.config = controlplane.Config{Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))}
	for _, option := range options {
		option(&r.config)
	}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.upstreamCalls.Add(1)
		r.authorization.Store(request.Header.Get("Authorization"))
		w.Header().Set("Content-Type", "application/json")
		if strings.HasPrefix(request.URL.Path, "/broken") {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"path":%q}`, request.URL.Path)
	}))
	t.Cleanup(upstream.Close)
	r.upstream = upstream.URL
	r.start()
	t.Cleanup(func() { r.stop() })
	r.admin = beaverv1.NewAdminServiceClient(r.dial("admin.token"))
	return r
}

func (r *rig) start() {
	plane, grpcListener, httpListener := must(controlplane.Open(r.config)), must(net.Listen("tcp", r.grpcAddr)), must(net.Listen("tcp", r.httpAddr))
	r.stop = background(r.t, func(ctx context.Context) error {
		defer plane.Close() //nolint:errcheck // The next start would fail.
		return plane.Serve(ctx, grpcListener, httpListener)
	})
}

// resume starts a stopped control plane, and waits for that many workers.
func (r *rig) resume(workers int) {
	r.start()
	r.eventually("the workers are back", func() bool {
		list, err := r.admin.ListWorkers(r.t.Context(), nil)
		current := 0
		for _, worker := range list.GetWorkers() {
			if worker.GetCurrent() {
				current++
			}
		}
		return err == nil && current == workers
	})
}

func background(t *testing.T, serve func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- serve(ctx) }()
	return sync.OnceFunc(func() {
		cancel()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func (r *rig) dial(tokenFile string) *grpc.ClientConn {
	conn := must(control.Target{Address: r.grpcAddr, TokenFile: filepath.Join(r.config.Dir, tokenFile)}.Dial(""))
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

type worker struct {
	url  string
	stop func()
}

func (r *rig) worker(name string, options ...func(*fleet.Config)) worker {
	listener, ready := must(net.Listen("tcp", "127.0.0.1:0")), make(chan struct{})
	config := fleet.Config{Name: name, Control: r.dial("worker.token"), Ready: func() { close(ready) }}
	for _, option := range options {
		option(&config)
	}
	w := worker{"http://" + listener.Addr().String(), background(r.t, func(ctx context.Context) error { return fleet.Serve(ctx, config, listener) })}
	r.t.Cleanup(w.stop)
	<-ready
	return w
}

// grants returns a guardfile whose get_x fetches path.
func grants(path string, more ...string) string {
	return fmt.Sprintf(`wrap t { base-url "UPSTREAM"; auth none; can get x { path %q }; %s }`, path, strings.Join(more, "; "))
}

type pushOption func(*beaverv1.PushRequest)

func public(request *beaverv1.PushRequest) { request.Admission = &beaverv1.Admission{Public: true} }

func named(name string) pushOption {
	return func(request *beaverv1.PushRequest) { request.Name = name }
}

// tryPush pushes the server "s", unless it is named otherwise.
func (r *rig) tryPush(guardfile string, options ...pushOption) (*beaverv1.PushResponse, error) {
	entry := &beaverv1.File{Name: "s.mcp.kdl", Content: []byte(strings.ReplaceAll(guardfile, "UPSTREAM", r.upstream))}
	request := &beaverv1.PushRequest{Sources: &beaverv1.Sources{Entry: entry}}
	for _, option := range options {
		option(request)
	}
	return r.admin.Push(r.t.Context(), request)
}

func (r *rig) push(guardfile string, options ...pushOption) *beaverv1.PushResponse {
	r.t.Helper()
	pushed, err := r.tryPush(guardfile, options...)
	if err != nil {
		r.t.Fatal(err)
	}
	return pushed
}

func (r *rig) token(subject string) *beaverv1.CreateTokenResponse {
	return must(r.admin.CreateToken(r.t.Context(), &beaverv1.CreateTokenRequest{Name: "test", Subject: subject}))
}

func (r *rig) putSecret(owner, name, purpose, value string) {
	must(r.admin.PutSecret(r.t.Context(), &beaverv1.PutSecretRequest{Owner: owner, Name: name, Purpose: purpose, Value: value}))
}

func (r *rig) eventually(what string, holds func() bool) {
	r.t.Helper()
	err := component.Await(r.t.Context(), func(context.Context) error {
		if !holds() {
			return fmt.Errorf("not so: %s", what)
		}
		return nil
	})
	if err != nil {
		r.t.Fatal(err)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func send(method, url, token, body string, headers ...string) reply {
	request := must(http.NewRequest(method, url, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Close = true
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // It is, just below.
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return reply{status: response.StatusCode}
	}
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// getX calls the server "s".
func (w worker) getX(token string) reply {
	return send(http.MethodPost, w.url+"/servers/s/api/get_x", token, "{}")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func holds(t *testing.T, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is not in: %v", part, text)
		}
	}
}

func failsWith(t *testing.T, err error, code codes.Code, parts ...string) {
	t.Helper()
	equal(t, status.Code(err), code)
	holds(t, err, parts...)
}
