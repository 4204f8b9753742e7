package component

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

const (
	patience     = time.Minute // long enough for a cold start on a busy machine
	stopGrace    = 10 * time.Second
	pollInterval = 10 * time.Millisecond
	logTailBytes = 4096
)

// A Process is a running server whose output goes to a file.
type Process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

// A Probe returns nil once a condition holds, and otherwise says why it does not.
type Probe func(context.Context) error

// Start runs cmd, with its output appended to the file at logPath, and returns
// once it is ready. The caller stops it.
func Start(ctx context.Context, cmd *exec.Cmd, logPath string, ready Probe) (*Process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close() //nolint:errcheck // Only the child writes, through its own descriptor.
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &Process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		_ = cmd.Wait() // The outcome is in ProcessState.
		close(p.exited)
		giveUp(errors.New(cmd.ProcessState.String()))
	}()
	if err := Await(ctx, ready); err != nil {
		p.Kill()
		return nil, fmt.Errorf("%s did not become ready: %w\n%s", cmd, err, p.LogTail())
	}
	return p, nil
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Stop asks the process to end, kills it if it lingers, and waits for it.
func (p *Process) Stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.exited:
	case <-time.After(stopGrace):
		p.Kill()
	}
}

// Kill ends the process with no warning, as a crash would, and waits for it.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.exited
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// LogTail returns the end of Log, to explain a failure.
func (p *Process) LogTail() string {
	log := p.Log()
	return log[max(0, len(log)-logTailBytes):]
}

// Await repeats probe until it succeeds, ctx ends or a minute has passed.
func Await(ctx context.Context, probe Probe) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w; last seen: %w", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}

// Listens succeeds when addr accepts a connection.
func Listens(addr string) Probe {
	return func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// Answers succeeds when a GET of url gets status 200.
func Answers(url string) Probe {
	return func(ctx context.Context) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		req.Close = true
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return fmt.Errorf("GET %s: %s", url, resp.Status)
		}
		return nil
	}
}

// reserve leaves a closed connection waiting on the listener's port. For a minute the
// system then gives that port to nobody who asks for any, while a server may still name it.
func reserve(listener net.Listener) error {
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer client.Close() //nolint:errcheck // The side that closes first is the one that waits.
	accepted, err := listener.Accept()
	if err != nil {
		return err
	}
	return accepted.Close()
}

var handedOut sync.Map

// FreeAddr returns a loopback address that nothing listens on. It never returns
// one twice, since its first taker may not have started yet, or may restart.
func FreeAddr() (string, error) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		addr := listener.Addr().String()
		if err := errors.Join(reserve(listener), listener.Close()); err != nil {
			return "", err
		}
		if _, taken := handedOut.LoadOrStore(addr, true); !taken {
			return addr, nil
		}
	}
}
