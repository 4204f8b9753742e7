package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/registry"
)

// registryFlags are those that pull and directory share.
type registryFlags struct {
	registry.Options
	scope   registry.Scope
	timeout time.Duration
}

func (f *registryFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.URL, "registry", registry.DefaultURL, "`URL` of the registry")
	flags.BoolVar(&f.AllowPrivate, "allow-private-urls", false, "let a URL from the registry point at a private address")
	flags.StringVar((*string)(&f.scope), "scope", string(registry.ReadOnly), "`tools` to allow: read-only, read-write (any with a hint) or all")
	flags.DurationVar(&f.timeout, "timeout", registry.DefaultTimeout, "how long one server may take")
}

func (f *registryFlags) client() (*registry.Client, error) {
	if err := f.scope.Check(); err != nil {
		return nil, fmt.Errorf("--scope: %w", err)
	}
	if f.timeout < 0 {
		return nil, errors.New("--timeout cannot be negative")
	}
	f.Version, f.timeout = cli.Version, cmp.Or(f.timeout, registry.DefaultTimeout)
	return registry.NewClient(f.Options)
}

// refuseBeside fails if any of the flags is given, since it would have no effect.
func refuseBeside(cmd *cobra.Command, reason string, flags ...string) error {
	for _, name := range flags {
		if cmd.Flags().Changed(name) {
			return fmt.Errorf("%s; drop --%s", reason, name)
		}
	}
	return nil
}
