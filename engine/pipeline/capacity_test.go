package pipeline

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestAnIdleServerDropsItsCaches(t *testing.T) {
	compiled, err := compile.Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: "vurb.yaml", Content: []byte(`{version: "1.0", server: {name: s},
		settings: {lifecycle: {idle_timeout_minutes: 2}},
		resources: [{name: R, uri: "d://r", execute: {type: fetch, url: "http://127.0.0.1:1"}, cache: {ttl_seconds: 3600}}]}`)}}, compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		server, err := NewRuntime(Options{}).Load(Definition{Policy: compiled.Policy})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Release()
		// held fills the cache by hand, so that the read below needs no upstream.
		held := func() (hit bool) {
			hit = true
			_, _ = server.readers["d://r"].cache.Get(t.Context(), control.DigestOf(new(call.Call)), func() (*call.Result, error) {
				hit = false
				return new(call.Result), nil
			})
			server.Read(t.Context(), &Request{Tool: "d://r"})
			return hit
		}
		held()
		for _, pause := range []time.Duration{90 * time.Second, 90 * time.Second, 3 * time.Minute} {
			time.Sleep(pause)
			if hit := held(); hit != (pause < 2*time.Minute) {
				t.Errorf("after %v without a call, held is %t", pause, hit)
			}
		}
	})
}
