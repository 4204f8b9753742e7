//go:build e2e

package e2e

import (
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const (
	checkout       = "../.."
	stampedVersion = "1.2.3-test"
)

// makeProduct runs `make image` or `make release` for this machine, and returns the folder that it filled.
// Outside a soak it shares the cache of the other tests' builds, which saves compiling everything again.
func makeProduct(t *testing.T, target string) string {
	t.Helper()
	if _, err := component.Beaver(); err != nil {
		t.Fatal(err)
	}
	out := t.TempDir()
	flags := fmt.Sprintf("%sFLAGS=--out '%s' --platforms %s/%s --quick=%t", strings.ToUpper(target), out, runtime.GOOS, runtime.GOARCH, !soaking)
	run(t, exec.CommandContext(t.Context(), "make", "-C", checkout, target, "VERSION="+stampedVersion, flags))
	return out
}

func untar(t *testing.T, archive string) string {
	t.Helper()
	dir := t.TempDir()
	run(t, exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", dir))
	return dir
}

func bodyOf(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%.3000s", word, text)
		}
	}
}

// tryDemo runs the demo far from the checkout, with an empty environment.
func tryDemo(t *testing.T, bin string) {
	addr, home := freeAddr(t), t.TempDir()
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "mcp-beaver"), "demo", "--http", addr)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home}
	start(t, "the demo", cmd, component.Answers("http://"+addr+"/readyz"))
	s := goModern.connect(t, target{URL: "http://" + addr + "/mcp"})
	if issues := call[[]struct{ Title string }](t, s, "list_issue", args{"project": "dam"}); len(issues) == 0 {
		t.Error("the demo has no issues")
	}
	wantWords(t, run(t, exec.CommandContext(t.Context(), filepath.Join(bin, "beaverctl"), "--help")), "push")
}

func TestTheDemoRunsFromAReleaseArchiveAlsoInASoak(t *testing.T) {
	t.Parallel()
	dist, name := makeProduct(t, "release"), fmt.Sprintf("mcp-beaver_%s_%s_%s", stampedVersion, runtime.GOOS, runtime.GOARCH)
	sum := fmt.Sprintf("%x", sha256.Sum256(contentOf(t, dist, name+".tar.gz")))
	wantWords(t, string(contentOf(t, dist, "SHA256SUMS")), sum+"  "+name+".tar.gz\n")
	wantWords(t, string(contentOf(t, dist, "mcp-beaver.rb")), `sha256 "`+sum+`"`, "/v"+stampedVersion+"/"+name+".tar.gz")

	bin := filepath.Join(untar(t, filepath.Join(dist, name+".tar.gz")), name)
	if version := run(t, exec.CommandContext(t.Context(), filepath.Join(bin, "mcp-beaver"), "version")); version != stampedVersion {
		t.Errorf("the version is %q", version)
	}
	if soaking && runtime.GOOS == "linux" {
		binary, err := elf.Open(filepath.Join(bin, "mcp-beaver"))
		if err != nil || slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			t.Errorf("the binary is not static: %v", err)
		}
	}
	tryDemo(t, bin)
}

// The clone has only what is committed.
func TestTheDemoRunsFromACloneAfterGoInstall(t *testing.T) {
	t.Parallel()
	if _, err := component.Beaver(); err != nil { // So that the libraries are compiled only once.
		t.Fatal(err)
	}
	root, _ := filepath.Abs(checkout)
	clone, bin := t.TempDir(), t.TempDir()
	run(t, exec.CommandContext(t.Context(), "git", "clone", "--quiet", "--depth", "1", "file://"+root, clone))
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/...")
	// In another folder our own packages compile again, which is quicker unoptimised.
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin, "GOFLAGS=-ldflags=-w '-gcflags=github.com/mcp-beaver/...=-N -l -dwarf=false'")
	run(t, install)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	tryDemo(t, bin)
}

type unpackedImage struct {
	root   string
	config v1.ImageConfig
}

// unpackImage follows the archive's index to its one layer, and checks every digest on the way.
func unpackImage(t *testing.T) unpackedImage {
	layout := untar(t, filepath.Join(makeProduct(t, "image"), "mcp-beaver_"+stampedVersion+".oci.tar"))
	pathOf := func(d v1.Descriptor) string { return filepath.Join(layout, "blobs", "sha256", d.Digest.Encoded()) }
	blob := func(d v1.Descriptor) []byte {
		content := contentOf(t, pathOf(d))
		if fmt.Sprintf("%x", sha256.Sum256(content)) != d.Digest.Encoded() || int64(len(content)) != d.Size {
			t.Fatalf("the %s does not match its descriptor", d.MediaType)
		}
		return content
	}
	platforms := decoded[v1.Index](t, blob(decoded[v1.Index](t, contentOf(t, layout, "index.json")).Manifests[0]))
	manifest := decoded[v1.Manifest](t, blob(platforms.Manifests[0]))
	blob(manifest.Layers[0])
	return unpackedImage{untar(t, pathOf(manifest.Layers[0])), decoded[v1.Image](t, blob(manifest.Config)).Config}
}

func (image unpackedImage) check(t *testing.T) {
	if !x509.NewCertPool().AppendCertsFromPEM(contentOf(t, image.root, "etc/ssl/certs/ca-certificates.crt")) {
		t.Error("the image has no certificate authority")
	}
	if image.config.User != "65532:65532" {
		t.Errorf("the image runs as %q", image.config.User)
	}
	entrypoint, _ := json.Marshal(image.config.Entrypoint)
	command, _ := json.Marshal(image.config.Cmd)
	wantWords(t, string(contentOf(t, checkout, "Dockerfile")), "\nUSER "+image.config.User+"\n",
		"\nENV "+strings.Join(image.config.Env, " ")+"\n", "\nENTRYPOINT "+string(entrypoint)+"\n", "\nCMD "+string(command)+"\n")
}
