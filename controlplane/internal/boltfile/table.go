package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

// Table names a bucket of the protobuf message M. Each value is an encoded M,
// then a CRC-32C of the key and that encoding.
type Table[M proto.Message] string

// Bucket is for what needs no decoding: cursors, sequences and deletion.
func (t Table[M]) Bucket(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(t)) }

// Has reports whether there is a record under the key.
func (t Table[M]) Has(tx *bolt.Tx, key string) bool { return t.Bucket(tx).Get([]byte(key)) != nil }

// Get returns nil if there is no such record.
func (t Table[M]) Get(tx *bolt.Tx, key string) (none M, err error) {
	value := t.Bucket(tx).Get([]byte(key))
	if value == nil {
		return none, nil
	}
	return t.Decode([]byte(key), value)
}

// List returns the records whose keys have the prefix, in key order.
func (t Table[M]) List(tx *bolt.Tx, prefix string) (records []M, err error) {
	for _, key := range t.Keys(tx, prefix) {
		record, err := t.Get(tx, key)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// Keys returns the keys that have the prefix, in order.
func (t Table[M]) Keys(tx *bolt.Tx, prefix string) (keys []string) {
	cursor := t.Bucket(tx).Cursor()
	for key, _ := cursor.Seek([]byte(prefix)); key != nil && bytes.HasPrefix(key, []byte(prefix)); key, _ = cursor.Next() {
		keys = append(keys, string(key))
	}
	return keys
}

// Put adds or replaces a record.
func (t Table[M]) Put(tx *bolt.Tx, key string, record M) error {
	encoded, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend(make([]byte, 0, proto.Size(record)+crc32.Size), record)
	if err != nil {
		return err
	}
	return t.Bucket(tx).Put([]byte(key), binary.BigEndian.AppendUint32(encoded, checksum([]byte(key), encoded)))
}

// Delete removes the records under those keys.
func (t Table[M]) Delete(tx *bolt.Tx, keys ...string) error {
	for _, key := range keys {
		if err := t.Bucket(tx).Delete([]byte(key)); err != nil {
			return err
		}
	}
	return nil
}

// Decode reads a record at a cursor.
func (Table[M]) Decode(key, value []byte) (record M, err error) {
	encoded, err := verified(key, value)
	if err != nil {
		return record, err
	}
	record = record.ProtoReflect().New().Interface().(M)
	return record, proto.Unmarshal(encoded, record)
}

// Number spells a number as a key, or part of one, that sorts as it does.
func Number(n uint64) string { return string(binary.BigEndian.AppendUint64(nil, n)) }

// View returns what read makes of the file at one moment.
func View[T any](db *bolt.DB, read func(*bolt.Tx) (T, error)) (result T, err error) {
	err = db.View(func(tx *bolt.Tx) error {
		result, err = read(tx)
		return err
	})
	return result, err
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, encoded []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, encoded)
}

func verified(key, value []byte) (encoded []byte, err error) {
	end := len(value) - crc32.Size
	if end < 0 || binary.BigEndian.Uint32(value[end:]) != checksum(key, value[:end]) {
		return nil, fmt.Errorf("%w: the record %.80q fails its checksum", ErrDamaged, key)
	}
	return value[:end], nil
}
