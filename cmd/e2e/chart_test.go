//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const (
	chart = checkout + "/deploy/chart"

	// It is saved as some editors do, and has what a template or a shell would expand.
	shelfGuardfile = "\uFEFF// {{ .Values }} $(HOME) \u2028\r\n" + `app "shelf" uri="ui://shelf/view.html" file="ui/shelf.html" { tool "get_book" }` + "\r\n" +
		`wrap shelf { base-url { value env "SHELF_URL" }; auth bearer { value env "SHELF_KEY" }; can get book { path "/books/{id}" } }` + "\r\n"
	shelfWidget   = "<!doctype html>\n---\n<p>{{ Bücher }}</p>\n"
	shelfDocument = `{"openapi": "3.0.3", "info": {"title": "Shelf", "version": "1"}, "paths": {"/books/{id}": {"get": {"operationId": "getBook",
		"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}], "responses": {"200": {"description": "A book"}}}}}}`
)

func TestChart(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the image's binary runs only on Linux")
	}
	t.Parallel()
	image := unpackImage(t)
	kubernetes, err := component.StartKubernetes(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(kubernetes.Stop)
	c := cluster{kubernetes, image}
	shelf := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(fmt.Sprint(r.URL.Path, " ", r.Header.Get("Authorization") != ""))
	}))
	t.Cleanup(shelf.Close)

	t.Run("image", image.check)
	for name, test := range map[string]func(*testing.T, string){
		"widget": c.withAWidget, "document": c.withADocument, "upstream": c.withAnUpstream, "fleet": c.asAFleet,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, shelf.URL) })
	}
}

// release installs or upgrades, with a values file and --set-file NAME=CONTENT pairs.
func (c cluster) release(t *testing.T, name, values string, files ...string) {
	t.Helper()
	dir := t.TempDir()
	flags := []string{"--set", "fullnameOverride=" + name, "--set", "image.tag=1234567", "-f", placeFile(t, filepath.Join(dir, "values.yaml"), []byte(values))}
	for i, file := range files {
		value, content, _ := strings.Cut(file, "=")
		flags = append(flags, "--set-file", value+"="+placeFile(t, filepath.Join(dir, fmt.Sprint(i)), []byte(content)))
	}
	run(t, c.Helm(t.Context(), append([]string{"upgrade", "--install", name, chart, "--namespace", "default"}, flags...)...))
}

func shelfEnv(url string) string { return "\nextraEnv: [{name: SHELF_URL, value: '" + url + "'}]\n" }

func (p pod) connect(t *testing.T) session {
	return goModern.connect(t, target{URL: "http://" + p.addrs["mcp"] + "/mcp"})
}

func (c cluster) withAWidget(t *testing.T, url string) {
	// The release's own Secret stands for one of the operator's.
	values := shelfEnv(url) + "replicaCount: 2\nmetrics: {enabled: true}\nsecret: {SHELF_KEY: {secretName: widget-keys, key: seal.key}}\nwidgets: [{path: ui/shelf.html}]"
	c.release(t, "widget", values, "spec="+shelfGuardfile, "widgets[0].content=an earlier widget")
	keys := c.secret(t, "widget-keys")
	c.release(t, "widget", values, "spec="+shelfGuardfile, "widgets[0].content="+shelfWidget)
	if !maps.EqualFunc(keys, c.secret(t, "widget-keys"), bytes.Equal) {
		t.Error("the upgrade changed the seal key")
	}
	deployment := c.workload(t, "deployments", "widget")
	if image := deployment.Spec.Template.Spec.Containers[0].Image; deployment.Metadata.Generation != 2 || deployment.Spec.Replicas != 2 || !strings.HasSuffix(image, ":1234567") {
		t.Errorf("after a changed widget, the deployment is %+v", deployment)
	}

	first, second := c.runPod(t, deployment, t.TempDir(), nil), c.runPod(t, deployment, t.TempDir(), nil)
	if mounted := string(contentOf(t, first.root, "spec/widget.mcp.kdl")); mounted != shelfGuardfile {
		t.Errorf("the guardfile became %q", mounted)
	}
	// With this transport, the session works only if the replicas relay.
	s := goLegacy.connect(t, target{URL: "http://" + balance(t, first.addrs["mcp"], second.addrs["mcp"]) + "/sse", SSE: true})
	wantWords(t, call[string](t, s, "get_book", args{"id": "7"}), "/books/7 true")
	widget, err := s.(*mcp.ClientSession).ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "ui://shelf/view.html"})
	if err != nil || widget.Contents[0].Text != shelfWidget {
		t.Errorf("the widget is %v, %v", widget, err)
	}
	call[string](t, second.connect(t), "get_book", args{"id": "7"})
	metrics, _ := kubeletGet("http://" + second.addrs["metrics"] + "/metrics")
	wantWords(t, metrics, `gen_ai_tool_name="get_book"`, `service_name="widget"`, `service_version="`+stampedVersion)
}

func (c cluster) withADocument(t *testing.T, url string) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, shelfDocument)
	_ = packer.Close()
	const guardfile = `wrap shelf { spec shelf.json.gz; base-url { value env "SHELF_URL" }; auth none; can get book }`
	for range 2 {
		c.release(t, "document", shelfEnv(url)+"apiDocumentName: shelf.json.gz\nservice: {nodePort: 30080}", "spec="+guardfile, "apiDocument="+packed.String())
	}
	deployment := c.workload(t, "deployments", "document")
	if deployment.Metadata.Generation != 1 {
		t.Error("an upgrade that changed nothing restarted the pods")
	}
	wantWords(t, call[string](t, c.runPod(t, deployment, t.TempDir(), nil).connect(t), "get_book", args{"id": "8"}), "/books/8")
}

func (c cluster) withAnUpstream(t *testing.T, url string) {
	file := placeFile(t, filepath.Join(t.TempDir(), "shelf.mcp.kdl"), fmt.Appendf(nil, `wrap shelf { base-url %q; auth none; can get book { path "/books/{id}" } }`, url))
	c.release(t, "front", "runtime: {mode: upstream}\nextraEnv: [{name: K, value: expanded}]\nextraArgs: [--pin, 'get_book.id=$(K)$$']\n"+
		"upstream: {url: 'http://"+serve(t, file)+"/mcp', tools: [get_book], headers: ['X-Key=Token {env:K}']}")
	s := c.runPod(t, c.workload(t, "deployments", "front"), t.TempDir(), nil).connect(t)
	wantWords(t, call[string](t, s, "get_book", nil), "/books/$(K)$$")
}

func (c cluster) asAFleet(t *testing.T, url string) {
	const service = "herd-control.default.svc"
	values := "runtime: {mode: fleet}" + shelfEnv(url)
	c.release(t, "herd", values)
	keys, volume := c.secret(t, "herd-keys"), t.TempDir()
	control := c.runPod(t, c.workload(t, "statefulsets", "herd-control"), volume, nil)
	// As under `kubectl exec`, it is told nothing but what the pod's environment says.
	beaverctl := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), filepath.Join(c.image.root, "usr/local/bin/beaverctl"), args...)
		cmd.Env = []string{"XDG_STATE_HOME=" + volume + "/var/lib", "BEAVER_CA_FILE=" + volume + "/keys/ca.crt", "BEAVER_CONTROL=" + control.addrs["grpc"]}
		cmd.Stdin = strings.NewReader("a key from the vault")
		return run(t, cmd)
	}
	beaverctl("vault", "put", "SHELF_KEY")
	beaverctl("push", placeFile(t, filepath.Join(t.TempDir(), "shelf.mcp.kdl"),
		[]byte(`wrap shelf { base-url { value env "SHELF_URL" }; auth bearer { value vault "SHELF_KEY" }; can get book { path "/books/{id}" } }`)))
	shelf := pushedServer{"shelf", beaverctl("token", "create", "e2e", "--subject", "server:shelf")}
	control.Stop()

	values += `commonLabels: {team: dam}
fleet: {publicURL: "https://mcp.example.com", control: {tlsNames: [control.example.com]}, networkPolicy: {callers: [podSelector: {}], admins: [podSelector: {}]}}`
	c.release(t, "herd", values)
	for _, kind := range [][2]string{{"autoscaling/v2", "horizontalpodautoscalers"}, {"policy/v1", "poddisruptionbudgets"}, {"networking.k8s.io/v1", "networkpolicies"}} {
		object[struct{}](t, c, "apis/"+kind[0], kind[1], "herd")
	}
	run(t, c.Helm(t.Context(), "uninstall", "herd", "--namespace", "default"))
	c.release(t, "herd", values)
	kept := c.secret(t, "herd-keys")
	for _, name := range []string{"admin.token", "worker.token", "vault.key", "ca.crt"} {
		if !bytes.Equal(keys[name], kept[name]) {
			t.Errorf("%s did not survive an upgrade and a reinstallation", name)
		}
	}
	block, _ := pem.Decode(kept["tls.crt"])
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil || certificate.VerifyHostname(service) != nil || certificate.VerifyHostname("control.example.com") != nil {
		t.Errorf("the certificate lacks a name: %v", err)
	}

	controls, workers := c.workload(t, "statefulsets", "herd-control"), c.workload(t, "deployments", "herd")
	c.wantSelected(t, "herd-control", controls, workers)
	c.wantSelected(t, "herd", workers, controls)
	control = c.runPod(t, controls, volume, nil)
	worker := c.runPod(t, workers, t.TempDir(), map[string]string{service + ":4748": control.addrs["grpc"]})
	wantWords(t, call[string](t, goModern.connect(t, shelf.at(worker.addrs["mcp"])), "get_book", args{"id": "9"}), "/books/9 true")
	if mounted, _ := filepath.Glob(worker.root + "/keys/*"); len(mounted) != 2 {
		t.Errorf("a worker needs only its token and the authority's certificate, and has %v", mounted)
	}
}

func (c cluster) wantSelected(t *testing.T, service string, wanted, other workload) {
	selector := object[struct {
		Spec struct{ Selector map[string]string }
	}](t, c, "api/v1", "services", service).Spec.Selector
	selects := func(w workload) bool {
		labels := maps.Clone(w.Spec.Template.Metadata.Labels)
		maps.Copy(labels, selector)
		return maps.Equal(labels, w.Spec.Template.Metadata.Labels)
	}
	if !selects(wanted) || selects(other) {
		t.Errorf("service %s selects the wrong pods, with %v", service, selector)
	}
}
