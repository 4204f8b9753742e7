package admin

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// reads names the vault's secrets that a policy reads, by where it does.
type reads struct{ onWorkers, forMinting []string }

// secretsRead finds values by their type, so that a new kind of backend needs no case here.
func secretsRead(policy *beaverv1.Policy) (r reads) {
	minted := map[*beaverv1.Source]bool{}
	for _, client := range policy.GetOauthClients() {
		ir.EachSource(client, func(source *beaverv1.Source) { minted[source] = true })
	}
	ir.EachSource(policy, func(source *beaverv1.Source) {
		if name := source.GetVault(); name != "" && minted[source] {
			r.forMinting = append(r.forMinting, name)
		} else if name != "" {
			r.onWorkers = append(r.onWorkers, name)
		}
	})
	slices.Sort(r.onWorkers)
	slices.Sort(r.forMinting)
	return reads{slices.Compact(r.onWorkers), slices.Compact(r.forMinting)}
}

// missingSecrets only warns, since a secret can follow a push, or have a fallback.
func (s *Service) missingSecrets(r reads) (warnings []string) {
	check := func(names []string, use vault.Use) {
		for _, name := range names {
			if _, err := s.Vault.Secret(owner.Deployment, name, use); errors.Is(err, vault.ErrUnusable) {
				warnings = append(warnings, fmt.Sprintf("%s: %v; `beaverctl vault put %[1]s` stores it", name, err))
			}
		}
	}
	check(r.onWorkers, vault.OnWorkers)
	check(r.forMinting, vault.ForMinting)
	return warnings
}
