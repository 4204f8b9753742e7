package manual

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// call rewrites the commands whose effect the session has already, or makes itself.
func (s *session) call(_ context.Context, args []string) ([]string, error) {
	switch line := strings.Join(args, " "); {
	case strings.HasPrefix(line, "go run ./cmd/"):
		return append([]string{filepath.Base(args[2])}, args[3:]...), nil
	case strings.HasPrefix(line, "go install "):
		return append([]string{"go", "list"}, args[2:]...), nil
	case args[0] == "kill" && len(s.servers) > 0:
		last := s.servers[len(s.servers)-1]
		s.servers = s.servers[:len(s.servers)-1]
		return []string{"true"}, last.stop()
	}
	return args, nil
}

var listensAt = regexp.MustCompile(`\(default "(127\.0\.0\.1:\d+)"\)$`)

// exec runs only what a machine with Go is sure to have.
func (s *session) exec(next interp.ExecHandlerFunc) interp.ExecHandlerFunc {
	return func(ctx context.Context, args []string) error {
		shell := interp.HandlerCtx(ctx)
		switch args[0] {
		case "beaverctl", "cat", "cp", "grep", "head", "mkdir", "sed":
			return next(ctx, args)
		case "curl":
			return curl(ctx, shell.Stdout, args[1:])
		case "go":
			cmd := exec.CommandContext(ctx, "go", args[1:]...)
			cmd.Dir, cmd.Stderr = s.root, shell.Stderr
			return cmd.Run()
		case "mcp-beaver":
			// A default address is given outright, so that it moves with the page's.
			used, _ := s.programs.find(args)
			for flag, description := range used.flags {
				if address := listensAt.FindStringSubmatch(description); address != nil && !slices.Contains(args, flag) {
					args = append(args, flag, s.localise(address[1]))
				}
			}
			if at := slices.Index(args, "--http"); at > 0 {
				return s.serve(ctx, args, args[at+1])
			}
			return next(ctx, args)
		}
		return fmt.Errorf("%s cannot run in a test; give the block needs=", args[0])
	}
}

type server struct {
	cmd   *exec.Cmd
	ended context.Context
}

func (s *server) stop() error {
	_ = s.cmd.Process.Signal(os.Interrupt) // It may have ended.
	if <-s.ended.Done(); !s.cmd.ProcessState.Success() {
		return context.Cause(s.ended)
	}
	return nil
}

// serve starts a server, and waits as a reader would.
func (s *session) serve(ctx context.Context, args []string, address string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, ":") }) {
		return errors.New("it would listen beyond loopback; give the block needs=")
	}
	shell, log := interp.HandlerCtx(ctx), new(output)
	cmd := exec.CommandContext(s.t.Context(), filepath.Join(s.bin, args[0]), args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = shell.Dir, log, log
	shell.Env.Each(func(name string, v expand.Variable) bool {
		if v.Exported {
			cmd.Env = append(cmd.Env, name+"="+v.String())
		}
		return true
	})
	if err := cmd.Start(); err != nil {
		return err
	}
	ended, end := context.WithCancelCause(context.Background())
	go func() { _ = cmd.Wait(); end(fmt.Errorf("it ended with %s:\n%s", cmd.ProcessState, log.take())) }()
	s.t.Cleanup(func() { <-ended.Done() })
	err := component.Await(ended, func(ctx context.Context) error {
		var reply strings.Builder
		if err := curl(ctx, &reply, []string{"-w", " %{http_code}", address + "/readyz"}); err != nil || !strings.HasSuffix(reply.String(), " 503") {
			return err
		}
		return errors.New(reply.String())
	})
	started := &server{cmd, ended}
	if err == nil && !s.detach {
		return started.stop()
	}
	s.servers = append(s.servers, started)
	return err
}

// curl has the options that the pages use.
func curl(ctx context.Context, out io.Writer, args []string) error {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.BoolP("silent", "s", false, "")
	headers, data, after := flags.StringArrayP("header", "H", nil, ""), flags.StringP("data", "d", "", ""), flags.StringP("write-out", "w", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+strings.TrimPrefix(flags.Arg(0), "http://"), strings.NewReader(*data))
	if err != nil || !loopback.MatchString(request.Host) {
		return errors.Join(err, errors.New("curl needs a URL on loopback"))
	}
	if flags.Changed("data") {
		request.Method = http.MethodPost
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for _, header := range *headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(out, response.Body)
	fmt.Fprint(out, strings.NewReplacer("%{http_code}", response.Status[:3], `\n`, "\n").Replace(*after))
	return err
}
