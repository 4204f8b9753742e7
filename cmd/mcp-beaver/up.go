package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func upCommand() *cobra.Command {
	var options upOptions
	cmd := &cobra.Command{
		Use:   "up [PATH...]",
		Short: "Run a control plane and a worker in one process",
		Long: `Run a control plane and a worker in one process, push the paths, and push each again when it is edited.

Each is served at /servers/NAME/mcp, and a lone one at /mcp too. While the worker
listens on loopback they need no token. beaverctl works as with any control plane.

A directory is the gateway's config. Its agents always need their tokens.`,
		Example: `  mcp-beaver up forgejo.mcp.kdl
  mcp-beaver up policies/*.mcp.kdl --http 127.0.0.1:9000`,
		RunE: func(cmd *cobra.Command, paths []string) error { return options.run(cmd.Context(), paths, nil) },
	}
	options.register(cmd.Flags())
	return cmd
}

// upOptions run a whole deployment in this process.
type upOptions struct {
	plane  controlFlags
	member memberFlags
}

func (o *upOptions) register(flags *pflag.FlagSet) {
	o.plane.register(flags, "control-http")
	o.member.register(flags)
}

// upAddresses say where a running `up` is.
type upAddresses struct {
	// WorkerURL has no final slash.
	WorkerURL string
	// Control is the gRPC address.
	Control string
	// Console signs its first visitor in as the admin.
	Console string
}

// run serves until ctx ends. It calls ready, if given, once the paths can be called.
func (o *upOptions) run(ctx context.Context, paths []string, ready func(upAddresses)) error {
	files, err := compileAll(paths, o.plane.config.Compile)
	if err != nil {
		return err
	}
	for _, file := range files {
		if file.directory != nil {
			if err := o.plane.adopt(file.directory.Process); err != nil {
				return err
			}
		}
	}
	log, flush := newLogger()
	defer flush()
	o.member.allowCommands = true
	config, listener, err := o.member.open(log)
	if err != nil {
		return err
	}
	defer listener.Close()
	plane, err := o.plane.open(log)
	if err != nil {
		return err
	}
	// The control plane outlasts the worker, which reports to it until it has drained.
	planeCtx, stopPlane := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return plane.Serve(planeCtx, plane.grpc, plane.http) })
	group.Go(func() error {
		defer stopPlane()
		err := o.serve(ctx, plane, config, listener, files, ready)
		if ctx.Err() != nil {
			return nil
		}
		return err
	})
	return errors.Join(group.Wait(), plane.Close())
}

func (o *upOptions) serve(ctx context.Context, plane openedPlane, config fleet.Config, listener net.Listener, files []*followedFile, ready func(upAddresses)) error {
	log, local := config.Worker.Log, controlplane.IsLoopback(listener)
	at := upAddresses{WorkerURL: "http://" + dialable(listener), Control: dialable(plane.grpc)}
	link, err := plane.ConsoleLink()
	if err != nil {
		return err
	}
	at.Console = "http://" + dialable(plane.http) + link
	admin, err := plane.Dial(control.WithTokenFile(filepath.Join(o.plane.config.Dir, datadir.AdminToken)))
	if err != nil {
		return err
	}
	defer admin.Close() //nolint:errcheck // The process is ending.
	worker, err := plane.Dial(control.WithTokenFile(filepath.Join(o.plane.config.Dir, datadir.WorkerToken)))
	if err != nil {
		return err
	}
	defer worker.Close() //nolint:errcheck // The process is ending.

	// The pushes come first, so that an earlier run's revision is never served.
	pusher := pusher{beaverv1.NewAdminServiceClient(admin), &beaverv1.Admission{PublicLocally: local}, log}
	for _, file := range files {
		if err := pusher.push(ctx, file); err != nil {
			return err
		}
		if local && file.directory == nil {
			config.PublicLocally = append(config.PublicLocally, file.name)
		}
	}
	if len(files) == 1 && files[0].directory == nil {
		config.Root = cmp.Or(config.Root, files[0].name)
	}
	if local {
		config.Worker.PublicURL = cmp.Or(config.Worker.PublicURL, at.WorkerURL)
	}
	config.Control = worker
	config.Ready = func() {
		for _, file := range files {
			if file.name == gatewayName {
				log.Info("serving", "mode", "up", "config", file.path, "url", at.WorkerURL+"/agents/ID/mcp", "needs_token", true)
				continue
			}
			log.Info("serving", "mode", "up", "server", file.name, "url", at.WorkerURL+"/servers/"+file.name+"/mcp", "needs_token", !local)
		}
		if ready != nil {
			ready(at)
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go pusher.followEdits(ctx, files)
	return fleet.Serve(ctx, config, listener)
}

// dialable is an address at which this host reaches the listener.
func dialable(listener net.Listener) string {
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return "127.0.0.1:" + strconv.Itoa(address.Port)
	}
	return address.String()
}

func compileAll(paths []string, options compile.Options) ([]*followedFile, error) {
	var files []*followedFile
	taken := map[string]string{}
	for _, path := range paths {
		file := &followedFile{path: path, options: options}
		if err := file.compile(); err != nil {
			return nil, err
		}
		file.name = file.result.Name
		if other, clash := taken[file.name]; clash && file.directory != nil {
			return nil, fmt.Errorf("%s and %s are both config directories; give one", other, path)
		} else if clash {
			return nil, fmt.Errorf("%s and %s would both be the server %q; rename one", other, path, file.name)
		}
		files, taken[file.name] = append(files, file), path
	}
	return files, nil
}

// adopt takes the settings of a config directory that no flag has given.
func (f *controlFlags) adopt(process gateway.Process) error {
	if process.Unset != nil {
		return fmt.Errorf("config.yaml needs %s, from the environment or the env file", strings.Join(process.Unset, ", "))
	}
	if f.http == defaultControlHTTP {
		f.http = cmp.Or(process.HTTP, f.http)
	}
	f.config.BaseURL, f.config.VaultKeys = cmp.Or(f.config.BaseURL, process.BaseURL), cmp.Or(process.VaultKeys, f.config.VaultKeys)
	return nil
}
