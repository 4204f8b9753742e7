package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// How long the control plane has. Each is enough to ride out its restart.
const (
	spendTimeout = 3 * time.Second
	mintTimeout  = 10 * time.Second
)

// broker is the pipeline's Fleet.
type broker struct {
	worker  string
	client  beaverv1.BrokerServiceClient
	private atomic.Pointer[privateState]
}

// privateState lives in memory only.
type privateState struct {
	sealKey []byte
	secrets map[string]string
}

func (b *broker) set(private *privateState) {
	if private.sealKey == nil { // With an empty key, anyone could seal.
		private.sealKey = []byte(rand.Text())
	}
	b.private.Store(private)
}

func (b *broker) SealKey() []byte { return b.private.Load().sealKey }

// Secret needs no check of the server: only an admin writes the name in a policy.
func (b *broker) Secret(_, name string) (string, error) {
	if value, held := b.private.Load().secrets[name]; held {
		return value, nil
	}
	return "", errors.New("the vault has no such secret for this use")
}

func (b *broker) Spend(ctx context.Context, nonce []byte, expires time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, spendTimeout)
	defer cancel()
	_, err := b.client.Spend(ctx, &beaverv1.SpendRequest{Nonce: nonce, Expires: timestamppb.New(expires)}, grpc.WaitForReady(true))
	if status.Code(err) == codes.AlreadyExists {
		return control.ErrSpent
	}
	return forCaller(err)
}

func (b *broker) Tokens(server string, client *beaverv1.OAuthClient) oauth.Source {
	return oauth.NewKeeper(func(ctx context.Context, replaces string) (oauth.Token, error) {
		ctx, cancel := context.WithTimeout(ctx, mintTimeout)
		defer cancel()
		minted, err := b.client.MintToken(ctx, &beaverv1.MintTokenRequest{Server: server, Client: client, Replaces: replaces}, grpc.WaitForReady(true))
		return tokenOf(minted.GetToken(), minted.GetExpiresIn()), forCaller(err)
	})
}

// forCaller leaves out gRPC's own words, which name the control plane's address.
func forCaller(err error) error {
	switch failure := status.Convert(err); failure.Code() {
	case codes.OK:
		return nil
	case codes.FailedPrecondition, codes.Internal:
		return errors.New(failure.Message())
	}
	return errors.New("it needs the control plane, which cannot be reached")
}
