package agents

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// keeper holds one version of an owner's credential, in memory.
type keeper struct {
	*oauth.Keeper
	version string
	used    atomic.Int64
}

// credential asks the control plane only for the first, and when a token is due.
func (g *Gateway) credential(ctx context.Context, h holding, rejected string) (string, error) {
	version := g.current.Load().version(h)
	if version == "" {
		return "", fmt.Errorf("%s holds none", h.owner)
	}
	known, _ := g.keepers.Load(h)
	k, _ := known.(*keeper)
	if k == nil || k.version != version {
		k = &keeper{version: version, Keeper: oauth.NewKeeper(func(ctx context.Context, replaces string) (oauth.Token, error) {
			return g.Control.Account(ctx, &beaverv1.ReadAccountRequest{Owner: string(h.owner), Account: h.account, HeaderOnly: h.headerOnly, Replaces: replaces})
		})}
		g.keepers.Store(h, k)
	}
	k.used.Store(time.Now().UnixNano())
	token, err := k.Token(ctx, rejected)
	return token.Text, err
}
