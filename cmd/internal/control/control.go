// Package control connects a command to a control plane.
package control

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/adrg/xdg"
	"github.com/spf13/pflag"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

// DefaultAddress is where a control plane answers gRPC unless told otherwise.
const DefaultAddress = "127.0.0.1:4748"

// windowBytes is fixed, or gRPC would size it with a ping after each update.
const windowBytes = 4 << 20

// DefaultDir returns the data directory that a control plane uses unless told otherwise.
func DefaultDir() string { return filepath.Join(xdg.StateHome, "beaver") }

// Target says how to reach a control plane. An empty field takes its variable, or
// else the local default.
type Target struct {
	Address, TokenFile, CAFile string
}

// Register adds the flags.
func (t *Target) Register(flags *pflag.FlagSet) {
	flags.StringVar(&t.Address, "control", "", "the control plane's gRPC `address` (default $BEAVER_CONTROL, or "+DefaultAddress+")")
	flags.StringVar(&t.TokenFile, "token-file", "", "`file` that holds the token (default $BEAVER_TOKEN, or the local control plane's)")
	flags.StringVar(&t.CAFile, "ca-file", "", "certificate `file` that vouches for the control plane, such as its ca.pem (default $BEAVER_CA_FILE)")
}

// Dial prepares a connection. It uses TLS, unless the address is on loopback and
// there is no CA file. localToken names the default data directory's file to fall back on.
func (t Target) Dial(localToken string) (*grpc.ClientConn, error) {
	address, caFile := cmp.Or(t.Address, os.Getenv("BEAVER_CONTROL"), DefaultAddress), cmp.Or(t.CAFile, os.Getenv("BEAVER_CA_FILE"))
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("the control plane's address must be HOST:PORT, such as %s", DefaultAddress)
	}
	ip, _ := netip.ParseAddr(host)
	local := ip.IsLoopback() || host == "localhost"

	bearer, err := t.bearer(local, localToken)
	if err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if !local || caFile != "" {
		if security, err = withTLS(caFile); err != nil {
			return nil, err
		}
	}
	// With passthrough, the name is looked up afresh at each connection.
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(security),
		grpc.WithPerRPCCredentials(bearer),
		grpc.WithStaticStreamWindowSize(windowBytes),
		grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: 5 * time.Second,
		}),
	)
}

// AwaitDial is Dial for a process that may have been started beside its control
// plane, whose first start writes the token files.
func (t Target) AwaitDial(ctx context.Context, localToken string, log *slog.Logger) (*grpc.ClientConn, error) {
	for first := true; ; first = false {
		conn, err := t.Dial(localToken)
		if !errors.Is(err, errNoLocalToken) {
			return conn, err
		}
		if first {
			log.Warn("waiting for the control plane", "reason", err.Error())
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func withTLS(caFile string) (credentials.TransportCredentials, error) {
	config := new(tls.Config)
	if caFile != "" {
		certificates, err := os.ReadFile(caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("%s holds no certificate in PEM format", caFile)
		}
	}
	return credentials.NewTLS(config), nil
}

var errNoLocalToken = errors.New("start `mcp-beaver up` or `mcp-beaver control`")

// bearer never offers this host's token to another host.
func (t Target) bearer(local bool, localToken string) (bearer, error) {
	const advice = "give --token-file or set BEAVER_TOKEN"
	b := bearer{file: t.TokenFile, fixed: token.FromFile([]byte(os.Getenv("BEAVER_TOKEN")))}
	switch {
	case b.file != "" || b.fixed != "":
	case !local:
		return b, errors.New("a control plane on another host needs a token; " + advice)
	default:
		b.file = filepath.Join(DefaultDir(), localToken)
		if _, err := os.Stat(b.file); errors.Is(err, fs.ErrNotExist) {
			return b, fmt.Errorf("there is no %s; %w, or %s", b.file, errNoLocalToken, advice)
		}
	}
	_, err := b.GetRequestMetadata(context.Background())
	return b, err
}

// WithTokenFile makes a connection's calls carry the token in a file.
func WithTokenFile(path string) grpc.DialOption {
	return grpc.WithPerRPCCredentials(bearer{file: path})
}

// bearer reads its file at each call, so that a token can be replaced with no restart.
type bearer struct{ file, fixed string }

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	secret := b.fixed
	if b.file != "" {
		content, err := os.ReadFile(b.file)
		if err != nil {
			return nil, err
		}
		secret = token.FromFile(content)
	}
	if !oneWord.MatchString(secret) {
		return nil, fmt.Errorf("%s must hold one token and nothing else", cmp.Or(b.file, "BEAVER_TOKEN"))
	}
	return map[string]string{"authorization": "Bearer " + secret}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

var oneWord = regexp.MustCompile(`^[!-~]+$`)
