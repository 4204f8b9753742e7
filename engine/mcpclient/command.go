package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// exitPatience is how long a command gets to leave, after each of the ways of asking.
	exitPatience  = time.Second
	maxLoggedLine = 2048
)

// process is a running command, and everything that it starts.
type process struct {
	cmd   *exec.Cmd
	stdin *os.File
	// turn is held while a message is written, so that two are never mixed.
	turn chan struct{}
	// exited closes once the command has been reaped.
	exited chan struct{}
}

// startCommand runs a command in a process group of its own, and talks to it in lines.
func startCommand(ctx context.Context, spec *beaverv1.McpCommand, o *Options) (*shared, error) {
	if o.Commands == nil {
		return nil, errors.New("this worker runs no commands; start it with --allow-commands")
	}
	s := newShared()
	cmd, err := prepare(ctx, spec, o, &s.secrets)
	if err != nil {
		return nil, err
	}
	// Our own pipes, since those of exec.Cmd close as the command exits, with its last words unread.
	var ours, theirs [3]*os.File
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs[:])
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if err = errors.Join(errs[:]...); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		closeAll(ours[:])
		return nil, masked(fmt.Errorf("its command cannot be started: %w", err), &s.secrets)
	}

	p := &process{cmd: cmd, stdin: ours[0], turn: make(chan struct{}, 1), exited: make(chan struct{})}
	s.write, s.stop = p.write, sync.OnceFunc(p.stop)
	go logLines(ours[2], o, &s.secrets)
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome.
		p.signal(syscall.SIGKILL)
		close(p.exited)
		// Something that left the group could keep the pipes open for ever.
		time.AfterFunc(exitPatience, func() { closeAll(ours[:]) })
	}()
	lines := newFrames(ours[1], o.MaxReplyBytes)
	go s.pump(func() ([]byte, error) { return lines.line(nil) }, func(error) error {
		s.stop()
		closeAll(ours[:2])
		return p.ending()
	})
	return s, nil
}

func prepare(ctx context.Context, spec *beaverv1.McpCommand, o *Options, secrets *secret.Set) (_ *exec.Cmd, err error) {
	text := func(template *beaverv1.Template) string {
		value, failed := fill(ctx, o.Providers, template, secrets)
		err = errors.Join(err, failed)
		return value.text
	}
	cmd := exec.Command(text(spec.GetProgram()))
	for _, argument := range spec.GetArguments() {
		cmd.Args = append(cmd.Args, text(argument))
	}
	cmd.Env = append([]string{}, o.Commands.Environment()...) // Never nil, which would inherit everything.
	for _, variable := range spec.GetEnvironment() {
		cmd.Env = append(cmd.Env, variable.GetName()+"="+text(variable.GetValue()))
	}
	cmd.Dir, cmd.SysProcAttr = text(spec.GetDirectory()), &syscall.SysProcAttr{Setpgid: true}
	return cmd, err
}

// Commands is the permission to run commands.
type Commands struct {
	// Withheld reports whether a variable of ours is kept from them, beside Beaver's own.
	Withheld func(name string) bool
}

// Environment returns the variables that a command inherits.
func (c *Commands) Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "BEAVER_") || strings.HasPrefix(name, "MCP_BEAVER_") || c.Withheld != nil && c.Withheld(name)
	})
}

func (p *process) write(ctx context.Context, message []byte, _ *secret.Set) error {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return notRun(ctx.Err())
	}
	// A write is never abandoned, since half a line would spoil the next message.
	written := make(chan error, 1)
	go func() {
		n, err := p.stdin.Write(append(slices.Clip(message), '\n'))
		switch <-p.turn; {
		case err == nil:
			written <- nil
		case n == 0:
			written <- notRun(p.whyDeaf())
		default:
			written <- p.whyDeaf()
		}
	}()
	select {
	case err := <-written:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// whyDeaf explains a failed write, which is usually the first sign of an exit.
func (p *process) whyDeaf() error {
	select {
	case <-p.exited:
		return p.ending()
	case <-time.After(exitPatience):
		return errors.New("its command is not reading its input")
	}
}

// ending may be called once the command has exited.
func (p *process) ending() error { return fmt.Errorf("its command has ended (%v)", p.cmd.ProcessState) }

// stop closes the command's input, then terminates its group, then kills it.
func (p *process) stop() {
	_ = p.stdin.Close() // It may be closed already.
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		select {
		case <-p.exited:
			return
		case <-time.After(exitPatience):
			p.signal(next)
		}
	}
	<-p.exited
}

func (p *process) signal(s syscall.Signal) {
	_ = syscall.Kill(-p.cmd.Process.Pid, s) // The group may be gone.
}

func logLines(stderr io.ReadCloser, o *Options, secrets *secret.Set) {
	defer stderr.Close()
	for lines := (&frames{in: bufio.NewReader(stderr), limit: errorBodyLimit, resumes: true}); ; {
		line, err := lines.line(nil)
		if len(line) > 0 {
			o.Log.Info("upstream stderr", "line", secrets.MaskError(string(line), maxLoggedLine))
		}
		if _, tooLarge := errors.AsType[*TooLargeError](err); err != nil && !tooLarge {
			return
		}
	}
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // It may be closed already, or never have been opened.
	}
}
