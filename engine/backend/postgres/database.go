// Package postgres is the backend for fixed SQL statements.
package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The connection string can change these, with connect_timeout and pool_max_conns.
const (
	connectTimeout = 10 * time.Second
	maxConnections = 16
)

// Database is one server's connections, shared by the tools that query it.
type Database struct {
	spec      *beaverv1.Database
	providers secret.Providers

	mu      sync.Mutex
	current *pool
}

// pool holds the connections that were made with one connection string.
type pool struct {
	*pgxpool.Pool
	connectionString string
	password         string
	// names are the hosts, the user and the database, which no error may show.
	names []string
	// users counts the calls that have chosen this pool and not yet finished.
	users sync.WaitGroup
}

// NewDatabase reads no value and opens no connection.
func NewDatabase(spec *beaverv1.Database, providers secret.Providers) *Database {
	return &Database{spec: spec, providers: providers}
}

// use returns the pool for the connection string as it now reads. The caller
// ends with users.Done.
func (d *Database) use(ctx context.Context) (*pool, error) {
	value, err := d.providers.Resolve(ctx, d.spec.GetConnectionString())
	if err != nil {
		return nil, call.Failf(call.Unavailable, "the database's connection string cannot be read: %v", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.current == nil || d.current.connectionString != value.Text {
		fresh, err := open(value.Text)
		if err != nil {
			// The parser's error would quote the string.
			return nil, call.Failf(call.Unavailable, "the database's connection string is not a valid postgres:// URL or list of key=value settings, or names a file that cannot be read")
		}
		go d.current.retire()
		d.current = fresh
	}
	d.current.users.Add(1)
	return d.current, nil
}

func open(connectionString string) (*pool, error) {
	config, err := pgxpool.ParseConfig(connectionString)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(connectionString, "pool_max_conns") {
		config.MaxConns = maxConnections
	}
	server := config.ConnConfig
	server.ConnectTimeout = cmp.Or(server.ConnectTimeout, connectTimeout)
	settings := server.RuntimeParams
	settings["application_name"] = cmp.Or(settings["application_name"], "mcp-beaver")
	// Scan and the reading of rows rely on these.
	settings["client_encoding"], settings["DateStyle"], settings["standard_conforming_strings"] = "UTF8", "ISO", "on"

	p := &pool{connectionString: connectionString, password: server.Password, names: []string{server.Host, server.User, server.Database}}
	for _, fallback := range server.Fallbacks {
		p.names = append(p.names, fallback.Host)
	}
	p.Pool, err = pgxpool.NewWithConfig(context.Background(), config)
	return p, err
}

// retire closes the pool once its calls have finished.
func (p *pool) retire() {
	if p != nil {
		p.users.Wait()
		p.Close()
	}
}

// Close drops the connections.
func (d *Database) Close() error {
	d.mu.Lock()
	last := d.current
	d.current = nil
	d.mu.Unlock()
	last.retire()
	return nil
}

// whyNotConnected answers in our own words, since the driver's and the server's
// quote the connection string.
func whyNotConnected(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		reasons := map[string]string{
			"28P01": "it refused the user or the password",
			"28000": "it does not admit this user from here",
			"3D000": "it has no database of that name",
			"53300": "it has too many connections",
			"57P03": "it is starting or stopping",
		}
		return cmp.Or(reasons[refusal.Code], "it refused the connection") + " (SQLSTATE " + refusal.Code + ")"
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name does not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	}
	return "the handshake failed; check the port and sslmode"
}
