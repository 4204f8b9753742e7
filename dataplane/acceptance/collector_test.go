package acceptance

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	metricservice "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traceservice "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlpcommon "go.opentelemetry.io/proto/otlp/common/v1"
	otlptrace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/dataplane/telemetry"
)

// collector is an OTLP receiver that speaks gRPC and HTTP on one port.
type collector struct {
	mu      sync.Mutex
	traces  traceservice.ExportTraceServiceRequest
	metrics metricservice.ExportMetricsServiceRequest
	// overGRPC counts the exports that came that way.
	overGRPC int
}

// startCollector points the standard variables at a new collector.
func startCollector(t testing.TB) *collector {
	c := new(collector)
	rpc := grpc.NewServer()
	traceservice.RegisterTraceServiceServer(rpc, traceReceiver{c: c})
	metricservice.RegisterMetricsServiceServer(rpc, metricReceiver{c: c})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		into := map[string]proto.Message{"/v1/traces": &c.traces, "/v1/metrics": &c.metrics}[r.URL.Path]
		if into == nil {
			rpc.ServeHTTP(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		c.mu.Lock()
		defer c.mu.Unlock()
		if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(body, into); err != nil {
			t.Error(err)
		}
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	return c
}

func (c *collector) merge(into, export proto.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	proto.Merge(into, export)
	c.overGRPC++
}

type traceReceiver struct {
	traceservice.UnimplementedTraceServiceServer
	c *collector
}

func (r traceReceiver) Export(_ context.Context, export *traceservice.ExportTraceServiceRequest) (*traceservice.ExportTraceServiceResponse, error) {
	r.c.merge(&r.c.traces, export)
	return new(traceservice.ExportTraceServiceResponse), nil
}

type metricReceiver struct {
	metricservice.UnimplementedMetricsServiceServer
	c *collector
}

func (r metricReceiver) Export(_ context.Context, export *metricservice.ExportMetricsServiceRequest) (*metricservice.ExportMetricsServiceResponse, error) {
	r.c.merge(&r.c.metrics, export)
	return new(metricservice.ExportMetricsServiceResponse), nil
}

// span returns the one span of that kind and name.
func (c *collector) span(t *testing.T, kind otlptrace.Span_SpanKind, name string) (found *otlptrace.Span) {
	t.Helper()
	count := 0
	c.mu.Lock()
	for _, resource := range c.traces.GetResourceSpans() {
		for _, span := range resource.GetScopeSpans()[0].GetSpans() {
			if span.GetKind() == kind && span.GetName() == name {
				found, count = span, count+1
			}
		}
	}
	c.mu.Unlock()
	if count != 1 {
		t.Fatalf("%d spans are %v %q, in:\n%s", count, kind, name, c.everything())
	}
	return found
}

func (c *collector) everything() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return prototext.Format(&c.traces) + prototext.Format(&c.metrics)
}

func attributesOf(attributes []*otlpcommon.KeyValue) string {
	var text strings.Builder
	for _, a := range attributes {
		_, value, _ := strings.Cut(a.GetValue().String(), ":")
		text.WriteString(" " + a.GetKey() + "=" + strings.Trim(value, `" `))
	}
	return text.String()
}

func withTelemetry(config telemetry.Config) option {
	return func(r *rig, c *dataplane.Config) {
		if err := telemetry.Start(config, &c.Options); err != nil {
			r.t.Fatal(err)
		}
	}
}
