package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// A crowd is sync clients that accept whatever they are sent.
type crowd struct {
	// held is what the first was sent. The others say that they hold it too, as
	// workers do that connect again.
	held     map[string]string
	items    atomic.Int64
	lastItem atomic.Pointer[time.Time]
}

func connectCrowd(ctx context.Context, d *deployment, size int) (*crowd, error) {
	c := &crowd{held: map[string]string{}}
	for i := range size {
		stream, err := c.join(ctx, d, fmt.Sprint("client", i))
		if err != nil {
			return nil, err
		}
		go func() { // One that fails is missed by the next push.
			for c.accept(stream, c.count) == nil { //nolint:revive // Accepting is all that it does.
			}
		}()
	}
	return c, nil
}

// addStalled adds a client that never reads again.
func (c *crowd) addStalled(ctx context.Context, d *deployment) error {
	_, err := c.join(ctx, d, "stalled")
	return err
}

func (c *crowd) join(ctx context.Context, d *deployment, name string) (beaverv1.SyncService_SyncClient, error) {
	conn, err := d.dial(datadir.WorkerToken)
	if err != nil {
		return nil, err
	}
	stream, err := beaverv1.NewSyncServiceClient(conn).Sync(ctx)
	if err != nil {
		return nil, err
	}
	if err := stream.Send(&beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Hello{Hello: &beaverv1.SyncHello{Name: name, Held: c.held}}}); err != nil {
		return nil, err
	}
	return stream, c.accept(stream, func(item *beaverv1.SyncItem) { c.held[item.GetKey()] = item.GetHash() })
}

func (c *crowd) count(*beaverv1.SyncItem) {
	c.items.Add(1)
	c.lastItem.Store(new(time.Now()))
}

// accept takes one update, and answers it.
func (*crowd) accept(stream beaverv1.SyncService_SyncClient, take func(*beaverv1.SyncItem)) error {
	for {
		part, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, item := range part.GetItems() {
			take(item)
		}
		if !part.GetMore() {
			return stream.Send(&beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Answer{Answer: &beaverv1.SyncAnswer{Nonce: part.GetNonce()}}})
		}
	}
}
