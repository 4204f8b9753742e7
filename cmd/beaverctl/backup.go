package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (c *client) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store while the control plane runs",
		Long: `Copy the store while the control plane runs: servers, revisions, secrets, tokens
and the audit of changes. FILE is replaced only by a whole backup that has been checked.

Credentials in it are encrypted. Keep a copy of vault.key apart from it, since
"mcp-beaver restore" needs both.`,
		Example: "  beaverctl backup beaver.backup",
		Args:    cli.Args("FILE"),
		RunE: c.run(func(s session, args []string) error {
			size, err := s.backup(args[0])
			if err != nil {
				return err
			}
			summary := &structpb.Struct{Fields: map[string]*structpb.Value{
				"file": structpb.NewStringValue(args[0]), "bytes": structpb.NewNumberValue(float64(size)),
			}}
			return s.show(summary, func() { s.linef("wrote %s (%d bytes); restoring it needs the vault's key too", args[0], size) })
		}),
	}
}

func (s session) backup(path string) (size int, err error) {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return 0, err
	}
	defer file.Cleanup() //nolint:errcheck // It does nothing after success.
	stream, err := s.admin.Backup(s.ctx, new(beaverv1.BackupRequest))
	for err == nil {
		var part *beaverv1.BackupResponse
		if part, err = stream.Recv(); err == nil {
			_, err = file.Write(part.GetChunk())
			size += len(part.GetChunk())
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	}
	if err := controlplane.CheckBackup(file.Name()); err != nil {
		return 0, fmt.Errorf("the copy is not sound: %w", err)
	}
	return size, file.CloseAtomicallyReplace()
}
