package vault

import (
	"cmp"
	"errors"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Reference returns what a gateway's name for a secret yields: the entry of its
// env file, or else the deployment's secret if that is for the purpose.
func (v *Vault) Reference(name string, envFile map[string]string) (string, error) {
	use := Use(Purposes)
	if purpose, rest, limited := strings.Cut(name, ":"); limited {
		use, name = Use{Purposes[0], purpose}, rest
	}
	if value := envFile[name]; value != "" {
		return value, nil
	}
	return v.Secret(owner.Deployment, name, use)
}

// Open returns one of an owner's secrets with its value, or nil for both.
func (v *Vault) Open(of owner.ID, name string) (*beaverv1.Secret, []byte, error) {
	secret, value, err := v.store.Secret(of, name)
	if secret == nil || err != nil {
		return nil, nil, err
	}
	plain, err := v.ring.Load().open(store.SecretLabel(of, name), value)
	return secret, plain, err
}

// ReadMessage decodes a stored value, and reports whether there is one.
func (v *Vault) ReadMessage(label string, into proto.Message) (bool, error) {
	encoded, err := v.Read(label)
	if _, absent := errors.AsType[store.NotFoundError](err); absent {
		return false, nil
	}
	return err == nil, cmp.Or(err, proto.Unmarshal(encoded, into))
}
