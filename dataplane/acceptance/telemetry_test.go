package acceptance

import (
	"context"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	otlptrace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/mcp-beaver/mcp-beaver/dataplane/telemetry"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

const (
	clientTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpan   = "00f067aa0ba902b7"
	clientParent = "00-" + clientTrace + "-" + clientSpan + "-01"

	serverKind, clientKind = otlptrace.Span_SPAN_KIND_SERVER, otlptrace.Span_SPAN_KIND_CLIENT
)

func traceparentOf(span *otlptrace.Span) string {
	return fmt.Sprintf("00-%x-%x-01", span.GetTraceId(), span.GetSpanId())
}

// wantOneTrace checks that the client's span, ours and the upstream's form one chain.
func wantOneTrace(t *testing.T, served, sent *otlptrace.Span, upstreamGot string) {
	t.Helper()
	equal(t, hex.EncodeToString(served.GetTraceId()), clientTrace)
	equal(t, hex.EncodeToString(served.GetParentSpanId()), clientSpan)
	equal(t, string(sent.GetTraceId())+string(sent.GetParentSpanId()), string(served.GetTraceId())+string(served.GetSpanId()))
	equal(t, upstreamGot, traceparentOf(sent))
}

func wantNone(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func TestOneTraceRunsFromClientToUpstreamWithNothingPrivateInIt(t *testing.T) {
	for protocol, grpcExports := range map[string]int{"http/protobuf": 0, "grpc": 2} {
		t.Run(protocol, func(t *testing.T) {
			c := startCollector(t)
			t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", protocol)
			t.Setenv("KEY", "private-key")
			r := serve(t, `wrap t { base-url "UPSTREAM/private-base"; auth bearer { value env "KEY" }
				can get x { path "/x/{id}" }; can delete x { path "/x/{id}" } }`, func(w http.ResponseWriter, request *http.Request) {
				if request.Method == http.MethodDelete {
					w.WriteHeader(http.StatusConflict)
				}
				fmt.Fprintf(w, `{"private-result":%q}`, request.RequestURI)
			}, withTelemetry(telemetry.Config{Service: "shop"}))

			r.rpc("tools/call", `{"name":"get_x","arguments":{"id":"private-id"},"_meta":{"traceparent":"`+clientParent+`","baggage":"k=private-baggage"}}`)
			header := r.only().header
			r.rpc("tools/call", `{"name":"delete_x","arguments":{"id":"private-id"}}`)
			r.rpc("tools/call", `{"name":"private-tool"}`)
			r.rpc("private/method", `{}`)
			r.worker.Close()

			served := c.span(t, serverKind, "tools/call get_x")
			wantOneTrace(t, served, c.span(t, clientKind, "GET"), header.Get("Traceparent"))
			equal(t, header.Get("Baggage"), "")
			holds(t, attributesOf(served.GetAttributes()), "mcp.method.name=tools/call", "gen_ai.tool.name=get_x", "gen_ai.operation.name=execute_tool", "beaver.outcome=ok")
			holds(t, r.logged(), `"trace_id":"`+clientTrace+`","span_id":"`+hex.EncodeToString(served.GetSpanId()))

			failed := c.span(t, serverKind, "tools/call delete_x")
			equal(t, failed.GetStatus().GetCode(), otlptrace.Status_STATUS_CODE_ERROR)
			holds(t, attributesOf(failed.GetAttributes()), "error.type=tool_error", "beaver.outcome=upstream_failed")
			holds(t, attributesOf(c.span(t, clientKind, "DELETE").GetAttributes()), "http.response.status_code=409")
			holds(t, attributesOf(c.span(t, serverKind, "_OTHER").GetAttributes()), "error.type=-32601")

			holds(t, c.everything(), `"shop"`, "mcp.server.operation.duration", "beaver.upstream.duration")
			wantNone(t, c.everything(), "private", "127.0.0.1")
			equal(t, c.overGRPC, grpcExports)
		})
	}
}

func TestTheAPITakesItsTraceFromTheHeader(t *testing.T) {
	c := startCollector(t)
	r := serve(t, wrap(`can get x { path "/x" }`), ok, withTelemetry(telemetry.Config{}))
	r.succeeds("get_x", `{}`, "Traceparent", clientParent)
	r.worker.Close()
	wantOneTrace(t, c.span(t, serverKind, "tools/call get_x"), c.span(t, clientKind, "GET"), r.only().header.Get("Traceparent"))
}

func TestAnMCPUpstreamGetsTheTraceInMeta(t *testing.T) {
	c := startCollector(t)
	got := make(chan any, 1)
	notes := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	mcp.AddTool(notes, &mcp.Tool{Name: "find"}, func(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		got <- request.Params.Meta["traceparent"]
		return new(mcp.CallToolResult), nil, nil
	})
	upstream := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return notes }, &mcp.StreamableHTTPOptions{Stateless: true})
	r := serve(t, `mcp-upstream "notes" { url "UPSTREAM"; can "find" }`, upstream.ServeHTTP, withTelemetry(telemetry.Config{}))

	wantNone(t, r.rpc("tools/call", `{"name":"find","_meta":{"traceparent":"`+clientParent+`"}}`).body, "rror")
	r.worker.Close()
	wantOneTrace(t, c.span(t, serverKind, "tools/call find"), c.span(t, clientKind, "tools/call find"), fmt.Sprint(<-got))
	holds(t, c.everything(), "mcp.client.operation.duration")
}

func TestCallersCannotAddPrometheusSeries(t *testing.T) {
	r := serve(t, wrap(`can get x { path "/x" }`), ok, withTelemetry(telemetry.Config{Prometheus: "127.0.0.1:0"}))
	defer r.worker.Close()
	for i := range 20 {
		r.rpc("tools/call", `{"name":"get_x"}`)
		r.rpc("tools/call", fmt.Sprintf(`{"name":"invented%d"}`, i))
		r.rpc("prompts/get", fmt.Sprintf(`{"name":"invented%d"}`, i))
		r.rpc(fmt.Sprint("invented/", i), `{}`)
	}
	equal(t, r.take()[0].header.Get("Traceparent"), "")

	r.url = "http://" + regexp.MustCompile(`"metrics_addr":"(.*?)"`).FindStringSubmatch(r.logged())[1]
	page := r.do(http.MethodGet, "/metrics", "").body
	equal(t, len(regexp.MustCompile(`(?m)^mcp_server_operation_duration_seconds_count\{.*\} 20$`).FindAllString(page, -1)), 4)
	holds(t, page, `gen_ai_tool_name="get_x"`, "beaver_upstream_duration_seconds_bucket", "go_goroutines")
	wantNone(t, page, "invented")
}

func TestACollectorThatRefusesFailsNoCall(t *testing.T) {
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", refusing.URL+"/private-key")
	r := serve(t, wrap(`can get x { path "/x" }`), ok, withTelemetry(telemetry.Config{}))
	r.succeeds("get_x", `{}`)
	r.worker.Close()
	holds(t, r.logged(), "telemetry was not sent", "the collector: 404")
	wantNone(t, r.logged(), "private")
}

func TestTelemetrySettings(t *testing.T) {
	const endpoint, on, off = "OTEL_EXPORTER_OTLP_ENDPOINT=", "on", "off"
	for variables, want := range map[string]string{
		"OTEL_SDK_DISABLED=TRUE":          off,
		endpoint:                          off,
		endpoint + " OTEL_SERVICE_NAME=x": off,
		"OTEL_TRACES_EXPORTER=none OTEL_METRICS_EXPORTER=none":                         off,
		"OTEL_TRACES_EXPORTER=none":                                                    on,
		endpoint + " OTEL_METRICS_EXPORTER=prometheus OTEL_EXPORTER_PROMETHEUS_PORT=0": on,

		"OTEL_SDK_DISABLED=1":                            "true or false",
		"OTEL_TRACES_EXPORTER=jaeger":                    `OTEL_TRACES_EXPORTER has "jaeger"`,
		"OTEL_EXPORTER_OTLP_METRICS_PROTOCOL=http/json":  "OTEL_EXPORTER_OTLP_METRICS_PROTOCOL is",
		endpoint + "private:4317":                        "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL",
		"OTEL_EXPORTER_OTLP_HEADERS=private":             "HEADERS",
		"OTEL_EXPORTER_OTLP_HEADERS=key=private%zz":      "cannot be used",
		"OTEL_EXPORTER_OTLP_TIMEOUT=soon":                "cannot be used",
		"OTEL_EXPORTER_OTLP_CERTIFICATE=/no/such/ca.pem": "cannot be used",
		"OTEL_TRACES_SAMPLER=sometimes":                  "sampler",
		"OTEL_RESOURCE_ATTRIBUTES=private":               "KEY=VALUE",
		"OTEL_PROPAGATORS=b3":                            "tracecontext",
	} {
		t.Run(variables, func(t *testing.T) {
			startCollector(t)
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			options, got := pipeline.Options{Log: slog.New(slog.DiscardHandler)}, off
			if err := telemetry.Start(telemetry.Config{}, &options); err != nil {
				got = err.Error()
			} else if options.Monitor != nil {
				got = on
				options.Monitor.Close()
			}
			if got != want && (want == on || want == off || !strings.Contains(got, want)) {
				t.Errorf("got %q, want %q", got, want)
			}
			wantNone(t, got, "private")
		})
	}
}
