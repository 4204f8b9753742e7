package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/relay"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

const minSealKeyBytes = 32

// replicaFlags are shared by the commands that serve with no control plane, of
// which several may stand behind one balancer.
type replicaFlags struct {
	workerFlags
	keyFile, advertise string
}

func (f *replicaFlags) register(flags *pflag.FlagSet) {
	f.workerFlags.register(flags)
	flags.StringVar(&f.keyFile, "seal-key-file", "", "`file` with the key that replicas share, so that any of them can take any request")
	flags.StringVar(&f.advertise, "advertise", "", "`address` at which other replicas reach this one (default: that of --http, or the host's first)")
	flags.DurationVar(&f.config.DrainDelay, "drain-delay", 0, "how long a stopping server still takes calls, while balancers notice")
}

func (f *replicaFlags) open(log *slog.Logger) (dataplane.Config, net.Listener, error) {
	key, err := f.sealKey()
	if err := cmp.Or(err, checkAdvertise(f.advertise)); err != nil {
		return f.config, nil, err
	}
	config, listener, err := f.workerFlags.open(log)
	if err == nil && key != nil {
		address := cmp.Or(f.advertise, relay.AddressOf(listener.Addr().(*net.TCPAddr)))
		config.Relay = relay.New(address, func() []byte { return key })
	}
	return config, listener, err
}

// sealKey returns nil for a server that has no replicas.
func (f *replicaFlags) sealKey() ([]byte, error) {
	switch {
	case f.keyFile == "" && f.advertise != "":
		return nil, errors.New("--advertise needs --seal-key-file")
	case f.keyFile == "":
		return nil, nil
	}
	content, err := os.ReadFile(f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--seal-key-file: %w", err)
	}
	key := token.FromFile(content)
	if len(key) < minSealKeyBytes {
		return nil, fmt.Errorf("%s holds fewer than %d characters; `openssl rand -base64 32` makes a key", f.keyFile, minSealKeyBytes)
	}
	return []byte(key), nil
}

func checkAdvertise(address string) error {
	if host, _, err := net.SplitHostPort(address); address != "" && (err != nil || host == "") {
		return fmt.Errorf("--advertise must be HOST:PORT, not %q", address)
	}
	return nil
}
