package boltfile

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const texts Table[*wrapperspb.StringValue] = "texts"

func TestALargeRecordIsNotWrittenAgainWithItsNeighbours(t *testing.T) {
	layout, path := Layout{Format: 1, Buckets: []string{string(texts)}}, filepath.Join(t.TempDir(), "db")
	db, err := layout.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	large := strings.Repeat("x", 2*largeBytes)
	// put returns how many bytes of pages the write took.
	put := func(key, text string) int64 {
		before := db.Stats().TxStats
		err := db.Update(func(tx *bolt.Tx) error { return texts.Put(tx, key, wrapperspb.String(text)) })
		got, getErr := View(db, func(tx *bolt.Tx) (*wrapperspb.StringValue, error) { return texts.Get(tx, key) })
		if err := errors.Join(err, getErr); err != nil || got.GetValue() != text {
			t.Fatalf("%s came back with %d of %d bytes: %v", key, len(got.GetValue()), len(text), err)
		}
		after := db.Stats().TxStats
		return after.GetPageAlloc() - before.GetPageAlloc()
	}
	for _, text := range []string{"small", large, "small again", large, large + "r"} {
		put("b", text)
	}
	if written := put("a", "small") + put("c", "small"); written > largeBytes {
		t.Errorf("two small records took %d bytes", written)
	}
	if err := errors.Join(db.Close(), layout.Check(path)); err != nil {
		t.Error(err)
	}
}
