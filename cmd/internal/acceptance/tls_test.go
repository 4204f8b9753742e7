package acceptance

import (
	"context"
	"log/slog"
	"net"
	"path/filepath"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// exposed is on loopback, and claims to listen on every interface.
type exposed struct{ net.Listener }

func (exposed) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func TestBeyondLoopbackTheControlPlaneUsesItsOwnCA(t *testing.T) {
	t.Parallel()
	serve := func() (dir, address string) {
		dir = t.TempDir()
		plane := must(controlplane.Open(controlplane.Config{Dir: dir, Log: slog.New(slog.DiscardHandler)}))
		forGRPC, forHTTP := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { equal(t, plane.Close(), nil) })
		t.Cleanup(background(t, func(ctx context.Context) error { return plane.Serve(ctx, exposed{forGRPC}, exposed{forHTTP}) }))
		// It answers once its certificate exists.
		holds(t, send("GET", "http://"+forHTTP.Addr().String()+"/healthz", "", "").body, "HTTPS")
		return dir, forGRPC.Addr().String()
	}
	dir, address := serve()
	another, _ := serve()
	list := func(caFile string) error {
		conn := must(control.Target{Address: address, TokenFile: filepath.Join(dir, "admin.token"), CAFile: caFile}.Dial(""))
		defer conn.Close() //nolint:errcheck // Only its call matters.
		_, err := beaverv1.NewAdminServiceClient(conn).ListServers(t.Context(), nil)
		return control.Explain(err)
	}
	equal(t, list(filepath.Join(dir, "ca.pem")), nil)
	holds(t, list(filepath.Join(another, "ca.pem")), "is not trusted")
	holds(t, list(""), "--ca-file")
}
