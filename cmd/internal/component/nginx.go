package component

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// With no master there is a single process, which keeps our user and so can read
// our private folders. The user directive then changes nothing, but nginx run by
// root fails if its built-in group does not exist. Every path is named, because
// the built-in ones need root.
const nginxConfig = `
daemon off;
master_process off;
user root;
pid nginx.pid;
events { worker_connections 1024; }
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	%s
}
`

// StartNginx runs nginx in dir. The directives fill its http block, and listen on addr.
func StartNginx(ctx context.Context, dir, addr, directives string) (*Process, error) {
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, directives), 0o600); err != nil {
		return nil, err
	}
	cmd := Nginx.Command(ctx, "-p", dir, "-c", config, "-e", "stderr")
	return Start(ctx, cmd, filepath.Join(dir, "nginx.log"), Listens(addr))
}
