package acceptance

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
)

func (r *rig) backup() []byte {
	var content []byte
	for stream := must(r.admin.Backup(r.t.Context(), nil)); ; {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return content
		}
		content = append(content, must(part, err).GetChunk()...)
	}
}

func write(t *testing.T, path string, content []byte) string {
	equal(t, os.WriteFile(path, content, 0o600), nil)
	return path
}

func TestABackupRestoresWithItsKey(t *testing.T) {
	r := newRig(t)
	r.putSecret("deployment", "KEY", "secret", "backed-up")
	r.push(usesVault)
	token := r.token("server:s").GetSecret()
	backup := write(t, filepath.Join(t.TempDir(), "backup"), r.backup())
	r.push(grants("/later"))
	must(r.admin.RotateVaultKey(t.Context(), nil))

	_, err := controlplane.Restore(r.config, backup)
	holds(t, err, "in use by another control plane")
	r.stop()

	elsewhere := controlplane.Config{Dir: t.TempDir()}
	_, err = controlplane.Restore(elsewhere, backup)
	holds(t, err, "vault.key", "it is missing")
	equal(t, len(must(os.ReadDir(elsewhere.Dir))), 0)

	later := must(os.ReadFile(filepath.Join(r.config.Dir, "beaver.db")))
	previous := must(controlplane.Restore(r.config, backup))
	equal(t, bytes.Equal(must(os.ReadFile(previous)), later), true)
	r.resume(0)
	holds(t, r.worker("w").getX(token).body, `"path":"/x"`)
	equal(t, r.authorization.Load(), any("Bearer backed-up"))
}

func TestANewerOrDamagedStoreIsRefusedAndLeftUntouched(t *testing.T) {
	r := newRig(t)
	r.push(grants("/x"), named("needle"))
	sound := r.backup()
	r.stop()
	path, page := filepath.Join(r.config.Dir, "beaver.db"), os.Getpagesize()
	edited := func(edit func(*bolt.Tx) error) []byte {
		db := must(bolt.Open(write(t, path, sound), 0o600, nil))
		equal(t, errors.Join(db.Update(edit), db.Close()), nil)
		return must(os.ReadFile(path))
	}
	for name, test := range map[string]struct {
		content []byte
		reason  string
	}{
		"newer":        {edited(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("2")) }), "upgrade mcp-beaver"},
		"foreign":      {edited(func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("meta")) }), "not Beaver's"},
		"empty":        {nil, "damaged"},
		"text":         {bytes.Repeat([]byte("text\n"), 9000), "damaged"},
		"cut short":    {sound[:3*page], "cut short"},
		"zeroed":       {append(bytes.Clone(sound[:2*page]), make([]byte, len(sound)-2*page)...), "damaged"},
		"overwritten":  {append(bytes.Clone(sound[:2*page]), bytes.Repeat([]byte{0xA5}, len(sound)-2*page)...), "damaged"},
		"one bad byte": {bytes.ReplaceAll(sound, []byte("needle"), []byte("needlf")), "checksum"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := controlplane.Open(withStore(t, r.config, test.content))
			holds(t, err, "beaver.db was left untouched", test.reason)
			equal(t, bytes.Equal(must(os.ReadFile(path)), test.content), true)
			_, err = controlplane.Restore(controlplane.Config{Dir: t.TempDir()}, path)
			holds(t, err, test.reason)
		})
	}
}

func withStore(t *testing.T, config controlplane.Config, content []byte) controlplane.Config {
	write(t, filepath.Join(config.Dir, "beaver.db"), content)
	return config
}
