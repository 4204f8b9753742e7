// Package console is the control plane's web interface. Its pages are rendered
// here, hold no script, and know only what the admin API tells the signed-in token.
package console

import (
	"embed"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Root is the path under which the console is served.
const Root = "/console/"

const (
	maxFormBytes  = 16 << 10
	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed static templates
var files embed.FS

// Console is an http.Handler.
type Console struct {
	// admin acts for the principal in a call's context.
	admin    beaverv1.AdminServiceClient
	gate     *access.Gate
	sessions *sessions
	routes   http.Handler
}

// New returns a console with nobody signed in.
func New(admin beaverv1.AdminServiceClient, gate *access.Gate) *Console {
	c := &Console{admin: admin, gate: gate, sessions: newSessions()}
	mux := http.NewServeMux()
	mux.Handle("GET /console/static/{file}", http.StripPrefix(Root, http.FileServerFS(files)))
	mux.HandleFunc("GET /console/sign-in", c.showSignIn)
	mux.HandleFunc("POST /console/sign-in", c.signIn)
	for pattern, handle := range map[string]handler{
		"POST /console/sign-out":                            c.signOut,
		"GET /console/{$}":                                  c.overview,
		"GET /console/servers/{name}":                       c.server,
		"GET /console/servers/{name}/revisions/{revision}":  c.revision,
		"POST /console/servers/{name}/revisions/{revision}": c.rollBack,
		"POST /console/servers/{name}/rollout/{verdict}":    c.endRollout,
		"GET /console/workers":                              c.workers,
		"GET /console/audit":                                c.audit,
		"GET /console/approvals":                            c.approvals,
		"POST /console/approvals":                           c.decide,
		Root:                                                notFound,
	} {
		mux.Handle(pattern, c.signedIn(handle))
	}
	c.routes = http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxFormBytes))
	return c
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	c.routes.ServeHTTP(w, r)
}
