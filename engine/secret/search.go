package secret

import (
	"bytes"
	"encoding/binary"
)

// contains is bytes.Contains, but reads only a sample of a reply. Wherever the
// run stands, it covers one of the words that are read, and only a word that is part
// of the run is looked at more closely.
func contains(data, run []byte) bool {
	const word, leastData = 4, 256
	if len(run) < 2*word || len(data) < leastData {
		return bytes.Contains(data, run)
	}
	slot := func(at []byte) uint32 { return binary.LittleEndian.Uint32(at) * 0x9E3779B1 >> 20 }
	var inRun [1 << 12]bool
	stride := len(run) - word + 1
	for i := range stride {
		inRun[slot(run[i:])] = true
	}
	for at := 0; at+word <= len(data); at += stride {
		if inRun[slot(data[at:at+word])] && bytes.Contains(data[max(0, at-stride):min(len(data), at+len(run))], run) {
			return true
		}
	}
	return false
}
