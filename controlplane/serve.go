package controlplane

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/broker"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	drainTimeout  = 5 * time.Second
	pruneInterval = time.Second
	// widgetBytes is the room in a push beside its policy and its API document.
	widgetBytes = 64 << 20
	// windowBytes is fixed, or gRPC would size it with a ping after each worker's answer.
	windowBytes = 4 << 20
)

// Serve answers gRPC on one listener and HTTP on the other until ctx ends, then
// drains. It closes both. Call it once.
func (p *Plane) Serve(ctx context.Context, grpcListener, httpListener net.Listener) error {
	defer func() { _, _ = grpcListener.Close(), httpListener.Close() }() // Serving closes them first.

	grpcTLS, err := p.tlsFor(grpcListener)
	if err != nil {
		return err
	}
	httpTLS, err := p.tlsFor(httpListener)
	if err != nil {
		return err
	}
	p.admin.Accounts.BaseURL = strings.TrimRight(cmp.Or(p.config.BaseURL, urlOf(httpListener, httpTLS != nil)), "/")
	handler, err := p.httpHandler(ctx)
	if err != nil {
		return err
	}
	p.config.Log.Info("control plane listening", "mode", "control", "data", p.config.Dir,
		"grpc_addr", grpcListener.Addr().String(), "grpc_tls", grpcTLS != nil,
		"http_addr", httpListener.Addr().String(), "http_tls", httpTLS != nil)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.serveGRPC(ctx, grpcListener, grpcTLS) })
	group.Go(func() error { return p.serveGRPC(ctx, p.inProcess, nil) })
	group.Go(func() error { return p.serveHTTP(ctx, httpListener, httpTLS, p.withConsole(handler)) })
	context.AfterFunc(ctx, p.admin.Hub.Close)
	group.Go(func() error { p.prune(ctx); return nil })
	return group.Wait()
}

func urlOf(listener net.Listener, secure bool) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	if secure {
		return "https://" + address.String()
	}
	return "http://" + address.String()
}

func (p *Plane) prune(ctx context.Context) {
	for round := 0; ; round++ {
		if round%int(time.Hour/pruneInterval) == 0 {
			p.admin.ExpireHolds()
			p.admin.ExpireTokens(time.Now())
		}
		if err := p.admin.Calls.Prune(time.Now()); err != nil {
			p.config.Log.Error("the call log could not be pruned", "error", err)
		}
		select {
		case <-time.After(pruneInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (p *Plane) serveGRPC(ctx context.Context, listener net.Listener, secure *tls.Config) error {
	limits := p.config.Compile.WithDefaults()
	options := []grpc.ServerOption{
		grpc.InTapHandle(p.admin.Gate.Admit),
		grpc.MaxRecvMsgSize(int(limits.MaxSourceBytes + limits.MaxDocumentBytes + widgetBytes)),
		grpc.ConnectionTimeout(drainTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 15 * time.Second, Timeout: 15 * time.Second}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.StaticStreamWindowSize(windowBytes),
		grpc.StaticConnWindowSize(windowBytes),
		grpc.WaitForHandlers(true),
		grpc.ChainUnaryInterceptor(p.survivePanic),
	}
	if secure != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(secure)))
	}
	server := grpc.NewServer(options...)
	healthServer := registerHealth(server)
	beaverv1.RegisterAdminServiceServer(server, p.admin)
	beaverv1.RegisterSyncServiceServer(server, p.admin.Hub)
	beaverv1.RegisterBrokerServiceServer(server, &broker.Service{Ledger: p.admin.Ledger, Calls: p.admin.Calls, Accounts: p.admin.Accounts})
	reflection.Register(server)

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	healthServer.Shutdown()
	defer time.AfterFunc(drainTimeout, server.Stop).Stop()
	server.GracefulStop()
	return err
}

// survivePanic keeps one bad request from taking the control plane down.
func (p *Plane) survivePanic(ctx context.Context, request any, call *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			p.config.Log.Error("panic", "method", call.FullMethod, "cause", cause, "stack", string(debug.Stack()))
			err = status.Error(codes.Internal, "the request failed inside the control plane; its log has the cause")
		}
	}()
	return handle(ctx, request)
}

func (p *Plane) serveHTTP(ctx context.Context, listener net.Listener, secure *tls.Config, handler http.Handler) error {
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(p.config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	return nil
}
