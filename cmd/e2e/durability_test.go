//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// acknowledged is all that a control plane has said is stored. Each kind of write has its own fields.
type acknowledged struct {
	pushes    int
	revisions map[uint32]int
	// secret is the last value acknowledged. Each one is higher than the one before.
	secrets, secret, secretsPut int
	tokens                      []token.Hash
}

func numbered(n int) string {
	return fmt.Sprintf(`wrap t { base-url "https://api.example.com"; auth bearer { value vault "KEY" }; can get x%d { path "/x" } } // %s`, n, strings.Repeat("padding ", n%7*300))
}

// writes returns a function for each kind of write.
func (a *acknowledged) writes(ctx context.Context, admin beaverv1.AdminServiceClient) []func() error {
	return []func() error{
		func() error {
			a.pushes++
			pushed, err := admin.Push(ctx, pushOf("s", numbered(a.pushes)))
			if err == nil {
				a.revisions[pushed.GetServer().GetRevision()] = a.pushes
			}
			return err
		},
		func() error {
			a.secrets++
			_, err := admin.PutSecret(ctx, &beaverv1.PutSecretRequest{Owner: "deployment", Name: "KEY", Purpose: "secret", Value: strconv.Itoa(a.secrets)})
			if err == nil {
				a.secret, a.secretsPut = a.secrets, a.secretsPut+1
			}
			return err
		},
		func() error {
			created, err := admin.CreateToken(ctx, &beaverv1.CreateTokenRequest{Name: "t", Subject: "server:s"})
			if err == nil {
				a.tokens = append(a.tokens, token.HashOf(created.GetSecret()))
			}
			return err
		},
	}
}

func (a *acknowledged) writeEach(t *testing.T, admin beaverv1.AdminServiceClient) {
	t.Helper()
	for _, write := range a.writes(t.Context(), admin) {
		if err := write(); err != nil {
			t.Fatal(err)
		}
	}
}

// verify reads the history as an admin, and the secret and the tokens as a new worker.
func (a *acknowledged) verify(t *testing.T, f *fleet) {
	t.Helper()
	history, err := f.adminClient(t).ListRevisions(t.Context(), &beaverv1.ListRevisionsRequest{Name: "s"})
	if err != nil {
		t.Fatal(err)
	}
	for revision, n := range a.revisions {
		if all := history.GetRevisions(); int(revision) > len(all) || all[revision-1].GetTools()[0] != fmt.Sprint("get_x", n) {
			t.Fatalf("revision %d is lost", revision)
		}
	}
	secret, tokens := 0, map[token.Hash]bool{}
	for _, item := range f.syncOnce(t) {
		if caller := item.GetCaller(); caller != nil {
			tokens[token.Hash(caller.GetSecretHash())] = true
		} else if item.GetSecret() != nil {
			secret, _ = strconv.Atoi(item.GetSecret().GetValue())
		}
	}
	if secret < a.secret {
		t.Fatalf("the secret is %d, though %d was acknowledged", secret, a.secret)
	}
	for i, hash := range a.tokens {
		if !tokens[hash] {
			t.Fatalf("token %d is lost", i)
		}
	}
}

func (f *fleet) syncOnce(t *testing.T) (items []*beaverv1.SyncItem) {
	t.Helper()
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	stream, err := beaverv1.NewSyncServiceClient(f.dial(t, filepath.Join(f.data, "worker.token"))).Sync(ctx)
	if err == nil {
		err = stream.Send(&beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Hello{Hello: &beaverv1.SyncHello{Name: "probe"}}})
	}
	for part := (&beaverv1.SyncResponse{More: true}); err == nil && part.GetMore(); items = append(items, part.GetItems()...) {
		part, err = stream.Recv()
	}
	if err != nil {
		t.Fatal(err)
	}
	return items
}

func (f *fleet) checkWithBolt(t *testing.T) {
	t.Helper()
	db, err := bolt.Open(filepath.Join(f.data, "beaver.db"), 0o600, &bolt.Options{ReadOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close() //nolint:errcheck // It is only read.
	if err := db.View(func(tx *bolt.Tx) error { return <-tx.Check() }); err != nil {
		t.Fatal(err)
	}
}

func TestSoakKillsInTheMiddleOfWritesLoseNothing(t *testing.T) {
	t.Parallel()
	f := &fleet{data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t)}
	stored, random := &acknowledged{revisions: map[uint32]int{}}, rand.New(rand.NewPCG(1, 2))
	f.startControl(t)
	kills := sized(10, 200)
	for range kills {
		admin := f.adminClient(t)
		stored.writeEach(t, admin)
		var writers sync.WaitGroup
		for _, write := range stored.writes(t.Context(), admin) {
			writers.Go(func() {
				for write() == nil { //nolint:revive // Writing is all that it does.
				}
			})
		}
		time.Sleep(time.Duration(random.Int64N(int64(40 * time.Millisecond)))) // This picks the moment; it waits for nothing.
		f.control.Kill()
		writers.Wait()
		f.checkWithBolt(t)
		f.startControl(t)
		stored.verify(t, f)
	}
	t.Logf("%d kills lost none of %d pushes, %d tokens and %d secrets", kills, len(stored.revisions), len(stored.tokens), stored.secretsPut)
}

// fillDisk writes until a push fails, and has the control plane recover once makeRoom has run.
func fillDisk(t *testing.T, f *fleet, makeRoom func()) {
	t.Helper()
	stored, admin := &acknowledged{revisions: map[uint32]int{}}, f.adminClient(t)
	stored.writeEach(t, admin)
	writes := stored.writes(t.Context(), admin)
	for failures, i := 0, 0; failures < 30; i++ {
		if err := writes[i%len(writes)](); err != nil && !strings.Contains(err.Error(), "disk is full") || i > 20_000 {
			t.Fatalf("write %d gave %v", i, err)
		} else if err != nil {
			failures++
		}
	}
	stored.verify(t, f)
	run(t, f.beaverctl(t, "backup", filepath.Join(t.TempDir(), "backup")))

	makeRoom()
	stored.writeEach(t, f.adminClient(t))
	f.control.Kill()
	f.checkWithBolt(t)
	f.startControl(t)
	stored.verify(t, f)
	t.Logf("the disk held %d pushes and %d tokens", len(stored.revisions), len(stored.tokens))
}

func TestSoakAFileSizeLimitGivesAClearErrorAndLosesNothing(t *testing.T) {
	t.Parallel()
	f := &fleet{data: t.TempDir(), grpcAddr: freeAddr(t), httpAddr: freeAddr(t)}
	control := component.Beaver.Command(t.Context(), "control", "--data", f.data, "--grpc", f.grpcAddr, "--http", f.httpAddr)
	limited := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -f 5000 && exec "$@"`, "sh"}, control.Args...)...)
	f.control = start(t, "the limited control plane", limited, component.Listens(f.grpcAddr))
	fillDisk(t, f, func() {
		f.control.Kill()
		f.startControl(t)
	})
}

func TestSoakAFullDiskGivesAClearErrorAndLosesNothing(t *testing.T) {
	if !soaking {
		t.Skip("it needs leave to mount a file system, so only `make soak` runs it")
	}
	t.Parallel()
	// The mount is private to this process, and ends with it.
	dir, log := t.TempDir(), filepath.Join(t.TempDir(), "log")
	mounter := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", "sh", "-c",
		`mount -t tmpfs -o size=8m tmpfs "$0" && head -c 4000000 /dev/zero >"$0/ballast" && echo mounted >"$1" && exec sleep 3600`, dir, log)
	holder := start(t, "the disk", mounter, func(context.Context) error { _, err := os.Stat(log); return err })
	f := &fleet{data: fmt.Sprintf("/proc/%d/root%s", holder.Pid(), dir), grpcAddr: freeAddr(t), httpAddr: freeAddr(t)}
	f.startControl(t)
	fillDisk(t, f, func() {
		if err := os.Remove(filepath.Join(f.data, "ballast")); err != nil {
			t.Fatal(err)
		}
	})
}
