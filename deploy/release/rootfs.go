package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const user = 65532

// runConfig is how a container starts. The Dockerfile must say the same.
var runConfig = v1.ImageConfig{
	User: fmt.Sprintf("%d:%d", user, user),
	// XDG_STATE_HOME makes /var/lib/beaver the default data directory.
	Env:          []string{"PATH=/usr/local/bin", "HOME=/var/lib/beaver", "XDG_STATE_HOME=/var/lib"},
	ExposedPorts: map[string]struct{}{"8080/tcp": {}},
	Entrypoint:   []string{"/usr/local/bin/mcp-beaver"},
	Cmd:          []string{"serve", "/spec/server.mcp.kdl", "--http", ":8080"},
}

// rootFS is all that the image holds. Each folder comes before its files.
func (r *release) rootFS(p platform) ([]file, error) {
	if p.OS != "linux" {
		return nil, fmt.Errorf("an image is for linux, not %s", p.OS)
	}
	binaries, err := r.build(p, "usr/local/bin")
	if err != nil {
		return nil, err
	}
	license, err := readFiles("usr/local", 0o644, "LICENSE")
	if err != nil {
		return nil, err
	}
	var files []file
	for _, folder := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/", "usr/", "usr/local/", "usr/local/bin/", "var/", "var/lib/"} {
		files = append(files, file{name: folder, mode: 0o755})
	}
	files = append(files,
		file{name: "tmp/", mode: 0o1777},
		file{name: "var/lib/beaver/", mode: 0o700, owner: user},
		file{name: "etc/passwd", mode: 0o644, content: fmt.Appendf(nil, "beaver:x:%d:%d::/var/lib/beaver:/sbin/nologin\n", user, user)},
		file{name: "etc/group", mode: 0o644, content: fmt.Appendf(nil, "beaver:x:%d:\n", user)},
		file{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: authorities()},
	)
	return append(append(files, license...), binaries...), nil
}

// authorities are Mozilla's, at the version that go.mod names. The build
// machine's own store may hold private ones.
func authorities() (certificates []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say "distrusted after this date".
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}

// writeRootFS leaves owners to the Dockerfile, so it needs no privilege.
func (r *release) writeRootFS() error {
	if len(r.platforms) > 1 {
		return errors.New("a folder holds one platform's files")
	}
	files, err := r.rootFS(r.platforms[0])
	if err != nil {
		return err
	}
	for _, f := range files {
		target, mode := filepath.Join(r.out, f.name), os.FileMode(f.mode).Perm()
		if f.mode&0o1000 != 0 {
			mode |= os.ModeSticky
		}
		if f.isFolder() {
			err = os.MkdirAll(target, mode)
		} else {
			err = os.WriteFile(target, f.content, mode)
		}
		if err := errors.Join(err, os.Chmod(target, mode)); err != nil {
			return err
		}
	}
	return nil
}
