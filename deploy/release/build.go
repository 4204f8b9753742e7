package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

const (
	repository = "github.com/mcp-beaver/mcp-beaver"
	summary    = "Serve exactly what a policy allows as MCP tools"
)

// release says what to build, and where to put it.
type release struct {
	version, out string
	platforms    []platform
	quick        bool
}

type platform struct{ OS, Arch string }

func parsePlatforms(names []string) (platforms []platform, _ error) {
	for _, name := range names {
		system, arch, _ := strings.Cut(name, "/")
		if system != "linux" && system != "darwin" || arch != "amd64" && arch != "arm64" {
			return nil, fmt.Errorf("the platform %q must be linux or darwin, a slash, and amd64 or arm64", name)
		}
		platforms = append(platforms, platform{system, arch})
	}
	if platforms == nil {
		return nil, errors.New("--platforms names none")
	}
	return platforms, nil
}

// build compiles the two commands, and returns them as files of the folder.
func (r *release) build(p platform, folder string) ([]file, error) {
	dir, err := os.MkdirTemp("", "beaver-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is temporary.

	cmd := exec.Command("go", "build", "-o", dir, "-buildvcs=false", "-ldflags=-s -w -X "+repository+"/cmd/internal/cli.Version="+r.version)
	cmd.Env = append(os.Environ(), "GOOS="+p.OS, "GOARCH="+p.Arch)
	if !r.quick {
		cmd.Args, cmd.Env = append(cmd.Args, "-trimpath"), append(cmd.Env, "CGO_ENABLED=0")
	}
	cmd.Args, cmd.Stderr = append(cmd.Args, "./cmd/mcp-beaver", "./cmd/beaverctl"), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", p.OS, p.Arch, err)
	}
	return readFiles(folder, 0o755, filepath.Join(dir, "mcp-beaver"), filepath.Join(dir, "beaverctl"))
}

func readFiles(folder string, mode int64, paths ...string) (files []file, _ error) {
	for _, source := range paths {
		content, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: path.Join(folder, filepath.Base(source)), mode: mode, content: content})
	}
	return files, nil
}

// write puts one product in the output folder, and prints its path.
func (r *release) write(name string, content []byte) error {
	target := filepath.Join(r.out, name)
	if err := os.WriteFile(target, content, 0o644); err != nil {
		return err
	}
	fmt.Println(target)
	return nil
}
