package main

import (
	"context"
	"embed"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

//go:embed configs
var configs embed.FS

// generated is the one file that is not in configs: a guardfile with the input's number of tools.
const generated = "generated.mcp.kdl"

// A server says how to run a program. In args and in its files, ${ADDR}, ${PORT},
// ${UPSTREAM}, ${CONFIG} and ${THINGS_TOKEN} stand for the values of the run.
type server struct {
	program component.Program
	args    string
	files   []string // in the configs folder; ${CONFIG} is the first
	// subject, when set, makes it a worker: its files are pushed, and its callers have a token for this.
	subject string
	stdio   bool
	// tls and packed say how nginx answers it.
	tls, packed bool
}

var (
	peers   = component.Go("cmd/beaver-bench/peers", ".", "beaver-bench-peers")
	toolbox = server{
		program: component.NpmPackage("@toolbox-sdk/server-linux-x64", "1.12.0", "bin/toolbox"),
		args:    "--config ${CONFIG} --address 127.0.0.1 --port ${PORT} --disable-version-check --disable-reload --log-level ERROR",
		files:   []string{"toolbox.yaml"},
	}
)

func serve(files ...string) server {
	return server{program: component.Beaver, args: "serve ${CONFIG} --http ${ADDR}", files: files}
}

func worker(subject string, files ...string) server {
	return server{program: component.Beaver, args: "--http ${ADDR}", files: files, subject: subject}
}

func handWritten(kind string) server {
	return server{program: peers, args: kind + " ${ADDR} ${UPSTREAM}"}
}

func (s server) overTLS() server {
	s.tls = true
	return s
}

func (s server) withGzip() server {
	s.packed = true
	return s
}

// A target is a running server.
type target struct {
	*component.Process
	addr, token string
	pipe        *pipe       // in place of addr
	deployment  *deployment // a worker's
}

func (t *target) stop() {
	if t.Process != nil {
		t.Stop()
	}
	if t.deployment != nil {
		t.deployment.stop()
	}
}

// start runs a server in front of upstream, which is a URL.
func (r *rig) start(ctx context.Context, s server, in input, upstream string, pinned bool) (_ *target, err error) {
	t := new(target)
	defer func() {
		if err != nil {
			t.stop()
		}
	}()
	dir, dirErr := os.MkdirTemp(r.dir, "server")
	if t.addr, err = component.FreeAddr(); err != nil || dirErr != nil {
		return nil, errors.Join(dirErr, err)
	}
	_, port, _ := net.SplitHostPort(t.addr)
	if s.tls {
		upstream = r.tlsUpstream
	}
	if s.packed {
		upstream += "/packed"
	}
	fill := strings.NewReplacer("${ADDR}", t.addr, "${PORT}", port, "${UPSTREAM}", upstream,
		"${CONFIG}", filepath.Join(dir, slices.Concat(s.files, []string{""})[0]), "${THINGS_TOKEN}", thingsToken).Replace
	files, err := s.write(dir, in, fill)
	if err != nil {
		return nil, err
	}

	args, ready := strings.Fields(fill(s.args)), component.Listens(t.addr)
	if s.subject != "" {
		if err := t.deploy(ctx, dir, files, s.subject); err != nil {
			return nil, err
		}
		args, ready = append(t.deployment.workerArgs(), args...), component.Answers("http://"+t.addr+"/readyz")
	}
	cmd := s.program.Command(ctx, args...)
	if pinned {
		// Pinned from its first instruction, so that its runtime sizes itself for one core.
		cmd = component.Taskset.Command(ctx, slices.Concat([]string{"--cpu-list", r.core}, cmd.Args)...)
	}
	cmd.Env = append(cmd.Env, "THINGS_TOKEN="+thingsToken, "SSL_CERT_FILE="+r.certificate)
	if s.stdio {
		var started func()
		if t.pipe, started, err = newPipe(cmd); err != nil {
			return nil, err
		}
		defer started()
		ready = func(context.Context) error { return nil }
	}
	t.Process, err = component.Start(ctx, cmd, filepath.Join(dir, "log"), ready)
	return t, err
}

func (s server) write(dir string, in input, fill func(string) string) (files []*beaverv1.File, err error) {
	for _, name := range s.files {
		template := []byte(guardfileOf(in.tools, 0, 0))
		if name != generated {
			if template, err = configs.ReadFile("configs/" + name); err != nil {
				return nil, err
			}
		}
		path, content := filepath.Join(dir, name), []byte(fill(string(template)))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
		files = append(files, &beaverv1.File{Name: name, Content: content})
	}
	return files, nil
}

// deploy pushes a guardfile and then, if more files follow it, a gateway's config.
func (t *target) deploy(ctx context.Context, dir string, files []*beaverv1.File, subject string) (err error) {
	if t.deployment, err = startDeployment(ctx, dir); err != nil {
		return err
	}
	admin := t.deployment.admin
	if _, err := admin.Push(ctx, &beaverv1.PushRequest{Sources: &beaverv1.Sources{Entry: files[0]}}); err != nil {
		return err
	}
	if len(files) > 1 {
		if _, err := admin.PushGateway(ctx, &beaverv1.PushGatewayRequest{Sources: &beaverv1.Sources{Entry: files[1], Attachments: files[2:]}}); err != nil {
			return err
		}
	}
	t.token, err = t.deployment.newToken(ctx, subject)
	return err
}
