//go:build e2e

package e2e

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A cluster stands in for the kubelet, which needs a container engine. It runs
// what the API server holds, with the binary from the unpacked image. Only two
// things differ from a container: paths start at a folder, and addresses are on loopback.
type cluster struct {
	*component.Kubernetes
	image unpackedImage
}

// A workload is a Deployment or a StatefulSet.
type workload struct {
	Metadata struct{ Generation int }
	Spec     struct {
		Replicas int
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Containers []container
				Volumes    []podVolume
			}
		}
	}
}

type container struct {
	Image string
	Args  []string
	Env   []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                 []struct{ Name, MountPath, SubPath string }
	StartupProbe, ReadinessProbe struct {
		HTTPGet *struct{ Path, Port, Scheme string }
	}
}

type podVolume struct {
	Name              string
	ConfigMap, Secret *struct {
		Name, SecretName string
		Items            []struct{ Key, Path string }
	}
}

type pod struct {
	*component.Process
	root string
	// addrs are keyed by the ports' names.
	addrs map[string]string
}

func object[T any](t *testing.T, c cluster, group, kind, name string) (value T) {
	t.Helper()
	if err := c.Get(t.Context(), "/"+group+"/namespaces/default/"+kind+"/"+name, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func (c cluster) workload(t *testing.T, kind, name string) workload {
	return object[workload](t, c, "apis/apps/v1", kind, name)
}

func (c cluster) secret(t *testing.T, name string) map[string][]byte {
	return object[struct{ Data map[string][]byte }](t, c, "api/v1", "secrets", name).Data
}

// filesOf returns a volume's files by their paths.
func (c cluster) filesOf(t *testing.T, v podVolume) map[string][]byte {
	var data map[string][]byte
	if v.Secret != nil {
		data = c.secret(t, v.Secret.SecretName)
	} else {
		stored := object[struct {
			Data       map[string]string
			BinaryData map[string][]byte
		}](t, c, "api/v1", "configmaps", v.ConfigMap.Name)
		data = map[string][]byte{}
		for _, item := range v.ConfigMap.Items {
			data[item.Key] = append([]byte(stored.Data[item.Key]), stored.BinaryData[item.Key]...)
		}
	}
	files := map[string][]byte{}
	for _, item := range cmp.Or(v.Secret, v.ConfigMap).Items {
		if files[item.Path] = data[item.Key]; len(data[item.Key]) == 0 {
			t.Fatalf("volume %s has no key %s", v.Name, item.Key)
		}
	}
	return files
}

var expansion = regexp.MustCompile(`\$\$|\$\(\w+\)`)

// runPod starts a workload's first container under root, which also stands for its
// claims. services maps each HOST:PORT that it dials to an address.
func (c cluster) runPod(t *testing.T, w workload, root string, services map[string]string) pod {
	t.Helper()
	spec, p := w.Spec.Template.Spec, pod{root: root, addrs: map[string]string{}}
	main := spec.Containers[0]
	for _, mount := range main.VolumeMounts {
		at := slices.IndexFunc(spec.Volumes, func(v podVolume) bool { return v.Name == mount.Name })
		if at < 0 {
			continue
		}
		for path, content := range c.filesOf(t, spec.Volumes[at]) {
			if path == mount.SubPath {
				placeFile(t, filepath.Join(root, mount.MountPath), content)
			} else if mount.SubPath == "" {
				placeFile(t, filepath.Join(root, mount.MountPath, path), content)
			}
		}
	}
	addresses := map[string]string{}
	for _, port := range main.Ports {
		p.addrs[port.Name] = freeAddr(t)
		addresses[fmt.Sprint(":", port.ContainerPort)] = p.addrs[port.Name]
	}
	localize := func(text string) string {
		if strings.HasPrefix(text, "/") {
			return filepath.Join(root, text)
		}
		address := cmp.Or(addresses[text], services[text])
		if address == "" && (strings.HasPrefix(text, ":") || strings.Contains(text, ".svc")) {
			t.Fatalf("%s is neither a port of the pod nor a known service", text)
		}
		return cmp.Or(address, text)
	}

	cmd := exec.CommandContext(t.Context(), filepath.Join(c.image.root, c.image.config.Entrypoint[0]))
	for _, variable := range c.image.config.Env {
		name, value, _ := strings.Cut(variable, "=")
		cmd.Env = append(cmd.Env, name+"="+localize(value))
	}
	values := map[string]string{"$$": "$"}
	for _, variable := range main.Env {
		value := localize(variable.Value)
		if from := variable.ValueFrom; from != nil {
			value = string(c.secret(t, from.SecretKeyRef.Name)[from.SecretKeyRef.Key])
		}
		cmd.Env, values["$("+variable.Name+")"] = append(cmd.Env, variable.Name+"="+value), value
	}
	for _, arg := range main.Args {
		cmd.Args = append(cmd.Args, localize(expansion.ReplaceAllStringFunc(arg, func(found string) string { return cmp.Or(values[found], found) })))
	}
	probe := cmp.Or(main.ReadinessProbe.HTTPGet, main.StartupProbe.HTTPGet)
	p.Process = start(t, main.Args[0], cmd, component.Listens(p.addrs[probe.Port]))
	eventually(t, func() error {
		_, err := kubeletGet(strings.ToLower(probe.Scheme) + "://" + p.addrs[probe.Port] + probe.Path)
		return err
	})
	return p
}

// kubeletGet checks no certificate, as the kubelet's probes do not.
func kubeletGet(url string) (string, error) {
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	return bodyOf(client.Get(url))
}

func placeFile(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func contentOf(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func decoded[T any](t *testing.T, encoded []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(encoded, &value); err != nil {
		t.Fatalf("%v: %s", err, encoded)
	}
	return value
}
