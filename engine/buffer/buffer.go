// Package buffer recycles the byte slices that replies pass through, and bounds
// how many of their bytes a process holds at once.
package buffer

import (
	"math/bits"
	"sync"
)

const smallestClass = 12 // 4 KiB

// classes[i] holds buffers with room for at least 1<<i bytes.
var classes [bits.UintSize]sync.Pool

// Buffer is a recycled slice.
type Buffer struct{ Bytes []byte }

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	class := max(bits.Len(uint(max(size, 1)-1)), smallestClass)
	if b, ok := classes[class].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{Bytes: make([]byte, 0, 1<<class)}
}

// Release recycles the buffer. Nothing may use its bytes afterwards.
func (b *Buffer) Release() {
	b.Bytes = b.Bytes[:0]
	classes[bits.Len(uint(cap(b.Bytes)))-1].Put(b)
}
