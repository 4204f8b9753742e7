//go:build unix

package component

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// nobody runs PostgreSQL in place of root, whom it refuses.
const nobody = 65534

// Initdb is PostgreSQL's, with the server beside it. Debian keeps both off PATH.
var Initdb Program = func() (string, error) {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return debian[len(debian)-1], nil
	}
	return condaInitdb()
}

var condaInitdb = Conda("initdb", "postgresql")

// A PostgresServer is a running PostgreSQL with an empty database.
type PostgresServer struct {
	*Process
	// URL is the superuser's connection string.
	URL string

	dir string
}

// StartPostgres runs a new PostgreSQL on addr. It keeps its data in a folder of
// its own, since a test's is closed to other users.
func StartPostgres(ctx context.Context, addr string) (*PostgresServer, error) {
	dir, err := os.MkdirTemp("", "beaver-postgres")
	if err != nil {
		return nil, err
	}
	server := &PostgresServer{dir: dir}
	if err := server.start(ctx, addr); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return server, nil
}

func (s *PostgresServer) start(ctx context.Context, addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return err
	}
	initdb, err := Initdb()
	if err != nil {
		return err
	}
	password := rand.Text()
	if err := os.WriteFile(filepath.Join(s.dir, "password"), []byte(password), 0o644); err != nil {
		return err
	}
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(s.dir, nobody, nobody); err != nil {
			return err
		}
	}
	// Not tied to ctx: a killed server would leave its shared memory behind.
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(filepath.Dir(initdb), name), append(args, "-D", "data")...)
		cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: user}
		return cmd
	}
	if _, err := Output(command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8",
		"--auth=scram-sha-256", "--username=operator", "--pwfile=password")); err != nil {
		return err
	}
	s.URL = "postgres://operator:" + password + "@" + addr + "/postgres"
	cmd := command("postgres", "-h", host, "-p", port, "-k", "", "-F", "-c", "timezone=UTC")
	s.Process, err = Start(ctx, cmd, filepath.Join(s.dir, "log"), func(ctx context.Context) error { return s.Exec(ctx, "") })
	return err
}

// Exec runs statements as the superuser.
func (s *PostgresServer) Exec(ctx context.Context, statements string) error {
	conn, err := pgconn.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statements).Close(), conn.Close(ctx))
}

// Stop ends the server without waiting for its clients, and removes its data.
func (s *PostgresServer) Stop() {
	_ = s.cmd.Process.Signal(os.Interrupt) // It may have ended already.
	s.Process.Stop()
	_ = os.RemoveAll(s.dir) // It is a temporary folder.
}
