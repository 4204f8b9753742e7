package boltfile

import (
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// These methods use a Table as a journal, whose records are numbered from 1.

// Append adds a record after the last.
func (t Table[M]) Append(tx *bolt.Tx, record M) error {
	bucket := t.Bucket(tx)
	bucket.FillPercent = 1
	number, err := bucket.NextSequence()
	if err != nil {
		return err
	}
	return t.Put(tx, Number(number), record)
}

// Direction says which way to read a journal.
type Direction bool

// The directions.
const (
	Forward  Direction = true
	Backward Direction = false
)

// Walk visits the records beyond a number, until visit returns false.
func (t Table[M]) Walk(tx *bolt.Tx, direction Direction, beyond uint64, visit func(number uint64, record M) bool) error {
	cursor := t.Bucket(tx).Cursor()
	step := cursor.Next
	key, _ := cursor.Seek([]byte(Number(beyond)))
	switch {
	case direction == Backward && key == nil:
		step = cursor.Prev
		key, _ = cursor.Last()
	case direction == Backward:
		step = cursor.Prev
		key, _ = step()
	case string(key) == Number(beyond):
		key, _ = step()
	}
	for ; key != nil; key, _ = step() {
		record, err := t.Get(tx, string(key))
		if err != nil || !visit(binary.BigEndian.Uint64(key), record) {
			return err
		}
	}
	return nil
}
