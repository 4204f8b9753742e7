package acceptance

import (
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
)

func TestAHealthCheckIsAnsweredWithoutReadingIt(t *testing.T) {
	conn := must(grpc.NewClient(newRig(t).grpcAddr, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close() //nolint:errcheck // The test is over.
	for _, service := range []string{"", strings.Repeat("x", 8<<20)} {
		answer := must(grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: service}))
		equal(t, answer.GetStatus(), grpc_health_v1.HealthCheckResponse_SERVING)
	}
}
