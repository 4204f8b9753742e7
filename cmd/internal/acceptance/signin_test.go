package acceptance

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"google.golang.org/grpc/codes"

	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const publicURL = "https://mcp.example.com"

func withPublicURL(config *fleet.Config) { config.Worker.PublicURL = publicURL }
func atRoot(config *fleet.Config)        { config.Root = "s" }

// issuer has only RFC 8414's metadata. The end-to-end tests have a real one.
type issuer struct {
	*httptest.Server
	key     atomic.Pointer[jose.JSONWebKey]
	fetches atomic.Int64
}

func newKey(id string) *jose.JSONWebKey {
	return &jose.JSONWebKey{KeyID: id, Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

func newIssuer(t *testing.T) *issuer {
	i, routes := new(issuer), http.NewServeMux()
	i.key.Store(newKey("first"))
	routes.HandleFunc("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"jwks_uri":"%[1]s/keys"}`, i.URL)
	})
	routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		i.fetches.Add(1)
		fmt.Fprintf(w, `{"keys":[{"kty":"future"},%s]}`, must(json.Marshal(i.key.Load().Public())))
	})
	i.Server = httptest.NewServer(routes)
	t.Cleanup(i.Close)
	return i
}

func (i *issuer) signIn(scopes ...string) pushOption {
	return func(request *beaverv1.PushRequest) {
		request.Admission = &beaverv1.Admission{SignIn: &beaverv1.SignIn{Issuer: i.URL + "/", Scopes: scopes}}
	}
}

type claims = map[string]any

func (i *issuer) token(changed claims) string { return i.tokenBy(jose.ES256, i.key.Load(), changed) }

func (i *issuer) tokenBy(algorithm jose.SignatureAlgorithm, key any, changed claims) string {
	all := claims{"iss": i.URL, "sub": "ada", "aud": publicURL + "/servers/s/mcp", "exp": time.Now().Add(time.Hour).Unix(), "scope": "read write"}
	maps.Copy(all, changed)
	return must(jwt.Signed(must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil))).Claims(all).Serialize())
}

func TestOnlyAValidJWTForThisServerSignsIn(t *testing.T) {
	r := newRig(t)
	issuer, w := newIssuer(t), r.worker("w", withPublicURL)
	r.push(grants("/x"), issuer.signIn("read"))

	metadata := "/.well-known/oauth-protected-resource/servers/s/sse"
	equal(t, send("GET", w.url+"/servers/s/sse", "", "").header.Get("WWW-Authenticate"),
		`Bearer realm="mcp-beaver", resource_metadata="`+publicURL+metadata+`", scope="read"`)
	holds(t, send("GET", w.url+metadata, "", "").body, `"resource":"`+publicURL+`/servers/s/sse"`, `"authorization_servers":["`+issuer.URL+`/"]`)

	for name, test := range map[string]struct {
		token  string
		status int
	}{
		"valid":              {issuer.token(nil), 200},
		"several audiences":  {issuer.token(claims{"aud": []string{"x", publicURL + "/servers/s"}}), 200},
		"scopes as a list":   {issuer.token(claims{"scope": nil, "scp": []string{"read"}}), 200},
		"scope as a list":    {issuer.token(claims{"scope": []string{"read"}}), 200},
		"bound to a key":     {issuer.token(claims{"cnf": claims{"jkt": "x"}}), 401},
		"another server":     {issuer.token(claims{"aud": publicURL + "/servers/s2/mcp"}), 401},
		"the whole host":     {issuer.token(claims{"aud": publicURL}), 401},
		"the Host header":    {issuer.token(claims{"aud": w.url + "/servers/s/mcp"}), 401},
		"an empty audience":  {issuer.token(claims{"aud": ""}), 401},
		"another issuer":     {issuer.token(claims{"iss": issuer.URL + "/tenant"}), 401},
		"expired":            {issuer.token(claims{"exp": time.Now().Add(-time.Second).Unix()}), 401},
		"everlasting":        {issuer.token(claims{"exp": nil}), 401},
		"early":              {issuer.token(claims{"nbf": time.Now().Add(time.Hour).Unix()}), 401},
		"another key":        {issuer.tokenBy(jose.ES256, newKey("first"), nil), 401},
		"an unknown key":     {issuer.tokenBy(jose.ES256, newKey("unknown"), nil), 401},
		"a shared secret":    {issuer.tokenBy(jose.HS256, must(json.Marshal(issuer.key.Load().Public())), nil), 401},
		"too little scope":   {issuer.token(claims{"scope": "reader"}), 403},
		"a caller token too": {r.token("server:s").GetSecret(), 200},
	} {
		got := w.getX(test.token)
		if got.status != test.status {
			t.Errorf("%s: got %d %s, want %d", name, got.status, got.body, test.status)
		}
		holds(t, got.header.Get("WWW-Authenticate"), map[int]string{401: `error="invalid_token"`, 403: `error="insufficient_scope"`}[test.status])
	}
	equal(t, r.authorization.Load(), any(""))
	equal(t, r.upstreamCalls.Load(), 5)
}

func TestAnIssuersNewKeyReplacesItsOld(t *testing.T) {
	r := newRig(t)
	issuer, w := newIssuer(t), r.worker("w", withPublicURL)
	r.push(grants("/x"), issuer.signIn())
	old := issuer.token(nil)
	equal(t, w.getX(old).status, 200)

	issuer.key.Store(newKey("second"))
	r.eventually("the new key works", func() bool { return w.getX(issuer.token(nil)).status == 200 })
	equal(t, w.getX(old).status, 401)
	equal(t, issuer.fetches.Load(), 2)
}

func TestAnIssuerThatIsDownOrUnsafeAdmitsNobody(t *testing.T) {
	r := newRig(t)
	issuer, w := newIssuer(t), r.worker("w", withPublicURL)
	r.push(grants("/x"), issuer.signIn())
	issuer.Close()
	equal(t, w.getX(issuer.token(nil)).status, 503)

	_, err := r.tryPush(grants("/x"), func(request *beaverv1.PushRequest) {
		request.Admission = &beaverv1.Admission{SignIn: &beaverv1.SignIn{Issuer: "http://id.example.com"}}
	})
	failsWith(t, err, codes.InvalidArgument, "must use https")
}
