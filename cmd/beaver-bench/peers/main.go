// Command peers serves the benchmark's tool as a careful author would write it by
// hand on each of the Go MCP libraries. It is a module of its own, so that Beaver
// does not depend on them.
//
//	peers KIND ADDR UPSTREAM
package main

import (
	"log"
	"net/http"
	"net/url"
	"os"
	"runtime"
)

var handlers = map[string]func(*upstream) http.Handler{
	"go-sdk":        goSDKHandler,
	"go-sdk-proxy":  goSDKProxyHandler,
	"mcp-go":        mcpGoHandler,
	"go-sdk-list":   goSDKListHandler,
	"mcp-go-list":   mcpGoListHandler,
	"mcp-go-sse":    mcpGoSSEHandler,
	"mcp-go-stdio":  mcpGoStdio,
	"sink":          sinkHandler,
	"mcp-upstream":  mcpUpstreamHandler,
	"reverse-proxy": reverseProxyHandler,
}

// These servers keep little alive and allocate much, so the collector would run
// every few calls. Untouched ballast spaces it out. That saves more CPU than a
// high GOGC does, and does not multiply the memory that large replies take.
const ballastBytes = 32 << 20

func main() {
	if len(os.Args) != 4 || handlers[os.Args[1]] == nil {
		log.Fatal("usage: peers KIND ADDR UPSTREAM")
	}
	handler, addr := handlers[os.Args[1]], os.Args[2]
	base, err := url.Parse(os.Args[3])
	must(err)
	ballast := make([]byte, ballastBytes)
	err = http.ListenAndServe(addr, handler(newUpstream(base, os.Getenv("THINGS_TOKEN"))))
	runtime.KeepAlive(ballast)
	log.Fatal(err)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
