package fleet

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// partBytes is the size at which an update continues in another message. An item
// is never split, so a larger one travels alone.
const partBytes = 1 << 20

// Sync serves one worker until it leaves.
func (h *Hub) Sync(stream beaverv1.SyncService_SyncServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetHello().GetName() == "" {
		return status.Error(codes.InvalidArgument, "the first message must be a hello with the worker's name")
	}
	w := h.join(first.GetHello())
	h.log.Info("worker connected", "worker", w.name, "version", w.version)
	defer h.log.Info("worker left", "worker", w.name)
	defer h.leave(w)

	for {
		select {
		case <-w.wake:
			if err := h.exchange(stream, w); err != nil {
				return err
			}
		case <-stream.Context().Done():
			return status.FromContextError(stream.Context().Err()).Err()
		case <-h.closed:
			return status.Error(codes.Unavailable, "the control plane is stopping")
		}
	}
}

// exchange sends one update and takes its answer.
func (h *Hub) exchange(stream beaverv1.SyncService_SyncServer, w *worker) error {
	nonce, next := h.nextUpdate(w)
	if err := send(stream, nonce, next); err != nil {
		return err
	}
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	answer := request.GetAnswer()
	if answer.GetNonce() != nonce {
		return status.Errorf(codes.InvalidArgument, "expected the answer to update %d", nonce)
	}
	var rejections []*beaverv1.Rejection
	for _, refusal := range answer.GetRefused() {
		item := next[refusal.GetKey()]
		if item == nil {
			continue
		}
		h.log.Warn("worker rejected an item", "worker", w.name, "item", item.GetKey(), "reason", refusal.GetReason())
		rejection := &beaverv1.Rejection{
			Worker: w.name, Item: item.GetKey(), Reason: refusal.GetReason(),
			Revision: item.GetServer().GetRevision(), KeptRevision: refusal.GetKeptRevision(),
		}
		h.Rejected(rejection)
		rejections = append(rejections, rejection)
	}
	h.record(w, next, rejections)
	return nil
}

func send(stream beaverv1.SyncService_SyncServer, nonce uint64, next update) error {
	part, size := &beaverv1.SyncResponse{Nonce: nonce}, 0
	for key, item := range next {
		itemSize := len(key) + proto.Size(item)
		if size > 0 && size+itemSize > partBytes {
			part.More = true
			if err := stream.Send(part); err != nil {
				return err
			}
			part, size = &beaverv1.SyncResponse{Nonce: nonce}, 0
		}
		size += itemSize
		if item == nil {
			part.RemovedKeys = append(part.RemovedKeys, key)
		} else {
			part.Items = append(part.Items, item)
		}
	}
	return stream.Send(part)
}
