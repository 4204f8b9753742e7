//go:build e2e && linux

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

var maxSource, maxDocument = sized(50_000, 4<<20), sized(80_000, 64<<20)

const (
	smallGuardfile = `wrap t { base-url "http://127.0.0.1:1"; auth none; can get x { path "/x" } }` + "\n"
	smallManifest  = "version: '1.0'\nserver: {name: t}\nresources: [{name: R, uri: 'd://r', execute: {type: static, content: r}}]\n"
	specGuardfile  = `wrap t { spec %q; base-url "http://127.0.0.1:1"; auth none; can get x { op "getX" } }`
	documentStart  = `{"openapi":"3.0.0","paths":{"/x":{"get":{"operationId":"getX"}}},"x-more":`
)

// A source is a policy, with the API document that it names if it has one.
type source struct {
	name, text   string
	documentName string
	document     []byte
	// holeTo, when set, is a size to which the document, or else the policy, is stretched.
	holeTo int64
}

func (s source) write(t *testing.T) string {
	dir := t.TempDir()
	path := writeFile(t, filepath.Join(dir, s.name), s.text)
	last := path
	if s.documentName != "" {
		last = writeFile(t, filepath.Join(dir, s.documentName), string(s.document))
	}
	if s.holeTo > 0 {
		if err := os.Truncate(last, s.holeTo); err != nil {
			t.Fatal(err)
		}
	}
	return path
}

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
func brackets(depth int) string           { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func guardfileOf(text string) source { return source{name: "t.mcp.kdl", text: text} }
func manifestOf(text string) source  { return source{name: "vurb.yaml", text: text} }

func documented(name string, document []byte) source {
	return source{name: "t.mcp.kdl", text: fmt.Sprintf(specGuardfile, name), documentName: name, document: document}
}

func documentOf(size int) []byte { return []byte(padded(documentStart+"1}", size)) }

func blocksTo(depth int) source {
	return guardfileOf(smallGuardfile + "/-" + strings.Repeat("a {", depth) + strings.Repeat("}", depth))
}

// outcomeOf returns what a command printed if it failed, and fails if it was slow or large.
func outcomeOf(t *testing.T, command func(context.Context) *exec.Cmd) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := command(ctx)
	printed, err := cmd.CombinedOutput()
	if ctx.Err() != nil || cmd.ProcessState == nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	// The figure is at least that of this process, as it was when it started the other.
	if mib := int(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10); mib > max(500, memoryOf(t, os.Getpid(), "VmHWM")) {
		t.Errorf("%s took %d MiB", cmd, mib)
	}
	if err == nil {
		return ""
	}
	return string(printed)
}

func TestSoakSourcesAreBoundedInEveryCommand(t *testing.T) {
	t.Parallel()
	flags := lowered("--max-source-bytes", strconv.Itoa(maxSource), "--max-document-bytes", strconv.Itoa(maxDocument))
	f := &fleet{data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t), controlArgs: flags}
	f.startControl(t)
	beaver := func(args ...string) func(context.Context) *exec.Cmd {
		return func(ctx context.Context) *exec.Cmd { return component.Beaver.Command(ctx, args...) }
	}
	push := func(args ...string) func(context.Context) *exec.Cmd {
		return func(context.Context) *exec.Cmd {
			return f.beaverctl(t, append([]string{"push", "--name", "t"}, args...)...)
		}
	}
	sourceOver, documentOver := overLimit(maxSource)+"; --max-source-bytes raises it", "; --max-document-bytes raises it"
	tower := "openapi: 3.0.0\nx0: &x0 [a, a, a, a]\n"
	for i := range 40 {
		tower += fmt.Sprintf("x%d: &x%[1]d [*x%d, *x%[2]d, *x%[2]d]\n", i+1, i)
	}
	const terabyte, deep = 1 << 40, 10_000
	for _, c := range []struct {
		name string
		source
		// want is empty if it compiles. raises is set if higher limits let it.
		want   string
		raises bool
	}{
		{"a guardfile just over", guardfileOf(padded(smallGuardfile, maxSource+1)), sourceOver, true},
		{"a guardfile far over", source{name: "t.mcp.kdl", holeTo: terabyte}, sourceOver, false},
		{"a guardfile at the limit", guardfileOf(padded(smallGuardfile, maxSource)), "", false},
		{"a manifest far over", source{name: "vurb.yaml", holeTo: terabyte}, sourceOver, false},
		{"a manifest just over", manifestOf(padded(smallManifest, maxSource+1)), sourceOver, true},
		{"a manifest at the limit", manifestOf(padded(smallManifest, maxSource)), "", false},
		{"a document just over", documented("api.json", documentOf(maxDocument+1)), documentOver, true},
		{"a packed document just over", documented("api.json.gz", packed(documentOf(maxDocument+1))), documentOver, true},
		{"a document far over", source{"t.mcp.kdl", fmt.Sprintf(specGuardfile, "api.json"), "api.json", nil, terabyte}, documentOver, false},
		{"a packed document far over", documented("api.json.gz", []byte(strings.Repeat(string(packedFiller()), maxDocument/2000))), documentOver, false},
		{"a tower of aliases", documented("api.yaml", []byte(tower)), documentOver, false},
		{"a document at the limit", documented("api.json", documentOf(maxDocument)), "", false},
		{"blocks just too deep", blocksTo(129), "128", true},
		{"blocks far too deep", blocksTo(deep), "128", false},
		{"blocks at the limit", blocksTo(128), "", false},
		{"a manifest just too deep", manifestOf(smallManifest + "x: " + brackets(130)), "128", false},
		{"a manifest far too deep", manifestOf(smallManifest + "x: " + brackets(2*deep)), "deep", false},
		{"a document just too deep", documented("api.json", []byte(documentStart+brackets(130)+"}")), "128", true},
		{"a document far too deep", documented("api.yaml", []byte("x: "+brackets(2*deep))), "deep", false},
		{"a document at the deepest", documented("api.json", []byte(documentStart+brackets(127)+"}")), "", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := c.write(t)
			check := func(want string, command func(context.Context) *exec.Cmd) {
				t.Helper()
				if got := outcomeOf(t, command); !strings.Contains(got, want) || want == "" && got != "" || len(got) > 2000 {
					t.Errorf("%s printed %d bytes: %.600s\nwant %q", command(t.Context()), len(got), got, want)
				}
			}
			args := append([]string{path}, flags...)
			check(c.want, beaver(append([]string{"lint"}, args...)...))
			check(c.want, push(args...))
			if c.want != "" {
				check(c.want, beaver(append([]string{"serve", "--http", freeAddr(t)}, args...)...))
			}
			if c.raises {
				raised := []string{"--max-source-bytes", strconv.Itoa(2 * maxSource), "--max-document-bytes", strconv.Itoa(2 * maxDocument), "--max-nesting", "200"}
				check("", beaver(append([]string{"lint", path}, raised...)...))
				if c.documentName != "" { // The control plane has limits of its own.
					check(c.want, push(append(raised, path)...))
				}
			}
		})
	}
	neverOver(t, f.control.Pid(), sized(200, 1000))
}
