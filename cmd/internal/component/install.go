// Package component finds or installs the real programs that the benchmark and
// the end-to-end tests run, and starts them on loopback.
//
// It works inside a checkout of Beaver, and installs into its .tools folder.
package component

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// A Program returns the path of an executable, installing it first if need be.
// It looks only once, however often it is called.
type Program func() (string, error)

// The programs in use. PATH comes first, so these also work without micromamba.
var (
	Curl    = Conda("curl", "curl")
	Gitea   = Conda("gitea", "gitea")
	Grpcurl = Conda("grpcurl", "grpcurl")
	Nginx   = Conda("nginx", "nginx")
	Node    = Conda("node", "nodejs")
	Npm     = Conda("npm", "nodejs")
	Taskset = Conda("taskset", "util-linux")

	Beaver    = Go(".", "./cmd/mcp-beaver", "mcp-beaver")
	Beaverctl = Go(".", "./cmd/beaverctl", "beaverctl")
)

// Command prepares the program to run. Its own folder leads PATH, because an
// installed program needs its neighbours: npm runs node, and Gitea runs git.
func (p Program) Command(ctx context.Context, args ...string) *exec.Cmd {
	path, err := p()
	cmd := exec.CommandContext(ctx, path, args...)
	if err != nil {
		cmd.Err = err
	}
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return cmd
}

// Conda is the program of that name on PATH, or else the one in a conda-forge package.
func Conda(name, pkg string) Program {
	return sync.OnceValues(func() (string, error) {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
		dir, err := condaInstall(pkg)
		if err != nil {
			return "", fmt.Errorf("%s is not on PATH, and installing it from conda-forge failed: %w", name, err)
		}
		return filepath.Join(dir, "bin", name), nil
	})
}

func condaInstall(pkg string) (dir string, err error) {
	return installOnce(filepath.Join("conda", strings.ReplaceAll(pkg, "=", "-")), func(dir string) *exec.Cmd {
		return exec.Command("micromamba", "create", "--quiet", "--yes", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", pkg)
	})
}

// NpmPackage is the executable at path inside one version of an npm package.
func NpmPackage(pkg, version, path string) Program {
	return sync.OnceValues(func() (string, error) {
		spec := pkg + "@" + version
		dir, err := installOnce(filepath.Join("npm", spec), func(dir string) *exec.Cmd {
			return Npm.Command(context.Background(), "install", "--ignore-scripts", "--prefix", dir, spec)
		})
		return filepath.Join(dir, "node_modules", pkg, path), err
	})
}

// Go is a command of this checkout, built afresh as name. The module's folder
// is relative to the checkout, and pkg is relative to the module.
func Go(module, pkg, name string) Program {
	return sync.OnceValues(func() (string, error) {
		root, err := Root()
		if err != nil {
			return "", err
		}
		path := filepath.Join(root, ".tools", "bin", name)
		_, err = Output(exec.Command("go", "build", "-C", filepath.Join(root, module), "-o", path, pkg))
		return path, err
	})
}

// Root returns the top folder of the checkout.
var Root = sync.OnceValues(func() (string, error) {
	dir, err := Output(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/mcp-beaver/mcp-beaver"))
	if err != nil {
		return "", fmt.Errorf("run this inside a checkout of Beaver: %w", err)
	}
	return dir, nil
})

// Output runs cmd and returns what it printed, trimmed. An error quotes its stderr.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Parallel tests may ask for two programs of one package at once.
var installing sync.Mutex

// installOnce fills the named folder of .tools, unless an earlier run did.
// A conda prefix cannot be renamed into place, so a marker file tells a whole
// installation from an interrupted one.
func installOnce(name string, install func(dir string) *exec.Cmd) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, ".tools", name)
	marker := filepath.Join(dir, ".installed")
	cmd := install(dir) // Before the lock, as it may install the installer.
	installing.Lock()
	defer installing.Unlock()
	if _, err := os.Stat(marker); !errors.Is(err, os.ErrNotExist) {
		return dir, err
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if _, err := Output(cmd); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}
