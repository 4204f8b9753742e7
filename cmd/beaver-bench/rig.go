package main

import (
	"context"
	"embed"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

//go:embed configs
var configs embed.FS

const (
	warmUp      = 300 * time.Millisecond
	thingsToken = "token-for-the-benchmark"

	upstreamDirectives = `
	sendfile on;
	tcp_nopush on;
	open_file_cache max=64;
	keepalive_requests 1000000000;
	default_type application/json;
	server {
		listen %s;
		root %q;
		if ($http_authorization != "Bearer %s") { return 401; }
	}`
)

// A rig is what all runs share: the upstream, and a core kept free for the server.
type rig struct {
	dir      string
	core     string
	upstream string
	nginx    *component.Process
	payloads map[size][]byte
}

func newRig(ctx context.Context, dir string, sizes []size) (*rig, error) {
	r := &rig{dir: dir, payloads: map[size][]byte{}}
	things := filepath.Join(dir, "things")
	if err := os.Mkdir(things, 0o700); err != nil {
		return nil, err
	}
	for _, s := range sizes {
		r.payloads[s] = newPayload(s)
		if err := os.WriteFile(filepath.Join(things, s.thing()), r.payloads[s], 0o600); err != nil {
			return nil, err
		}
	}
	var err error
	if r.core, err = reserveCore(ctx); err != nil {
		return nil, err
	}
	if r.upstream, err = component.FreeAddr(); err != nil {
		return nil, err
	}
	r.nginx, err = component.StartNginx(ctx, dir, r.upstream, fmt.Sprintf(upstreamDirectives, r.upstream, dir, thingsToken))
	return r, err
}

// measure runs one scenario once. Its servers are new, so that peak memory
// belongs to this size alone.
func (r *rig) measure(ctx context.Context, s scenario, reply size, connections int, duration time.Duration) (_ sample, err error) {
	dir, err := os.MkdirTemp(r.dir, s.name)
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // Only to free the logs early; the rig's folder goes too.

	addr := r.upstream
	var process *component.Process
	for i, server := range s.servers {
		measured := i == len(s.servers)-1
		if process, addr, err = r.start(ctx, dir, server, addr, measured); err != nil {
			return sample{}, err
		}
		defer process.Stop()
	}
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w\nthe server's log ends:\n%s", err, process.LogTail())
		}
	}()

	return r.sample(ctx, addr, process.Pid(), s.request, reply, connections, duration)
}

// sample warms up a server that is running, and measures it.
func (r *rig) sample(ctx context.Context, addr string, pid int, req request, reply size, connections int, duration time.Duration) (sample, error) {
	load, err := newGenerator(addr, connections, req, reply.thing(), r.payloads[reply])
	if err != nil {
		return sample{}, err
	}
	defer load.close()
	if _, err := load.run(ctx, warmUp); err != nil {
		return sample{}, err
	}
	return takeSample(ctx, load, pid, duration)
}

func (r *rig) start(ctx context.Context, dir string, s server, upstream string, pinned bool) (*component.Process, string, error) {
	addr, err := component.FreeAddr()
	if err != nil {
		return nil, "", err
	}
	_, port, _ := net.SplitHostPort(addr)
	config := filepath.Join(dir, s.config)
	fill := strings.NewReplacer("${ADDR}", addr, "${PORT}", port, "${UPSTREAM}", "http://"+upstream,
		"${CONFIG}", config, "${THINGS_TOKEN}", thingsToken).Replace

	if s.config != "" {
		template, err := configs.ReadFile("configs/" + s.config)
		if err != nil {
			return nil, "", err
		}
		if err := os.WriteFile(config, []byte(fill(string(template))), 0o600); err != nil {
			return nil, "", err
		}
	}
	var args []string
	for arg := range strings.FieldsSeq(s.args) {
		args = append(args, fill(arg))
	}
	cmd := s.program.Command(ctx, args...)
	if pinned {
		// Pinned from its first instruction, so that its runtime sizes itself for one core.
		cmd = component.Taskset.Command(ctx, slices.Concat([]string{"--cpu-list", r.core}, cmd.Args)...)
	}
	cmd.Env = append(cmd.Env, "THINGS_TOKEN="+thingsToken)
	process, err := component.Start(ctx, cmd, filepath.Join(dir, port+".log"), component.Listens(addr))
	return process, addr, err
}
