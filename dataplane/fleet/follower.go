package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// retryPause is the mean wait before the stream is opened again. It is short
// because revocations wait for it.
const retryPause = 200 * time.Millisecond

// follower holds the worker's end of the sync stream.
type follower struct {
	config Config
	mirror *mirror
	synced bool
	// trouble is the last failure that was logged.
	trouble string
}

func (f *follower) explain(failure *status.Status) string {
	if f.config.Explain == nil || failure.Err() == nil {
		return failure.Message()
	}
	return f.config.Explain(failure.Err()).Error()
}

// follow returns when ctx ends, or if a worker that has nothing to serve is refused.
func (f *follower) follow(ctx context.Context) error {
	for {
		failure := status.Convert(f.stream(ctx))
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is no failure.
		}
		if code := failure.Code(); !f.synced && (code == codes.Unauthenticated || code == codes.PermissionDenied) {
			return fmt.Errorf("the control plane refused this worker: %s", failure.Message())
		}
		if failure.Message() != f.trouble {
			f.trouble = failure.Message()
			f.config.Worker.Log.Warn("out of touch with the control plane; trying again", "serving", f.synced, "reason", f.explain(failure))
		}
		select {
		case <-time.After(retryPause/2 + rand.N(retryPause)):
		case <-ctx.Done():
		}
	}
}

func (f *follower) stream(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := beaverv1.NewSyncServiceClient(f.config.Control).Sync(ctx, grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if err != nil {
		return err
	}
	request := &beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Hello{Hello: &beaverv1.SyncHello{
		Name: f.config.Name, Address: f.config.Advertise, Version: f.config.Worker.Version, Held: f.mirror.hashes(),
	}}}
	for {
		if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) { // After EOF, Recv has the reason.
			return err
		}
		update, err := receive(stream)
		if err != nil {
			return err
		}
		answer := &beaverv1.SyncAnswer{Nonce: update.GetNonce(), Refused: f.mirror.apply(update)}
		request = &beaverv1.SyncRequest{Kind: &beaverv1.SyncRequest_Answer{Answer: answer}}
		if f.announce(update, answer); update.GetNonce() == 1 {
			f.mirror.worker.Reconnected()
		}
	}
}

// receive joins an update's parts.
func receive(stream beaverv1.SyncService_SyncClient) (*beaverv1.SyncResponse, error) {
	update := &beaverv1.SyncResponse{More: true}
	for update.GetMore() {
		part, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		update.Nonce, update.More = part.GetNonce(), part.GetMore()
		update.Items, update.RemovedKeys = append(update.Items, part.GetItems()...), append(update.RemovedKeys, part.GetRemovedKeys()...)
	}
	return update, nil
}

func (f *follower) announce(update *beaverv1.SyncResponse, answer *beaverv1.SyncAnswer) {
	log := f.config.Worker.Log
	for _, refusal := range answer.GetRefused() {
		log.Error("rejected an item", "item", refusal.GetKey(), "reason", refusal.GetReason(), "kept_revision", refusal.GetKeptRevision())
	}
	log.Info("synced", "servers", len(f.mirror.state.Servers), "changed", len(update.GetItems()), "removed", len(update.GetRemovedKeys()))
	if f.trouble = ""; !f.synced && f.config.Ready != nil {
		f.config.Ready()
	}
	f.synced = true
}
