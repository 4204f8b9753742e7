package controlplane

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/access"
	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/accounts"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxBodyBytes = 8 << 20

// httpHandler serves the admin API as JSON, at the routes in routes.yaml.
func (p *Plane) httpHandler(ctx context.Context) (http.Handler, error) {
	api := runtime.NewServeMux(
		// An owner such as acme%2F%40ops1 is one segment.
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		// Unlike the default, this refuses a field that it does not know.
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &runtime.JSONPb{
			MarshalOptions: protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true},
		}),
		runtime.WithErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, err)
		}),
		runtime.WithForwardResponseOption(writeSuccessStatus),
	)
	if err := beaverv1.RegisterAdminServiceHandlerClient(ctx, api, beaverv1.NewAdminServiceClient(localConn{p.admin})); err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, accounts.CallbackPath) {
			p.admin.Accounts.ServeHTTP(w, r)
			return
		}
		if !p.allowsOrigin(r) {
			writeError(w, status.Error(codes.PermissionDenied, "this Origin is not allowed; --allow-origin adds one"))
			return
		}
		if r.URL.Path == "/healthz" {
			_, _ = io.WriteString(w, `{"status":"ok"}`)
			return
		}
		principal, err := p.admin.Gate.Authenticate(r.Header.Values("Authorization"))
		if err != nil {
			writeError(w, err)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		api.ServeHTTP(w, r.WithContext(access.With(r.Context(), principal)))
	}), nil
}

func (p *Plane) allowsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" || slices.Contains(p.config.AllowedOrigins, origin) {
		return true
	}
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host != "" && strings.EqualFold(parsed.Host, r.Host)
}

func writeSuccessStatus(_ context.Context, w http.ResponseWriter, response proto.Message) error {
	switch response.(type) {
	case *beaverv1.CreateTokenResponse, *beaverv1.AddOwnerServerResponse:
		w.WriteHeader(http.StatusCreated)
	case *beaverv1.RevokeTokenResponse, *beaverv1.PutSecretResponse, *beaverv1.RemoveSecretResponse, *beaverv1.RemoveConnectionResponse:
		w.WriteHeader(http.StatusNoContent)
	}
	return nil
}

var errorTypes = map[int]string{
	http.StatusBadRequest:         "invalid_request",
	http.StatusUnauthorized:       "unauthorized",
	http.StatusForbidden:          "forbidden",
	http.StatusNotFound:           "not_found",
	http.StatusConflict:           "conflict",
	http.StatusNotImplemented:     "not_supported",
	http.StatusServiceUnavailable: "unavailable",
}

// writeError answers with a gRPC status in its HTTP form.
func writeError(w http.ResponseWriter, err error) {
	failure := status.Convert(err)
	code := runtime.HTTPStatusFromCode(failure.Code())
	var body struct {
		Error struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		} `json:"error"`
	}
	body.Error.Type, body.Error.Message = "internal", failure.Message()
	if name, known := errorTypes[code]; known {
		body.Error.Type = name
	}
	if code == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}
