package main

import (
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
)

// sinkHandler is the upstream of uploads. It answers with the checksum of what it was sent.
func sinkHandler(*upstream) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sum := crc32.NewIEEE()
		_, _ = io.Copy(sum, r.Body) // A short body shows in the checksum.
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"checksum":%d}`, sum.Sum32())
	})
}
