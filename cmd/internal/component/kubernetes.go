package component

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
)

// The programs of a Kubernetes API, and its client.
var (
	Etcd          = Conda("etcd", "etcd")
	Helm          = Conda("helm", "kubernetes-helm")
	KubeAPIServer = Conda("kube-apiserver", "kubernetes-server")
)

const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": %q}}],
"users": [{"name": "test", "user": {"token": %q}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`

// Kubernetes is a real API server. It validates and stores objects, and runs no pod.
type Kubernetes struct {
	etcd, server    *Process
	dir, url, token string
}

// StartKubernetes runs etcd and kube-apiserver in dir.
func StartKubernetes(ctx context.Context, dir string) (k *Kubernetes, err error) {
	var addrs [3]string
	for i := range addrs {
		if addrs[i], err = FreeAddr(); err != nil {
			return nil, err
		}
	}
	store, peer := "http://"+addrs[0], "http://"+addrs[1]
	k = &Kubernetes{dir: dir, url: "https://" + addrs[2], token: rand.Text()}
	if err := k.writeCredentials(); err != nil {
		return nil, err
	}

	etcd := Etcd.Command(ctx, "--data-dir", k.file("etcd"), "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	if k.etcd, err = Start(ctx, etcd, k.file("etcd.log"), Answers(store+"/health")); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addrs[2])
	server := KubeAPIServer.Command(ctx, "--etcd-servers", store, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--endpoint-reconciler-type", "none", "--service-cluster-ip-range", "10.0.0.0/24", "--cert-dir", dir,
		"--token-auth-file", k.file("tokens.csv"), "--service-account-issuer", k.url,
		"--service-account-key-file", k.file("accounts.key"), "--service-account-signing-key-file", k.file("accounts.key"))
	k.server, err = Start(ctx, server, k.file("kube-apiserver.log"), func(ctx context.Context) error {
		return errors.Join(k.Get(ctx, "/readyz", nil), k.Get(ctx, "/api/v1/namespaces/default", nil))
	})
	if err != nil {
		k.etcd.Kill()
		return nil, err
	}
	return k, nil
}

func (k *Kubernetes) file(name string) string { return filepath.Join(k.dir, name) }

func (k *Kubernetes) writeCredentials() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	return errors.Join(err,
		os.WriteFile(k.file("accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
		os.WriteFile(k.file("tokens.csv"), []byte(k.token+",admin,admin,system:masters\n"), 0o600),
		os.WriteFile(k.file("kubeconfig"), fmt.Appendf(nil, kubeconfig, k.url, k.file("apiserver.crt"), k.token), 0o600),
	)
}

// Stop ends both servers at once, since nothing that they hold is needed again.
func (k *Kubernetes) Stop() {
	k.server.Kill()
	k.etcd.Kill()
}

// Helm prepares a command that knows this cluster and no other.
func (k *Kubernetes) Helm(ctx context.Context, args ...string) *exec.Cmd {
	cmd := Helm.Command(ctx, append(args, "--kubeconfig", k.file("kubeconfig"), "--kube-context", "test", "--kube-apiserver", k.url)...)
	cmd.Env = append(cmd.Env, "HELM_CACHE_HOME="+k.dir, "KUBECACHEDIR="+k.dir)
	return cmd
}

// Get reads an object into the value, which may be nil.
func (k *Kubernetes) Get(ctx context.Context, path string, into any) error {
	certificate, err := os.ReadFile(k.file("apiserver.crt"))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, k.url+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+k.token)
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(certificate)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch body, err := io.ReadAll(response.Body); {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	case err != nil || into == nil:
		return err
	default:
		return json.Unmarshal(body, into)
	}
}
