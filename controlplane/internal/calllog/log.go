// Package calllog keeps the workers' reports of calls, for a bounded time and size.
//
// It has a file of its own, so that its steady writes never delay a change, and
// a backup does not grow with traffic.
package calllog

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/boltfile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	batches boltfile.Table[*beaverv1.CallBatch] = "batches" // a journal
	// seen has each batch's size by its id. Its sequence is their sum.
	seen boltfile.Table[*wrapperspb.UInt64Value] = "seen"

	// batchOverhead is about what a batch takes beside its own bytes.
	batchOverhead = 128
)

var layout = boltfile.Layout{Format: 1, Buckets: []string{string(batches), string(seen)}}

// Retention bounds the log. Past either limit, the oldest calls go.
type Retention struct {
	Age   time.Duration
	Bytes uint64
}

// Log is safe for concurrent use.
type Log struct {
	db        *bolt.DB
	retention Retention
}

// Open opens or creates the log.
func Open(path string, retention Retention) (*Log, error) {
	db, err := layout.Open(path)
	return &Log{db: db, retention: retention}, err
}

// Close releases the file.
func (l *Log) Close() error { return l.db.Close() }

// Append stores a batch, unless it has been stored before. Batches that arrive
// together share one transaction.
func (l *Log) Append(batch *beaverv1.CallBatch) (fresh bool, err error) {
	err = l.db.Batch(func(tx *bolt.Tx) error {
		if fresh = !seen.Has(tx, batch.GetId()); !fresh {
			return nil
		}
		bytes, total := uint64(proto.Size(batch)+batchOverhead), seen.Bucket(tx)
		return errors.Join(
			batches.Append(tx, batch),
			seen.Put(tx, batch.GetId(), wrapperspb.UInt64(bytes)),
			total.SetSequence(total.Sequence()+bytes),
		)
	})
	return fresh, err
}

// Prune forgets what is past the retention. Only one may run at a time.
func (l *Log) Prune(now time.Time) error {
	var numbers, ids []string
	var freed uint64
	err := l.db.View(func(tx *bolt.Tx) (err error) {
		total, horizon := seen.Bucket(tx).Sequence(), now.Add(-l.retention.Age).UnixMicro()
		return errors.Join(batches.Walk(tx, boltfile.Forward, 0, func(number uint64, batch *beaverv1.CallBatch) bool {
			if total-freed <= l.retention.Bytes && batch.GetSentUnixMicros() >= horizon {
				return false
			}
			var size *wrapperspb.UInt64Value
			size, err = seen.Get(tx, batch.GetId())
			numbers, ids, freed = append(numbers, boltfile.Number(number)), append(ids, batch.GetId()), freed+size.GetValue()
			return err == nil
		}), err)
	})
	if err != nil || numbers == nil {
		return err
	}
	return l.db.Update(func(tx *bolt.Tx) error {
		total := seen.Bucket(tx)
		return errors.Join(batches.Delete(tx, numbers...), seen.Delete(tx, ids...), total.SetSequence(total.Sequence()-freed))
	})
}

// Walk visits the batches, which are numbered in the order that they arrived.
func (l *Log) Walk(direction boltfile.Direction, beyond uint64, visit func(uint64, *beaverv1.CallBatch) bool) error {
	return l.db.View(func(tx *bolt.Tx) error { return batches.Walk(tx, direction, beyond, visit) })
}
