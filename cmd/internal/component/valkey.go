package component

import (
	"context"
	"net"
	"path/filepath"
)

// Valkey is the server that stands for Redis.
var Valkey = Conda("valkey-server", "valkey-server")

// StartValkey runs a Valkey on addr that wants the password and saves nothing.
func StartValkey(ctx context.Context, dir, addr, password string) (*Process, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	cmd := Valkey.Command(ctx, "--bind", host, "--port", port, "--dir", dir, "--save", "", "--requirepass", password)
	return Start(ctx, cmd, filepath.Join(dir, "valkey.log"), Listens(addr))
}
