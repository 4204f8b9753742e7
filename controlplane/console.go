package controlplane

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/console"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
)

// withConsole serves the console beside the HTTP API, and sends a browser there from the root.
func (p *Plane) withConsole(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.HasPrefix(path, console.Root):
			p.console.ServeHTTP(w, r)
		case path == "/" || path+"/" == console.Root:
			http.Redirect(w, r, console.Root, http.StatusSeeOther)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

// ConsoleLink returns a path that signs its first visitor in to the console as the admin.
func (p *Plane) ConsoleLink() (string, error) {
	content, err := os.ReadFile(filepath.Join(p.config.Dir, datadir.AdminToken))
	if err != nil {
		return "", err
	}
	return p.console.Link(token.FromFile(content)), nil
}
