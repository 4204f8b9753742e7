package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	defaultAuditLimit = 100
	maxAuditLimit     = 10_000

	auditPatience = 20 * time.Second
	auditPoll     = 100 * time.Millisecond
)

// position is a place in the two journals that make up the audit.
type position struct{ change, batch uint64 }

const cursorFormat = "%d.%d"

// page is some of the audit, and how far it was read.
type page struct {
	records []*beaverv1.AuditRecord
	reached position
	more    bool
}

// ListAudit implements the admin API.
func (s *Service) ListAudit(ctx context.Context, request *beaverv1.ListAuditRequest) (*beaverv1.ListAuditResponse, error) {
	wanted, limit := filter{request}, int(cmp.Or(request.GetLimit(), defaultAuditLimit))
	if err := wanted.check(); err != nil {
		return nil, err
	}
	var (
		found page
		err   error
	)
	if cursor := request.GetCursor(); cursor == "" {
		found, err = s.readAudit(ctx, boltfile.Backward, position{math.MaxUint64, math.MaxUint64}, wanted, limit)
		found.records, found.more = found.records[max(len(found.records)-limit, 0):], false
	} else if _, bad := fmt.Sscanf(cursor, cursorFormat, &found.reached.change, &found.reached.batch); bad != nil && cursor != "start" {
		return nil, invalid("the cursor is not one that this control plane gave")
	} else {
		found, err = s.followAudit(ctx, found.reached, wanted, limit)
	}
	if err != nil {
		return nil, s.failure(err)
	}
	return &beaverv1.ListAuditResponse{
		Records: found.records, More: found.more, Cursor: fmt.Sprintf(cursorFormat, found.reached.change, found.reached.batch),
	}, nil
}

func (s *Service) followAudit(ctx context.Context, from position, wanted filter, limit int) (page, error) {
	ctx, cancel := context.WithTimeout(ctx, auditPatience)
	defer cancel()
	for {
		found, err := s.readAudit(ctx, boltfile.Forward, from, wanted, limit)
		if err != nil || len(found.records) > 0 || !wanted.GetWait() {
			return found, err
		}
		select {
		case <-time.After(auditPoll):
			from = found.reached
		case <-ctx.Done():
			return found, nil
		case <-s.Hub.Closed():
			return found, nil
		}
	}
}

// readAudit reads about limit records from each journal, since a batch is never
// split. The page reaches the newest entries that were read.
func (s *Service) readAudit(ctx context.Context, direction boltfile.Direction, from position, wanted filter, limit int) (page, error) {
	var found page
	if direction == boltfile.Forward {
		found.reached = from
	}
	var taken int
	take := func(kind string, records ...*beaverv1.AuditRecord) (goOn bool) {
		records = slices.DeleteFunc(records, func(record *beaverv1.AuditRecord) bool { return !wanted.matches(record) })
		found.records, taken = append(found.records, records...), taken+len(records)
		full := taken >= limit || ctx.Err() != nil
		found.more = found.more || full
		return !full && (direction == boltfile.Forward || wanted.mayMatch(kind))
	}
	changesErr := s.Store.WalkChanges(direction, from.change, func(number uint64, record *beaverv1.AuditRecord) bool {
		found.reached.change = max(found.reached.change, number)
		return take(kindChange, record)
	})
	taken = 0
	callsErr := s.Calls.Walk(direction, from.batch, func(number uint64, batch *beaverv1.CallBatch) bool {
		found.reached.batch = max(found.reached.batch, number)
		return take(kindCall, recordsOf(batch)...)
	})
	slices.SortStableFunc(found.records, func(a, b *beaverv1.AuditRecord) int { return a.GetTime().AsTime().Compare(b.GetTime().AsTime()) })
	return found, errors.Join(changesErr, callsErr)
}
