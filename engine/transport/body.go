package transport

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"sync/atomic"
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
	if c := b.connection; whole && b.reusable && c.release() {
		c.host.putIdle(c)
	} else {
		c.close()
	}
}

// gzipBody starts to unpack at its first read, so that a round trip does not wait for the body.
type gzipBody struct {
	*body
	unpacked io.Reader
}

func (g *gzipBody) Read(p []byte) (int, error) {
	if g.unpacked == nil {
		unpacked, err := gzip.NewReader(g.body)
		if err != nil {
			return 0, err
		}
		g.unpacked = unpacked
	}
	return g.unpacked.Read(p)
}
