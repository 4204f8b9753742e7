package component

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
)

// The log holds warnings, and a line "access METHOD URI" for every request.
const giteaConfig = `
RUN_USER = %s
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true

[server]
HTTP_ADDR = %s
HTTP_PORT = %s
DISABLE_SSH = true
OFFLINE_MODE = true

[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000

[security]
INSTALL_LOCK = true

[indexer]
ISSUE_INDEXER_TYPE = db

[cron.update_checker]
ENABLED = false

[log]
LEVEL = Warn
logger.access.MODE = access
ACCESS_LOG_TEMPLATE = access {{.Ctx.Req.Method}} {{.Ctx.Req.RequestURI}}

[log.access]
MODE = console
LEVEL = Info
`

// A GiteaServer is a running Gitea with one user, its administrator.
type GiteaServer struct {
	*Process
	API   string // the base URL of its REST API
	Token string // the administrator's access token
}

// StartGitea runs a new Gitea on addr, with its data in dir.
func StartGitea(ctx context.Context, dir, addr string) (*GiteaServer, error) {
	me, err := user.Current()
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "app.ini")
	if err := os.WriteFile(config, fmt.Appendf(nil, giteaConfig, me.Username, host, port), 0o600); err != nil {
		return nil, err
	}
	gitea := func(args ...string) *exec.Cmd {
		return Gitea.Command(ctx, append([]string{"--work-path", dir, "--config", config}, args...)...)
	}

	api := "http://" + addr + "/api/v1"
	process, err := Start(ctx, gitea("web"), filepath.Join(dir, "gitea.log"), Answers(api+"/version"))
	if err != nil {
		return nil, err
	}
	token, err := createAdministrator(gitea)
	if err != nil {
		process.Stop()
		return nil, err
	}
	return &GiteaServer{Process: process, API: api, Token: token}, nil
}

func createAdministrator(gitea func(args ...string) *exec.Cmd) (token string, err error) {
	out, err := Output(gitea("admin", "user", "create", "--admin", "--access-token", "--must-change-password=false",
		"--username", "operator", "--email", "operator@example.com", "--password", rand.Text()))
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(out, "Access token was successfully created... ")
	if !found {
		return "", fmt.Errorf("gitea printed no access token:\n%s", out)
	}
	token, _, _ = strings.Cut(rest, "\n")
	return token, nil
}

// Requests returns "METHOD URI" for each request that Gitea has logged, oldest first.
func (g *GiteaServer) Requests() []string {
	var requests []string
	for line := range strings.Lines(g.Log()) {
		if request, ok := strings.CutPrefix(line, "access "); ok {
			requests = append(requests, strings.TrimSpace(request))
		}
	}
	return requests
}
