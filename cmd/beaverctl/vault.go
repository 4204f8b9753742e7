package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxInputBytes is above the control plane's limit, which is the one that is reported.
const maxInputBytes = 1 << 20

func (c *client) vaultCommand() *cobra.Command {
	var whose ownerFlags
	cmd := &cobra.Command{
		Use:   "vault",
		Short: "Keep secrets for policies to use",
		Long: `Keep secrets, encrypted. No command returns a value.

A guardfile reads the deployment's with: value vault "NAME".`,
		Example: "  beaverctl vault put FORGEJO_TOKEN < token.txt\n  beaverctl vault ls --org acme",
	}
	cmd.AddCommand(c.putSecretCommand(&whose), &cobra.Command{
		Use:     "ls",
		Short:   "List an owner's secrets",
		Example: "  beaverctl vault ls\n  beaverctl vault ls --org acme --user ops1",
		Args:    cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			list, err := s.admin.ListSecrets(s.ctx, &beaverv1.ListSecretsRequest{Owner: whose.given()})
			if err != nil {
				return err
			}
			var rows [][]string
			for _, secret := range list.GetSecrets() {
				rows = append(rows, []string{secret.GetName(), secret.GetPurpose(), localTime(secret.GetUpdated())})
			}
			return s.show(list, func() { s.table("NAME PURPOSE UPDATED", rows) })
		}),
	}, &cobra.Command{
		Use:               "rm NAME",
		Short:             "Remove a secret",
		Example:           "  beaverctl vault rm FORGEJO_TOKEN",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(whose.secretNames),
		RunE: c.run(func(s session, args []string) error {
			removed, err := s.admin.RemoveSecret(s.ctx, &beaverv1.RemoveSecretRequest{Owner: whose.given(), Name: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(removed, removed.GetDelivery(), func() {
				if removed.GetExisted() {
					s.linef("removed %s", whose.describe(args[0]))
				} else {
					s.warnf("there is no secret %s", whose.describe(args[0]))
				}
			})
		}),
	})
	whose.register(cmd, "the token's owner, or the deployment")
	cmd.AddCommand(c.rotateCommand())
	return cmd
}

func (f *ownerFlags) secretNames(s session) (names []cobra.Completion) {
	list, _ := s.admin.ListSecrets(s.ctx, &beaverv1.ListSecretsRequest{Owner: f.given()})
	for _, secret := range list.GetSecrets() {
		names = append(names, secret.GetName())
	}
	return names
}

func (c *client) putSecretCommand(whose *ownerFlags) *cobra.Command {
	var purpose string
	cmd := &cobra.Command{
		Use:     "put NAME",
		Short:   "Store a secret, from stdin or a prompt; workers get it with no push",
		Example: "  beaverctl vault put FORGEJO_TOKEN\n  beaverctl vault put CRM_SECRET --for client_secret < secret.txt",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 { // It is likely to be the value, so it is not repeated.
				return errors.New("the value goes on stdin, not on the command line")
			}
			return cli.Args("NAME")(cmd, args)
		},
		ValidArgsFunction: c.complete(whose.secretNames),
		RunE: c.run(func(s session, args []string) error {
			value, err := s.readSecret()
			if err != nil {
				return err
			}
			put, err := s.admin.PutSecret(s.ctx, &beaverv1.PutSecretRequest{Owner: whose.given(), Name: args[0], Value: value, Purpose: purpose})
			if err != nil {
				return err
			}
			return s.delivered(put, put.GetDelivery(), func() { s.linef("stored %s", whose.describe(args[0])) })
		}),
	}
	purposes := []string{"secret", "header", "api_key", "client_secret", "signing_secret"}
	cmd.Flags().StringVar(&purpose, "for", purposes[0], "the `purpose` that it may be read for: "+strings.Join(purposes, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("for", cobra.FixedCompletions(purposes, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// readSecret leaves out a byte-order mark and one final line break.
func (s session) readSecret() (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, maxInputBytes)) }
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(fd, state) //nolint:errcheck // It only matters after Ctrl-C.
		defer fmt.Fprintln(s.err)
		fmt.Fprint(s.err, "Value: ")
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = read()
		done <- err
	}()
	select {
	case <-s.ctx.Done():
		return "", errors.New("interrupted")
	case err := <-done:
		if err == nil && !utf8.Valid(input) {
			err = errors.New("the value is not UTF-8 text")
		}
		value := strings.TrimPrefix(string(input), "\uFEFF")
		return strings.TrimSuffix(strings.TrimSuffix(value, "\n"), "\r"), err
	}
}

func (c *client) rotateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rotate",
		Short: "Encrypt everything again with a new key",
		Long: `Put a new key on the first line of the control plane's vault.key, and encrypt
everything again with it. Keep the later lines for as long as you keep backups
that were made with them.`,
		Example: "  beaverctl vault rotate",
		Args:    cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			rotated, err := s.admin.RotateVaultKey(s.ctx, new(beaverv1.RotateVaultKeyRequest))
			if err != nil {
				return err
			}
			return s.show(rotated, func() {
				s.linef("encrypted %s with the new first key of vault.key; update your copy of that file", count(int(rotated.GetResealed()), "value"))
			})
		}),
	}
}
