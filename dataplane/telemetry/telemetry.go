// Package telemetry reports a worker's requests as OpenTelemetry traces and
// metrics, and to Prometheus.
//
// It records only names that a policy or the protocol defines. Arguments, results,
// addresses, callers and the words of errors never reach it or never leave it.
package telemetry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

const (
	scope = "github.com/mcp-beaver/mcp-beaver"
	// flushTimeout is how long a collector that is down can delay an exit.
	flushTimeout = 3 * time.Second
	// maxSeries is for each metric. The SDK's default is too few for a fleet's tools.
	maxSeries = 10_000
)

// buckets are the MCP conventions' own, in seconds, and two more for calls that take less than those foresee.
var buckets = metric.WithExplicitBucketBoundaries(0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)

// Config is what the standard OTEL_* variables do not say.
type Config struct {
	// Service is the default of service.name.
	Service string
	// Prometheus, when set, is the address on which to serve /metrics.
	Prometheus string
}

// monitor implements pipeline.Monitor.
type monitor struct {
	log *slog.Logger
	// tracer is nil when traces are off.
	tracer     trace.Tracer
	propagator propagation.TextMapPropagator
	// These are nil when metrics are off.
	served, proxied, performed metric.Float64Histogram

	closers []func(context.Context) error
}

// Start gives the options a Monitor, and a Log that names each call's trace. It
// leaves them alone unless telemetry is asked for, and fails on a bad setting.
func Start(config Config, options *pipeline.Options) error {
	s, err := readSettings(config.Prometheus)
	if err != nil || s.off() {
		return err
	}
	m := &monitor{log: options.Log, propagator: propagation.NewCompositeTextMapPropagator()}
	if s.propagate {
		m.propagator = propagation.TraceContext{}
	}
	complaints := hearSDK(m.log)
	ctx := context.Background()
	identity, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithAttributes(
		attribute.String("service.name", cmp.Or(config.Service, "mcp-beaver")),
		attribute.String("service.version", options.Version),
		attribute.String("service.instance.id", rand.Text()),
	), resource.WithFromEnv())
	if err != nil {
		return errors.New("OTEL_RESOURCE_ATTRIBUTES must be KEY=VALUE pairs, with commas between them")
	}
	if err := errors.Join(m.startTraces(ctx, s, identity), m.startMetrics(ctx, s, identity), complaints.takeOver()); err != nil {
		return err
	}
	if options.Monitor = m; m.tracer != nil {
		options.Log = slog.New(tracedLog{m.log.Handler()})
	}
	return nil
}

func (m *monitor) startTraces(ctx context.Context, s settings, identity *resource.Resource) (err error) {
	var exporter sdktrace.SpanExporter
	switch s.traces {
	case "":
		return nil
	case "grpc":
		exporter, err = otlptracegrpc.New(ctx)
	default:
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return fmt.Errorf("the exporter of traces: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(identity), sdktrace.WithBatcher(exporter))
	m.tracer, m.closers = provider.Tracer(scope), append(m.closers, provider.Shutdown)
	return nil
}

func (m *monitor) startMetrics(ctx context.Context, s settings, identity *resource.Resource) (err error) {
	var readers []sdkmetric.Option
	if s.metrics != "" {
		var exporter sdkmetric.Exporter
		if s.metrics == "grpc" {
			exporter, err = otlpmetricgrpc.New(ctx)
		} else {
			exporter, err = otlpmetrichttp.New(ctx)
		}
		if err != nil {
			return fmt.Errorf("the exporter of metrics: %w", err)
		}
		readers = append(readers, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter)))
	}
	if s.prometheus != "" {
		reader, err := m.servePrometheus(s.prometheus)
		if err != nil {
			return err
		}
		readers = append(readers, sdkmetric.WithReader(reader))
	}
	if readers == nil {
		return nil
	}
	provider := sdkmetric.NewMeterProvider(append(readers, sdkmetric.WithResource(identity), sdkmetric.WithCardinalityLimit(maxSeries))...)
	m.closers = append(m.closers, provider.Shutdown)
	histogram := func(name, description string) metric.Float64Histogram {
		made, failed := provider.Meter(scope).Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description), buckets)
		err = errors.Join(err, failed)
		return made
	}
	m.served = histogram("mcp.server.operation.duration", "How long a caller's request took.")
	m.proxied = histogram("mcp.client.operation.duration", "How long a request to an upstream MCP server took.")
	m.performed = histogram("beaver.upstream.duration", "How long a request to any other upstream took.")
	return err
}

func (m *monitor) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	var group errgroup.Group
	for _, closer := range m.closers {
		group.Go(func() error { return closer(ctx) })
	}
	if err := group.Wait(); err != nil {
		warn(m.log, err)
	}
}
