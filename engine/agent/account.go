package agent

import (
	"regexp"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// HolderOf returns whose account a call to the server uses, or "" if nobody's.
func HolderOf(server *beaverv1.GatewayServer, caller owner.ID) owner.ID {
	switch {
	case server.GetAccount() == "":
		return ""
	case server.GetOwnersSecret():
		return owner.ID(server.GetOwner())
	}
	return caller
}

// Grant is the purpose of a secret that a sign-in made.
const Grant = "grant"

// AccountPurposes returns the purposes of the secrets that can be an account. An
// owner who chooses the URL may send only what was stored for a header.
func AccountPurposes(headerOnly bool) []string {
	if headerOnly {
		return []string{"secret", "header"}
	}
	return []string{"secret", "header", "api_key", Grant}
}

// AccountTemplate returns a header or a variable that carries an account's credential.
func AccountTemplate(name, scheme, account string) *beaverv1.NamedTemplate {
	if scheme != "" {
		scheme += " "
	}
	return &beaverv1.NamedTemplate{Name: name, Value: ir.Template(ir.TextPart(scheme), ir.ValuePart(ir.Value("account", account)))}
}

// OwnAccount names the sign-in that an added server has to itself. No secret can have that name.
func OwnAccount(server *beaverv1.GatewayServer) string { return "server:" + server.GetId() }

var secretName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,127}$`)

// IsSecretName reports whether the vault takes a name, and so whether an account can have it.
func IsSecretName(name string) bool { return secretName.MatchString(name) }
