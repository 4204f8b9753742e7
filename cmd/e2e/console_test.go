//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

var demoTour = regexp.MustCompile(`(?s)\n  (\S+\.mcp\.kdl)\n.*\n  (http://\S+sign-in\S+)\n`)

// BEAVER_SCREENSHOTS names a folder in which to keep the pictures.
func TestConsoleInChromium(t *testing.T) {
	t.Parallel()
	host, hostErr := appHost()
	chromium, err := component.Chromium()
	if err = errors.Join(hostErr, err); err != nil {
		t.Fatal(err)
	}
	addr := freeAddr(t)
	demo := start(t, "the demo", component.Beaver.Command(t.Context(), "demo", "--http", addr), component.Answers("http://"+addr+"/readyz"))
	eventually(t, func() error { return expect(demoTour.MatchString(demo.Log()), "the tour") })
	tour := demoTour.FindStringSubmatch(demo.Log())
	guardfile, link := tour[1], tour[2]
	statusOf := func(tool, arguments string) int {
		response, err := http.Post("http://"+addr+"/api/"+tool, "application/json", strings.NewReader(arguments))
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}
	const payroll, doomed = `{"project":"payroll"}`, `{"project":"dam","number":"5"}`

	source, err := os.ReadFile(guardfile)
	if err == nil {
		err = os.WriteFile(guardfile, bytes.Replace(source, []byte(`matches "dam"`), []byte(`matches "payroll" "dam"`), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, func() error { return expect(statusOf("list_issue", payroll) == http.StatusOK, "the edit") })
	if status := statusOf("delete_issue", doomed); status != http.StatusPreconditionRequired {
		t.Fatalf("the call gave %d, and was not held", status)
	}

	pictures := cmp.Or(os.Getenv("BEAVER_SCREENSHOTS"), t.TempDir())
	run(t, component.Node.Command(t.Context(), filepath.Join(host, "console.js"), chromium, link, pictures, "http://"+addr+"/api/delete_issue", doomed))
	if status := statusOf("get_issue", doomed); status != http.StatusBadGateway {
		t.Errorf("the issue that the approved call deleted gives %d", status)
	}
	if status := statusOf("list_issue", payroll); status != http.StatusForbidden {
		t.Errorf("after the rollback, payroll gives %d", status)
	}
}

func expect(arrived bool, what string) error {
	if !arrived {
		return fmt.Errorf("%s has not arrived", what)
	}
	return nil
}
