package transport

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// body gives its connection back once it has been read to the end.
type body struct {
	io.Reader
	ctx        context.Context
	connection *connection
	reusable   bool
	finished   atomic.Bool
	ended      bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.ended {
		return 0, io.EOF
	}
	n, err := b.Reader.Read(p)
	if b.ended = errors.Is(err, io.EOF); err != nil {
		b.finish(b.ended)
	}
	if err != nil && !b.ended {
		err = cmp.Or(b.ctx.Err(), err)
	}
	return n, err
}

func (b *body) Close() error {
	b.finish(false)
	return nil
}

func (b *body) finish(whole bool) {
	if b.finished.Swap(true) {
		return
	}
	if c := b.connection; whole && b.reusable && c.endRequest() {
		c.host.putIdle(c)
	} else {
		c.close()
	}
}

// unpackers are worth keeping: making one costs more than unpacking a small reply does.
var unpackers = sync.Pool{New: func() any { return new(gzip.Reader) }}

// gzipBody starts to unpack at its first read, so that a round trip does not wait for the body.
type gzipBody struct {
	*body
	unpacker *gzip.Reader
	err      error
}

func (g *gzipBody) Read(p []byte) (n int, _ error) {
	if g.unpacker == nil && g.err == nil {
		g.unpacker = unpackers.Get().(*gzip.Reader)
		g.err = g.unpacker.Reset(g.body)
	}
	if g.err == nil {
		n, g.err = g.unpacker.Read(p)
	}
	if g.err != nil && g.unpacker != nil {
		unpackers.Put(g.unpacker)
		g.unpacker = nil
	}
	return n, g.err
}
