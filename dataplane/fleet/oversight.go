package fleet

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Admit is never sent twice, since the first may have used up an approval.
func (b *broker) Admit(ctx context.Context, call *beaverv1.AdmitCallRequest) (*beaverv1.AdmitCallResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, spendTimeout)
	defer cancel()
	answer, err := b.client.AdmitCall(ctx, call, grpc.WaitForReady(true))
	return answer, forCaller(err)
}

func (b *broker) Refund(refund *beaverv1.RefundCallRequest) {
	ctx, cancel := context.WithTimeout(context.Background(), spendTimeout)
	defer cancel()
	_, _ = b.client.RefundCall(ctx, refund) // Then it stays charged, which is the safe side of a budget.
}

// AwaitDecision goes on waiting through a restart of the control plane.
func (b *broker) AwaitDecision(ctx context.Context, agent, id string) bool {
	for {
		if _, err := b.client.AwaitDecision(ctx, &beaverv1.AwaitDecisionRequest{Agent: agent, Id: id}, grpc.WaitForReady(true)); err == nil {
			return true
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return false
		}
	}
}

func (b *broker) Account(ctx context.Context, request *beaverv1.ReadAccountRequest) (oauth.Token, error) {
	read, err := b.client.ReadAccount(ctx, request, grpc.WaitForReady(true))
	return tokenOf(read.GetToken(), read.GetExpiresIn()), forCaller(err)
}

func (b *broker) Report(ctx context.Context, upstreams []*beaverv1.UpstreamReport) error {
	ctx, cancel := context.WithTimeout(ctx, reportTimeout)
	defer cancel()
	_, err := b.client.ReportUpstreams(ctx, &beaverv1.ReportUpstreamsRequest{Worker: b.worker, Upstreams: upstreams})
	return err
}

func tokenOf(text string, life *durationpb.Duration) oauth.Token {
	if life == nil {
		return oauth.Token{Text: text}
	}
	return oauth.Token{Text: text, Expires: time.Now().Add(life.AsDuration())}
}
