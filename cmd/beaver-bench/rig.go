package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const (
	// thingsToken is shaped like a real one, since Beaver searches every reply for it.
	thingsToken = "e41b7c09a3d85f26b0c4e9173a6d58f2c7b3901e"

	upstreamDirectives = `
	sendfile on;
	tcp_nopush on;
	open_file_cache max=64;
	keepalive_requests 1000000000;
	default_type application/json;
	ssl_certificate %[4]q;
	ssl_certificate_key %[4]q;
	server {
		listen %[1]s;
		listen %[2]s ssl;
		http2 on;
		root %[3]q;
		if ($http_authorization != "Bearer %[5]s") { return 401; }
		location /packed/ { add_header Content-Encoding gzip; }
	}`
)

// A rig is what all runs share: the upstream, and a core kept free for the server.
type rig struct {
	dir, core             string
	upstream, tlsUpstream string // URLs
	certificate           string // the file with tlsUpstream's certificate and key
}

// inRig runs a benchmark beside an upstream that serves the inputs.
func inRig(ctx context.Context, inputs []input, run func(*rig) error) error {
	dir, dirErr := os.MkdirTemp("", "beaver-bench")
	defer os.RemoveAll(dir) //nolint:errcheck // A leftover temporary folder spoils no result.
	plain, plainErr := component.FreeAddr()
	secure, secureErr := component.FreeAddr()
	core, err := reserveCore(ctx)
	if err := errors.Join(dirErr, plainErr, secureErr, err); err != nil {
		return err
	}
	r := &rig{dir: dir, core: core, upstream: "http://" + plain, tlsUpstream: "https://" + secure, certificate: filepath.Join(dir, "upstream.pem")}
	err = errors.Join(writeCertificate(r.certificate), os.Mkdir(filepath.Join(dir, "things"), 0o700), os.MkdirAll(filepath.Join(dir, "packed", "things"), 0o700))
	for _, in := range inputs {
		err = errors.Join(err, writePayload(dir, in))
	}
	if err != nil {
		return err
	}
	nginx, err := component.StartNginx(ctx, dir, plain, fmt.Sprintf(upstreamDirectives, plain, secure, dir, r.certificate, thingsToken))
	if err != nil {
		return err
	}
	defer nginx.Stop()
	return run(r)
}

func writePayload(dir string, in input) error {
	payload, packed := in.payload(), new(bytes.Buffer)
	packer := gzip.NewWriter(packed)
	_, err := packer.Write(payload)
	return errors.Join(err, packer.Close(), os.WriteFile(filepath.Join(dir, "things", in.thing()), payload, 0o600),
		os.WriteFile(filepath.Join(dir, "packed", "things", in.thing()), packed.Bytes(), 0o600))
}

func writeCertificate(path string) error {
	public, private, keyErr := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().AddDate(0, 0, 1)}
	certificate, signErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	return errors.Join(keyErr, signErr, err, os.WriteFile(path, text, 0o600))
}

// with starts servers, each in front of the one before, and gives the last to run.
// They are new, so that peak memory belongs to this input alone.
func (r *rig) with(ctx context.Context, servers []server, in input, run func(*target) error) error {
	var last *target
	upstream := r.upstream
	for i, s := range servers {
		t, err := r.start(ctx, s, in, upstream, i == len(servers)-1)
		if err != nil {
			return err
		}
		defer t.stop()
		last, upstream = t, "http://"+t.addr
	}
	err := run(last)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w\nthe server's log ends:\n%s", err, last.LogTail())
	}
	return err
}
