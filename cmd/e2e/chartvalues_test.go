//go:build e2e

package e2e

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func helmOffline(t *testing.T, command, values string, flags ...string) *exec.Cmd {
	file := placeFile(t, filepath.Join(t.TempDir(), "values.yaml"), []byte(values))
	return component.Helm.Command(t.Context(), append([]string{command, chart, "-f", file}, flags...)...)
}

func TestChartPassesLintInEveryMode(t *testing.T) {
	t.Parallel()
	for _, values := range []string{"{}", "spec: x", "{runtime: {mode: upstream}, spec: x}", "runtime: {mode: fleet}"} {
		run(t, helmOffline(t, "lint", values, "--strict"))
	}
}

func TestChartRendersSecretsAndPassesValuesOn(t *testing.T) {
	t.Parallel()
	const values = `{spec: x, image: {tag: 1234567}, secret: {A: /prod/a, B: {secretName: mine, key: b}}, keys: {existingSecret: own},
  extraContainers: [{name: sidecar}], imagePullSecrets: [{name: puller}], nodeSelector: {disk: fast}, tolerations: [{key: spot}],
  podAnnotations: {on-pod: "1"}, commonAnnotations: {on-all: "1"}, podSecurityContext: {runAsUser: 7}, http: {port: 9000}}`
	rendered := run(t, helmOffline(t, "template", values, "--name-template", "r"))
	wantWords(t, rendered, "kind: ExternalSecret", "key: /prod/a", "name: aws-parameter-store", `{name: "r-mcp-beaver-secret", key: "A"}`, `{name: "mine", key: "b"}`,
		`secretName: "own"`, "mcp-beaver:1234567", "name: sidecar", "name: puller", "disk: fast", "key: spot", "on-pod", "on-all", "runAsUser: 7", `":9000"`, "/spec/r.mcp.kdl")
	if strings.Contains(rendered, "kind: Secret") {
		t.Error("keys were generated beside the operator's own")
	}
	if rendered := run(t, helmOffline(t, "template", values, "--set", "runtime.injectSecrets=false")); strings.Contains(rendered, "secretKeyRef") {
		t.Errorf("secrets were injected:\n%s", rendered)
	}
}

func TestChartRefusesValuesThatCannotWork(t *testing.T) {
	t.Parallel()
	for values, reason := range map[string]string{
		`{}`:                                "spec is required",
		`{spec: x, runtime: {mode: other}}`: "mode",
		`{spec: x, replicas: 2}`:            "replicas",
		`{spec: x, runtime: {mode: fleet}}`: "a fleet takes no spec",
		`{runtime: {mode: upstream}, upstream: {url: u}}`:                               "upstream.tools",
		`{spec: x, runtime: {mode: upstream}, upstream: {tools: [t]}}`:                  "upstream.tools is only for",
		`{spec: x, apiDocument: d}`:                                                     "needs apiDocumentName",
		`{spec: x, widgets: [{path: w}]}`:                                               "content",
		`{spec: x, widgets: [{path: a/../../w, content: c}]}`:                           "have no ..",
		`{spec: x, widgets: [{path: /w, content: c}]}`:                                  "be relative",
		`{spec: x, specName: s, widgets: [{path: s.mcp.kdl, content: c}]}`:              "two files",
		`{spec: x, widgets: [{path: w, content: ` + strings.Repeat("c", 675000) + `}]}`: "900001 bytes",
	} {
		if out, err := helmOffline(t, "template", values).CombinedOutput(); err == nil || !bytes.Contains(out, []byte(reason)) {
			t.Errorf("%.80s gave %v, want %q:\n%.500s", values, err, reason, out)
		}
	}
}
