package boltfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"
)

// largeBytes is the size above which a record lies alone, in a nested bucket named
// by its key. bbolt would otherwise write it again with each change to a neighbour.
const largeBytes = 256 << 10

// Table names a bucket of the protobuf message M. Each value is an encoded M,
// then a CRC-32C of the key and that encoding.
type Table[M proto.Message] string

// Bucket is for what needs no decoding: cursors, sequences and deletion.
func (t Table[M]) Bucket(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(t)) }

// Has reports whether there is a record under the key.
func (t Table[M]) Has(tx *bolt.Tx, key string) bool { return valueOf(t.Bucket(tx), []byte(key)) != nil }

// Get returns nil if there is no such record.
func (t Table[M]) Get(tx *bolt.Tx, key string) (record M, err error) {
	value := valueOf(t.Bucket(tx), []byte(key))
	if value == nil {
		return record, nil
	}
	encoded, err := verified([]byte(key), value)
	if err != nil {
		return record, err
	}
	record = record.ProtoReflect().New().Interface().(M)
	return record, proto.Unmarshal(encoded, record)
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
	bucket := t.Bucket(tx)
	if bucket.Bucket([]byte(key)) != nil || len(encoded) > largeBytes {
		if err := t.Delete(tx, key); err != nil {
			return err
		}
	}
	if len(encoded) > largeBytes {
		if bucket, err = bucket.CreateBucket([]byte(key)); err != nil {
			return err
		}
	}
	return bucket.Put([]byte(key), binary.BigEndian.AppendUint32(encoded, checksum([]byte(key), encoded)))
}

// Delete removes the records under those keys.
func (t Table[M]) Delete(tx *bolt.Tx, keys ...string) error {
	bucket := t.Bucket(tx)
	for _, key := range keys {
		remove := bucket.Delete
		if bucket.Bucket([]byte(key)) != nil {
			remove = bucket.DeleteBucket
		}
		if err := remove([]byte(key)); err != nil {
			return err
		}
	}
	return nil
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

func valueOf(bucket *bolt.Bucket, key []byte) []byte {
	if nested := bucket.Bucket(key); nested != nil {
		return nested.Get(key)
	}
	return bucket.Get(key)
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
