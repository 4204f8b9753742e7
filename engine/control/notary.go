package control

import (
	"context"
	"crypto/rand"
	"sync"
	"time"
)

// LocalNotary is the Notary of a process that stands alone. Its key dies with it,
// so forgetting what was spent makes nothing usable again.
type LocalNotary struct {
	key   [32]byte
	spent sync.Map
}

// NewLocalNotary returns a notary with a fresh key.
func NewLocalNotary() *LocalNotary {
	n := new(LocalNotary)
	rand.Read(n.key[:])
	return n
}

// SealKey implements Notary.
func (n *LocalNotary) SealKey() []byte { return n.key[:] }

// Spend implements Notary.
func (n *LocalNotary) Spend(_ context.Context, nonce []byte, expires time.Time) error {
	key := string(nonce)
	if _, spent := n.spent.LoadOrStore(key, struct{}{}); spent {
		return ErrSpent
	}
	// The margin covers a call that passed the expiry check a moment before it.
	time.AfterFunc(time.Until(expires)+time.Minute, func() { n.spent.Delete(key) })
	return nil
}
