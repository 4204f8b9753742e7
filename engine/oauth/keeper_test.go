package oauth_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
)

// issuer takes a second to mint "1", "2" and so on, each good for an hour.
type issuer struct {
	*oauth.Keeper
	mints atomic.Int32
	down  atomic.Bool
}

func withIssuer(t *testing.T, test func(*testing.T, *issuer)) {
	synctest.Test(t, func(t *testing.T) {
		i := new(issuer)
		i.Keeper = oauth.NewKeeper(func(ctx context.Context, _ string) (oauth.Token, error) {
			n := i.mints.Add(1)
			time.Sleep(time.Second)
			if i.down.Load() {
				return oauth.Token{}, errors.New("down")
			}
			return oauth.Token{Text: fmt.Sprint(n), Expires: time.Now().Add(time.Hour)}, ctx.Err()
		})
		test(t, i)
	})
}

// expect has ten calls ask at once. want is their token, or their error.
func (i *issuer) expect(t *testing.T, rejected, want string, mints int32) {
	t.Helper()
	var calls sync.WaitGroup
	for range 10 {
		calls.Go(func() {
			if token, err := i.Token(t.Context(), rejected); token.Text != want && fmt.Sprint(err) != want {
				t.Errorf("got %q, %v; want %s", token.Text, err, want)
			}
		})
	}
	calls.Wait()
	synctest.Wait()
	if got := i.mints.Load(); got != mints {
		t.Errorf("%d mints, want %d", got, mints)
	}
}

func TestATokenIsRenewedAheadOfExpiryWhileCallsGoOn(t *testing.T) {
	withIssuer(t, func(t *testing.T, i *issuer) {
		i.expect(t, "", "1", 1)
		time.Sleep(58 * time.Minute)
		i.expect(t, "", "1", 1)
		time.Sleep(90 * time.Second)
		i.expect(t, "", "1", 2)
		time.Sleep(2 * time.Second)
		i.expect(t, "", "2", 2)
		time.Sleep(2 * time.Hour)
		i.expect(t, "", "3", 3)
	})
}

func TestARejectedTokenIsReplacedOnce(t *testing.T) {
	withIssuer(t, func(t *testing.T, i *issuer) {
		i.expect(t, "", "1", 1)
		i.expect(t, "1", "2", 2)
		i.expect(t, "1", "2", 2)
	})
}

func TestAMintOutlivesTheCallThatStartedIt(t *testing.T) {
	withIssuer(t, func(t *testing.T, i *issuer) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := i.Token(ctx, ""); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		i.expect(t, "", "1", 1)
	})
}

func TestAFailingIssuer(t *testing.T) {
	withIssuer(t, func(t *testing.T, i *issuer) {
		i.expect(t, "", "1", 1)
		i.down.Store(true)
		time.Sleep(59*time.Minute + 30*time.Second)
		i.expect(t, "", "1", 2) // The old token is still good.
		time.Sleep(time.Minute)
		i.expect(t, "", "down", 3)
		i.expect(t, "", "down", 3) // It is not asked again at once.
		i.down.Store(false)
		time.Sleep(time.Second)
		i.expect(t, "", "4", 4)
	})
}
