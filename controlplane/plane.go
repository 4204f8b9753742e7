// Package controlplane stores what a fleet serves, and keeps its workers current.
package controlplane

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc/test/bufconn"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/accounts"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/admin"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/calllog"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/console"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/fleet"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/minter"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The defaults of a Config.
const (
	DefaultAnswerTimeout = 5 * time.Second
	DefaultAuditAge      = 30 * 24 * time.Hour
	DefaultAuditBytes    = 256 << 20
)

// Config describes a control plane. Only Dir and Log are required.
type Config struct {
	// Dir is the data directory. It is created if need be.
	Dir string
	// VaultKeys are keys in base64, to use in place of the directory's key file.
	VaultKeys string
	Log       *slog.Logger
	Compile   compile.Options
	// AnswerTimeout is how long a change waits for a worker's answer.
	AnswerTimeout time.Duration
	// AuditAge and AuditBytes bound the audit's records of calls.
	AuditAge   time.Duration
	AuditBytes uint64
	// Certificate is used on every listener. Without it, a loopback listener has
	// no TLS and any other gets a certificate from the plane's own authority.
	Certificate *tls.Certificate
	// TLSNames are names for that certificate, beside the host's own.
	TLSNames []string
	// AllowedOrigins may call the HTTP API from a browser, beside its own origin.
	AllowedOrigins []string
	// BaseURL is where browsers come back to after a sign-in. It defaults to the HTTP listener's.
	BaseURL string
}

// Plane is a control plane with its store open.
type Plane struct {
	config    Config
	admin     *admin.Service
	inProcess *bufconn.Listener
	console   *console.Console
}

// Open opens the data directory, and fills it on first use.
func Open(config Config) (*Plane, error) {
	if err := os.MkdirAll(config.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("data directory: %w", err)
	}
	// The store comes first because its lock also guards the other files.
	records, err := store.Open(filepath.Join(config.Dir, datadir.Store))
	if err != nil {
		return nil, adviseOnDamage(err, "`mcp-beaver restore` replaces it with a backup")
	}
	book, err := openLedger(config, records)
	if err != nil {
		return nil, errors.Join(err, records.Close())
	}
	calls, err := calllog.Open(filepath.Join(config.Dir, datadir.CallLog), calllog.Retention{
		Age: cmp.Or(config.AuditAge, DefaultAuditAge), Bytes: cmp.Or(config.AuditBytes, DefaultAuditBytes),
	})
	if err != nil {
		return nil, errors.Join(adviseOnDamage(err, "it holds only the audit of calls, so move it away to start a new one"), records.Close())
	}
	p := &Plane{
		config:    config,
		admin:     &admin.Service{Ledger: book, Accounts: accounts.New(book), Calls: calls, Compile: config.Compile},
		inProcess: bufconn.Listen(256 << 10),
	}
	p.console = console.New(beaverv1.NewAdminServiceClient(localConn{p.admin}), p.admin.Gate)
	return p, nil
}

// Close releases the data directory. Call it after Serve has returned.
func (p *Plane) Close() error {
	p.admin.Accounts.Close()
	return errors.Join(p.admin.Calls.Close(), p.admin.Store.Close())
}

func openLedger(config Config, records *store.Store) (*ledger.Ledger, error) {
	secrets, err := vault.Open(records, config.keys())
	if err != nil {
		return nil, err
	}
	gate, err := access.OpenGate(config.Dir)
	if err != nil {
		return nil, err
	}
	clientSecrets := secret.Providers{Vault: func(name string) (string, error) { return secrets.Secret(owner.Deployment, name, vault.ForMinting) }}
	book := &ledger.Ledger{
		Log: config.Log, Store: records, Vault: secrets, Gate: gate,
		Hub:    fleet.New(config.Log, cmp.Or(config.AnswerTimeout, DefaultAnswerTimeout)),
		Minter: minter.New(clientSecrets, rest.NewTransport()),
	}
	return book, book.Start()
}

func (c Config) keys() vault.Keys {
	return vault.Keys{Given: c.VaultKeys, File: filepath.Join(c.Dir, datadir.VaultKey)}
}

func adviseOnDamage(err error, advice string) error {
	if errors.Is(err, boltfile.ErrDamaged) {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}
