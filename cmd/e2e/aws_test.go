//go:build e2e

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// A tapped service is reached by Beaver only through a proxy that counts requests.
type tapped struct {
	// direct is for the test's own client.
	direct   aws.Config
	env      []string
	requests atomic.Int64
}

func tap(t *testing.T, addr string) *tapped {
	s := &tapped{direct: aws.Config{
		Region: "eu-north-1", BaseEndpoint: new("http://" + addr),
		Credentials: credentials.NewStaticCredentialsProvider(component.AWSAccessKey, component.AWSSecretKey, ""),
	}}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	s.env = component.AWSEnv(proxy.URL)
	return s
}

func (s *tapped) serve(t *testing.T, command, file string) string {
	addr := freeAddr(t)
	cmd := component.Beaver.Command(t.Context(), command, file, "--http", addr)
	cmd.Env = append(cmd.Env, s.env...)
	start(t, command, cmd, component.Answers("http://"+addr+"/healthz"))
	return "http://" + addr
}

// refuses wants each call to fail with no request, on a tap that has seen others.
func (s *tapped) refuses(t *testing.T, client session, tool string, calls ...args) {
	t.Helper()
	before := s.requests.Load()
	for _, arguments := range calls {
		if result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}); err != nil || !result.IsError {
			t.Errorf("%s %.100v was not refused (%v)", tool, arguments, err)
		}
	}
	if after := s.requests.Load(); before == 0 || after != before {
		t.Errorf("the service had %d requests before the refusals, and %d after", before, after)
	}
}

func plainResult(t *testing.T, client session, tool string, arguments args) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatal(err)
	}
	return textOf(t, result)
}

func TestSSMServesOneParameterOfMoto(t *testing.T) {
	t.Parallel()
	const file = "../../examples/aws/deploy-token.mcp.kdl"
	addr := freeAddr(t)
	moto, err := component.StartMoto(t.Context(), t.TempDir(), addr)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "moto", moto)
	service := tap(t, addr)
	for _, name := range []string{"/agents/deploy-token", "/agents/root-token"} {
		input := &ssm.PutParameterInput{Name: &name, Value: new("value of " + name), Type: ssmtypes.ParameterTypeSecureString}
		if _, err := ssm.NewFromConfig(service.direct).PutParameter(t.Context(), input); err != nil {
			t.Fatal(err)
		}
	}
	fleet := startFleetOf(t, 1, service.env...)
	for _, to := range []target{{URL: service.serve(t, "serve-ssm", file) + "/mcp"}, fleet.push(t, file, "deploy-token").at(fleet.balancer)} {
		client := goModern.connect(t, to)
		for tool, arguments := range map[string]args{"get_parameter": {"name": "/agents/deploy-token"}, "get_deploy_token": {}} {
			const want = `{"name":"/agents/deploy-token","type":"SecureString","value":"value of /agents/deploy-token","version":1}`
			if got := plainResult(t, client, tool, arguments); got != want {
				t.Errorf("%s gave %s", tool, got)
			}
		}
		service.refuses(t, client, "get_parameter", args{"name": "/agents/root-token"}, args{"name": "/agents/deploy-token:1"})
	}
}

func TestS3PublishesToMinio(t *testing.T) {
	t.Parallel()
	const bucket, maxBytes = "acme-public", 8 << 20
	addr := freeAddr(t)
	minio, err := component.StartMinio(t.Context(), t.TempDir(), addr)
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "MinIO", minio)
	service := tap(t, addr)
	store := s3.NewFromConfig(service.direct, func(o *s3.Options) { o.UsePathStyle = true })
	if _, err := store.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new(bucket)}); err != nil {
		t.Fatal(err)
	}
	base := service.serve(t, "serve-s3", "../../examples/aws/screenshots.mcp.kdl")
	client := goModern.connect(t, target{URL: base + "/mcp"})
	content := make([]byte, maxBytes+1)
	_, _ = rand.Read(content)
	upload := func(key string, size int, contentType string) args {
		return args{"key": key, "content_base64": base64.StdEncoding.EncodeToString(content[:size]), "content_type": contentType}
	}

	plainResult(t, client, "put_object", upload("by/mcp.png", maxBytes, "image/png"))
	body, _ := json.Marshal(upload("by/api.png", maxBytes, "image/png"))
	response, err := http.Post(base+"/api/put_object", "application/json", bytes.NewReader(body))
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("/api answered %v, %v", response, err)
	}
	for _, key := range []string{"by/mcp.png", "by/api.png"} {
		object, err := store.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new(bucket), Key: new("screenshots/" + key)})
		if err != nil {
			t.Fatal(err)
		}
		if stored, _ := io.ReadAll(object.Body); object.Body.Close() != nil || !bytes.Equal(stored, content[:maxBytes]) {
			t.Errorf("%s was stored as %d other bytes", key, len(stored))
		}
		want := fmt.Sprintf(`{"key":"screenshots/%[1]s","url":"https://files.example.com/screenshots/%[1]s","bytes":8388608,"content_type":"image/png"}`, key)
		if got := plainResult(t, client, "get_object_url", args{"key": key}); got != want {
			t.Errorf("got %s", got)
		}
	}
	service.refuses(t, client, "put_object", upload("big.png", maxBytes+1, "image/png"), upload("../out.png", 1, "image/png"), upload("a.html", 1, "text/html"))
	if result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_object_url", Arguments: args{"key": "big.png"}}); err != nil || !result.IsError {
		t.Errorf("an object that is not there has a URL (%v)", err)
	}

	keys := []string{"private/other.png"}
	for i := range 230 {
		keys = append(keys, fmt.Sprintf("screenshots/many/%03d.png", i))
	}
	for _, key := range keys {
		if _, err := store.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new(bucket), Key: &key, Body: strings.NewReader("x")}); err != nil {
			t.Fatal(err)
		}
	}
	for prefix, want := range map[string]string{"": "200 true", "many/2": "30 false", "/by/": "2 false", "private": "0 false"} {
		var listing struct {
			Objects   []struct{ Key string }
			Truncated bool
		}
		text := plainResult(t, client, "list_objects", args{"prefix": prefix})
		if err := json.Unmarshal([]byte(text), &listing); err != nil || fmt.Sprint(len(listing.Objects), listing.Truncated) != want || strings.Contains(text, "private") {
			t.Errorf("listing %q gave %.300s, want %s", prefix, text, want)
		}
	}
}
