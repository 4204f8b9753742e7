package admin

import (
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/vault"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// reads names the vault's secrets that a policy reads, by where it does.
type reads struct{ onWorkers, forMinting []string }

// secretsRead finds values by their type, so that a new kind of backend needs no case here.
func secretsRead(policy *beaverv1.Policy) reads {
	var r reads
	r.collect(policy.ProtoReflect(), &r.onWorkers)
	for _, names := range []*[]string{&r.onWorkers, &r.forMinting} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return r
}

func (r *reads) collect(message protoreflect.Message, names *[]string) {
	switch m := message.Interface().(type) {
	case *beaverv1.OAuthClient:
		names = &r.forMinting
	case *beaverv1.Source:
		if m.GetVault() != "" {
			*names = append(*names, m.GetVault())
		}
	}
	for field, value := range message.Range {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range value.List().Len() {
				r.collect(value.List().Get(i).Message(), names)
			}
		default: // A policy has no maps.
			r.collect(value.Message(), names)
		}
	}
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
