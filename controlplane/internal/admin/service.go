// Package admin implements the admin API. Package access has admitted each call.
package admin

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"syscall"
	"unicode"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/accounts"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/calllog"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/ledger"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/store"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Service turns requests into commands for the ledger.
type Service struct {
	beaverv1.UnimplementedAdminServiceServer
	*ledger.Ledger

	Accounts *accounts.Service
	Calls    *calllog.Log
	Compile  compile.Options
}

// commit makes a change, and waits for the workers to take it.
func (s *Service) commit(ctx context.Context, command *beaverv1.StoreCommand, values map[string][]byte) (store.Outcome, *beaverv1.Delivery, error) {
	outcome, receipt, err := s.Commit(command, values)
	if err != nil {
		return outcome, nil, s.failure(err)
	}
	return outcome, receipt.Wait(ctx), nil
}

// audit returns the record of a change that the caller is making.
func audit(ctx context.Context, action, server, detail string) *beaverv1.AuditRecord {
	return ledger.Audit(access.From(ctx).Name, action, server, detail)
}

// failure turns an error from the store into a gRPC status.
func (s *Service) failure(err error) error {
	if _, notFound := errors.AsType[store.NotFoundError](err); notFound {
		return status.Error(codes.NotFound, err.Error())
	}
	if _, conflict := errors.AsType[store.ConflictError](err); conflict {
		return status.Error(codes.Aborted, err.Error())
	}
	s.Log.Error("the store failed", "error", err)
	// bbolt keeps only the text of some errors.
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if strings.Contains(err.Error(), full.Error()) {
			return status.Errorf(codes.Unavailable, "the control plane's disk is full (%v), so the change was not made; free some space and try again", full)
		}
	}
	return status.Errorf(codes.Internal, "the control plane's store failed: %v", err)
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

// checkKnown refuses a newer client's option, which may be one that narrows the request.
func checkKnown(request proto.Message) error {
	if err := ir.RefuseUnknown(request); err != nil {
		return invalid("the control plane is older than this client: %v", err)
	}
	return nil
}

// plainName admits only what needs no escaping in a URL or a shell.
var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func checkServerName(name string) error {
	if !plainName.MatchString(name) {
		return invalid("%.80q cannot name a server: use up to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", name)
	}
	return nil
}

const maxLabelBytes = 255

// checkLabel admits free text that is safe to print in a table.
func checkLabel(what, label string) error {
	if label == "" || len(label) > maxLabelBytes || strings.ContainsFunc(label, unicode.IsControl) {
		return invalid("%s must be 1 to %d bytes long, with no control character", what, maxLabelBytes)
	}
	return nil
}
