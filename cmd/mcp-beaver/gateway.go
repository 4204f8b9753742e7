package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// gatewayName stands for a config directory among servers. None can have it.
const gatewayName = "the gateway"

// lintDirectory prints each agent of a config directory, with what it lists.
func lintDirectory(cmd *cobra.Command, dir string, maxBytes int64, strict bool) error {
	result, err := gateway.Directory(dir, maxBytes)
	for _, warning := range result.Warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", cmd.Root().Name(), warning)
	}
	if err != nil {
		return err
	}
	if strict && len(result.Warnings) > 0 {
		return errWarnings
	}
	for _, a := range result.Gateway.GetAgents() {
		fmt.Fprintf(cmd.OutOrStdout(), "%s\t%s\n", a.GetId(), cmp.Or(strings.Join(a.GetTools(), " "), "-"))
	}
	return nil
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

func (p pusher) pushDirectory(ctx context.Context, compiled *gateway.Result) error {
	for _, warning := range compiled.Warnings {
		p.log.Warn("config warning", "warning", warning)
	}
	_, err := p.admin.PushGateway(ctx, &beaverv1.PushGatewayRequest{Sources: compiled.Sources})
	return control.Explain(err)
}
