package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
)

// settings are the choices that the OpenTelemetry SDK leaves to its user. It
// reads every other variable itself.
type settings struct {
	// traces and metrics are OTLP protocols, and are empty when off.
	traces, metrics string
	// prometheus is the address of /metrics, and is empty when off.
	prometheus string
	propagate  bool
}

func (s settings) off() bool { return s.traces == "" && s.metrics == "" && s.prometheus == "" }

func readSettings(prometheus string) (s settings, err error) {
	switch strings.ToLower(variable("OTEL_SDK_DISABLED")) {
	case "true":
		return settings{prometheus: prometheus}, nil // The flag is no part of the SDK's settings.
	case "", "false":
	default:
		return s, errors.New("OTEL_SDK_DISABLED must be true or false")
	}
	if s.traces, err = protocolOf("TRACES", "otlp", "none"); err != nil {
		return s, err
	}
	if s.metrics, err = protocolOf("METRICS", "otlp", "prometheus", "none"); err != nil {
		return s, err
	}
	if s.prometheus = prometheus; prometheus == "" && slices.Contains(words("OTEL_METRICS_EXPORTER"), "prometheus") {
		s.prometheus = net.JoinHostPort(
			cmp.Or(variable("OTEL_EXPORTER_PROMETHEUS_HOST"), "127.0.0.1"), cmp.Or(variable("OTEL_EXPORTER_PROMETHEUS_PORT"), "9464"))
	}
	propagators := words("OTEL_PROPAGATORS")
	s.propagate = propagators == nil || slices.Contains(propagators, "tracecontext")
	if !s.propagate && s.traces != "" && !slices.Contains(propagators, "none") {
		return s, errors.New("OTEL_PROPAGATORS must include tracecontext, or be none")
	}
	return s, nil
}

// protocolOf returns the protocol in which a signal is pushed, or "" if it is not.
func protocolOf(signal string, known ...string) (string, error) {
	name := "OTEL_" + signal + "_EXPORTER"
	exporters := words(name)
	for _, exporter := range exporters {
		if !slices.Contains(known, exporter) {
			return "", fmt.Errorf("%s has %q, and takes only %s", name, exporter, strings.Join(known, ", "))
		}
	}
	endpointName, endpoint := otlpVariable(signal, "ENDPOINT")
	if wanted := slices.Contains(exporters, "otlp") || exporters == nil && endpoint != ""; !wanted || slices.Contains(exporters, "none") {
		return "", nil
	}
	// The value is not repeated, as it may hold a password.
	if parsed, err := url.Parse(endpoint); endpoint != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
		return "", fmt.Errorf("%s must be a URL such as http://localhost:4318", endpointName)
	}
	protocolName, protocol := otlpVariable(signal, "PROTOCOL")
	if protocol = cmp.Or(strings.ToLower(protocol), "http/protobuf"); protocol != "grpc" && protocol != "http/protobuf" {
		return "", fmt.Errorf("%s is %q, and must be grpc or http/protobuf", protocolName, protocol)
	}
	return protocol, nil
}

// otlpVariable prefers the signal's own variable to the general one.
func otlpVariable(signal, setting string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting; variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func words(name string) []string {
	return slices.Collect(strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(variable(name)), ",", " ")))
}
