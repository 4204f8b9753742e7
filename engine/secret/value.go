// Package secret reads credentials at call time, and keeps them out of whatever
// goes back to a caller.
package secret

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Providers are the sources that live beyond the process's own environment and
// files. A nil one makes its sources fail.
type Providers struct {
	// Env, when set, stands in for the process's environment.
	Env func(name string) string
	// Vault returns one of the deployment's secrets.
	Vault func(name string) (string, error)
	// OAuth returns a current access token, other than the one given as rejected.
	OAuth func(ctx context.Context, client, rejected string) (string, error)
	// Account does the same for an owner's account.
	Account func(ctx context.Context, account, rejected string) (string, error)
}

// Resolved is a value, and the source that yielded it.
type Resolved struct {
	Text   string
	Source *beaverv1.Source
}

// Resolve returns the first non-empty value in the chain. Its error names the
// sources that were tried, and never a value.
func (p Providers) Resolve(ctx context.Context, chain *beaverv1.Value) (Resolved, error) {
	var reasons []string
	for _, source := range chain.GetSources() {
		text, err := p.read(ctx, source)
		if err == nil {
			return Resolved{Text: text, Source: source}, nil
		}
		reasons = append(reasons, err.Error())
	}
	if len(reasons) == 0 {
		return Resolved{}, errors.New("it has no source")
	}
	return Resolved{}, errors.New(strings.Join(reasons, "; "))
}

// Renew replaces a value that an upstream rejected. It reports false when the
// value's source has no other to give.
func (p Providers) Renew(ctx context.Context, rejected Resolved) (Resolved, bool) {
	name, renew := rejected.Source.GetOauth2(), p.OAuth
	if name == "" {
		name, renew = rejected.Source.GetAccount(), p.Account
	}
	if name == "" {
		return rejected, false
	}
	text, err := renew(ctx, name, rejected.Text)
	if err != nil || text == rejected.Text {
		return rejected, false
	}
	return Resolved{Text: text, Source: rejected.Source}, true
}

func (p Providers) read(ctx context.Context, source *beaverv1.Source) (text string, err error) {
	var kind, name string
	switch from := source.GetFrom().(type) {
	case *beaverv1.Source_Literal:
		kind, text = "literal", from.Literal
	case *beaverv1.Source_Env:
		kind, name = "environment variable", from.Env
		getenv := os.Getenv
		if p.Env != nil {
			getenv = p.Env
		}
		text = strings.TrimSpace(getenv(name))
	case *beaverv1.Source_Template:
		return p.Fill(ctx, from.Template, nil)
	case *beaverv1.Source_File:
		kind, name = "file", from.File
		text, err = readFile(name)
	case *beaverv1.Source_Vault:
		kind, name = "vault secret", from.Vault
		err = errors.New("this process has no vault")
		if p.Vault != nil {
			text, err = p.Vault(name)
		}
	case *beaverv1.Source_Account:
		kind, name = "account", from.Account
		err = errors.New("it cannot be used here")
		if p.Account != nil {
			text, err = p.Account(ctx, name, "")
		}
	case *beaverv1.Source_Oauth2:
		kind, name = "OAuth client", from.Oauth2
		err = errors.New("it cannot be used here")
		if p.OAuth != nil {
			text, err = p.OAuth(ctx, name, "")
		}
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("%s %s: %w", kind, name, err)
	case text == "":
		return "", fmt.Errorf("%s %s is unset or empty", kind, name)
	}
	return text, nil
}

// Fill returns a template's text. found, if given, is told of each value in it.
func (p Providers) Fill(ctx context.Context, template *beaverv1.Template, found func(Resolved)) (string, error) {
	var text strings.Builder
	for _, part := range template.GetParts() {
		if text.WriteString(part.GetText()); part.GetValue() == nil {
			continue
		}
		value, err := p.Resolve(ctx, part.GetValue())
		if err != nil {
			return "", err
		}
		if text.WriteString(value.Text); found != nil {
			found(value)
		}
	}
	if template.GetBase64() {
		return base64.StdEncoding.EncodeToString([]byte(text.String())), nil
	}
	return text.String(), nil
}

func readFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failed.Err
	}
	return strings.TrimSpace(strings.TrimPrefix(string(content), "\uFEFF")), err
}
