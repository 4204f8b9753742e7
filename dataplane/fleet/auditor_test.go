package fleet

import (
	"context"
	"errors"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// callLog stores each batch once. While it is away, it loses its answers.
type callLog struct {
	beaverv1.BrokerServiceClient
	away    bool
	batches map[string]*beaverv1.CallBatch
}

func (l *callLog) ReportCalls(_ context.Context, request *beaverv1.ReportCallsRequest, _ ...grpc.CallOption) (*beaverv1.ReportCallsResponse, error) {
	l.batches[request.GetBatch().GetId()] = request.GetBatch()
	if l.away {
		return nil, errors.New("away")
	}
	return nil, nil
}

func TestEachCallIsRecordedOnceOrCountedAsDropped(t *testing.T) {
	log := &callLog{away: true, batches: map[string]*beaverv1.CallBatch{}}
	a, event := &auditor{client: log}, pipeline.Event{Server: new(pipeline.Server), Result: new(call.Result)}
	a.observe(event)
	_ = a.flush(t.Context(), time.Minute)
	for range maxBatches*batchCalls + 7 {
		a.observe(event)
	}
	log.away = false
	if err := a.flush(t.Context(), time.Minute); err != nil {
		t.Fatal(err)
	}
	var recorded, dropped int
	for _, batch := range log.batches {
		recorded, dropped = recorded+len(batch.GetCalls()), dropped+int(batch.GetDropped())
	}
	if recorded != 1+maxBatches*batchCalls || dropped != 7 {
		t.Errorf("%d calls were recorded and %d dropped", recorded, dropped)
	}
}
