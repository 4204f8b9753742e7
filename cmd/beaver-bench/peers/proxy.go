package main

import (
	"net/http"
	"net/http/httputil"
	"sync"
)

// reverseProxyHandler speaks no MCP and reads no JSON. It shows what moving the
// bytes alone costs in Go.
func reverseProxyHandler(api *upstream) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(api.base)
			r.Out.Header.Set("Authorization", api.authorization)
		},
		Transport:  api.transport,
		BufferPool: &bufferPool{pool: sync.Pool{New: func() any { return new(buffer) }}},
	}
}

type buffer [64 << 10]byte

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*buffer)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*buffer)(b)) }
