package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"strings"
	"time"
)

// file is an entry of an archive. A folder's name ends in a slash.
type file struct {
	name    string
	mode    int64
	owner   int
	content []byte
}

func (f file) isFolder() bool { return strings.HasSuffix(f.name, "/") }

// fixedTime keeps archives reproducible. Some tar programs warn about the epoch itself.
var fixedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

func tarOf(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: f.mode, Uid: f.owner, Gid: f.owner, Size: int64(len(f.content)), ModTime: fixedTime}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func (r *release) compress(plain []byte) []byte {
	level := gzip.DefaultCompression
	if r.quick {
		level = gzip.NoCompression
	}
	// The level is valid and the writes go to memory, so nothing here can fail.
	var out bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&out, level)
	_, _ = compressor.Write(plain)
	_ = compressor.Close()
	return out.Bytes()
}
