package vault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
)

// Purposes are what a secret can be stored for. The first suits any use.
var Purposes = []string{"secret", "header", "api_key", "client_secret", "signing_secret"}

// Use lists the purposes of the secrets that may be read for one job.
type Use []string

// The uses.
var (
	// OnWorkers is anything that a call sends upstream.
	OnWorkers = Use{"secret", "header", "api_key"}
	// ForMinting is an OAuth client's secret, which stays on the control plane.
	ForMinting = Use{"secret", "client_secret"}
)

// ErrUnusable is wrapped when a secret is missing, or is for another purpose.
var ErrUnusable = errors.New("the vault has no such secret")

// Secret returns the value of one of an owner's secrets, and never another owner's.
func (v *Vault) Secret(of owner.ID, name string, use Use) (string, error) {
	secret, value, err := v.store.Secret(of, name)
	switch {
	case err != nil:
		return "", err
	case secret == nil:
		return "", ErrUnusable
	case !slices.Contains(use, secret.GetPurpose()):
		return "", fmt.Errorf("%w for this use: it is for %s, not for %s", ErrUnusable, secret.GetPurpose(), strings.Join(use, " or "))
	}
	plain, err := v.ring.Load().open(store.SecretLabel(of, name), value)
	return string(plain), err
}
