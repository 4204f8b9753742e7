package manifest

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const defaultTimeout = 30 * time.Second

// connection is an upstream, and what it gives to each request that uses it.
type connection struct {
	name string
	api  *beaverv1.HttpUpstream
	// prefix is the end of a base URL that holds secrets, which goes in front of each path.
	prefix      string
	contentType string
	timeout     *durationpb.Duration
	retry       *beaverv1.Retry
	breaker     string
}

func (c *compiler) newConnection(name string) *connection {
	k := &connection{name: name, api: new(beaverv1.HttpUpstream), timeout: durationpb.New(defaultTimeout)}
	c.Policy.Upstreams = append(c.Policy.Upstreams, &beaverv1.Upstream{Name: name, Kind: &beaverv1.Upstream_Http{Http: k.api}})
	return k
}

func (c *compiler) connection(v *yamltree.Value) {
	fields, k := v.AsBlock("type", "base_url", "auth", "headers", "timeout_ms", "retry"), c.newConnection(v.Name)
	c.connections[v.Name] = k
	fields.Need("type").AsOneOf("rest")
	if address := fields.Need("base_url"); address.Expect(yamltree.String) {
		base := address.Text
		// All of a base URL that holds a secret is masked in results, and the words of its path are no secret.
		if checkURL(address, base); secretReference.MatchString(base) {
			base, k.prefix = splitOrigin(strings.TrimRight(base, "/"))
			c.withSecrets(k.prefix, false)
		}
		k.api.BaseUrl = c.withSecrets(base, false)
	}
	c.headers(k, fields.Get("headers"))
	c.auth(k, fields.Get("auth"))
	k.timeout = cmp.Or(duration(fields.Get("timeout_ms"), 0, 1000, time.Millisecond), k.timeout)
	if retry := fields.Get("retry").AsBlock("max_attempts", "backoff_ms"); retry != nil {
		k.retry = &beaverv1.Retry{Attempts: retry.Need("max_attempts").AsCount(1, 1, 10), Backoff: duration(retry.Need("backoff_ms"), 100, 100, time.Millisecond)}
	}
	if breaker := proto.CloneOf(c.settings.breaker); breaker != nil {
		k.breaker = "connection " + v.Name
		breaker.Name, c.Policy.CircuitBreakers = k.breaker, append(c.Policy.CircuitBreakers, breaker)
	}
}

var webScheme = regexp.MustCompile(`(?i)^https?://`)

// checkURL judges as much of a URL as can be known without its secrets.
func checkURL(v *yamltree.Value, address string) {
	if at := secretReference.FindStringIndex(address); at != nil && at[0] == 0 {
		address = "https://" + strings.Replace(address, "://", ".", 1)
	}
	_, err := rest.ParseBaseURL(secretReference.ReplaceAllString(address, "1"))
	if !webScheme.MatchString(address) {
		err = errors.New("it does not start with http:// or https://")
	}
	if err != nil {
		v.Errorf("cannot be used, since %v; write one such as `https://api.example.com/v1`", err)
	}
}

// splitOrigin cuts a URL after its host, or after a secret that stands for all up to there.
func splitOrigin(address string) (origin, rest string) {
	host := 0
	if scheme := strings.Index(address, "://"); scheme >= 0 && scheme == strings.IndexAny(address, "/?")-1 {
		host = scheme + len("://")
	}
	end := host + strings.IndexAny(address[host:]+"/", "/?#")
	return address[:end], address[end:]
}

func (c *compiler) headers(k *connection, v *yamltree.Value) {
	seen := map[string]bool{}
	for _, header := range v.AsEntries() {
		name, written := headerName(header, header.Name), headerText(header)
		switch {
		case seen[name]:
			header.Errorf("is given twice, in different cases; keep one")
		case secretReference.MatchString(written), written != "" && (name == "Authorization" || credentialHeader.MatchString(name)):
			c.addCredential(k, name, written)
		default:
			k.api.Headers = append(k.api.Headers, &beaverv1.FixedHeader{Name: name, Value: written})
		}
		if seen[name] = true; name == "Content-Type" {
			k.contentType = prose(header)
		}
	}
}

// credentialHeader is narrower than credentialName, since a value that it takes for
// a secret is masked in results.
var credentialHeader = regexp.MustCompile(`(?i)(api-?key|token|secret|password|cookie)$`)

func headerName(v *yamltree.Value, name string) string {
	canonical, err := ir.HeaderName(name)
	if err != nil {
		v.Errorf("%v", err)
	}
	return canonical
}

func headerText(v *yamltree.Value) string {
	written := strings.TrimSpace(v.AsScalar())
	if !httpguts.ValidHeaderFieldValue(written) {
		v.Errorf("a header cannot hold a line break or a control character; remove it")
	}
	return written
}

var schemePrefix = regexp.MustCompile(`^[A-Za-z]+ `)

// addCredential keeps a scheme such as "Bearer " apart, so that the rest is masked wherever it appears.
func (c *compiler) addCredential(k *connection, header, written string) {
	prefix := schemePrefix.FindString(written)
	k.setCredential(header, prefix, c.withSecrets(written[len(prefix):], false))
}

// setCredential replaces any header of that name.
func (k *connection) setCredential(header, prefix string, value *beaverv1.Value) {
	k.api.Headers = slices.DeleteFunc(k.api.Headers, func(h *beaverv1.FixedHeader) bool { return h.GetName() == header })
	k.api.Credentials = slices.DeleteFunc(k.api.Credentials, func(other *beaverv1.Credential) bool { return other.GetHeader() == header })
	k.api.Credentials = append(k.api.Credentials, &beaverv1.Credential{Placement: &beaverv1.Credential_Header{Header: header}, Prefix: prefix, Value: value})
}

func (c *compiler) auth(k *connection, v *yamltree.Value) {
	keys := []string{"token", "username", "password", "header_name", "header_value"}
	auth := v.AsBlock(append(keys, "type")...)
	filled := func(key string) string {
		v := auth.Need(key)
		written := headerText(v)
		if v.Is(yamltree.String) && written == "" {
			v.Errorf("is empty, so no credential would be sent; fill it in, or use `type: none`")
		}
		return written
	}
	var used []string
	switch auth.Need("type").AsOneOf("none", "bearer", "basic", "custom_header", "custom") {
	case "bearer":
		used = []string{"token"}
		k.setCredential("Authorization", "Bearer ", c.withSecrets(filled("token"), false))
	case "basic":
		used = []string{"username", "password"}
		password := auth.Get("password").AsScalar()
		k.setCredential("Authorization", "Basic ", c.withSecrets(filled("username")+":"+password, true))
		if password != "" && !secretReference.MatchString(password) {
			c.Policy.Secrets = append(c.Policy.Secrets, &beaverv1.DeclaredSecret{Name: "the password of " + k.name, Value: ir.Value("literal", password)})
		}
	case "custom_header", "custom":
		used = []string{"header_name", "header_value"}
		name := "X-Api-Key"
		if stated := auth.Get("header_name"); stated.Expect(yamltree.String) {
			name = headerName(stated, stated.Text)
		}
		c.addCredential(k, name, filled("header_value"))
	}
	auth.Ignore("with this `type`", slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(used, key) })...)
}

// connectionNamed returns a stand-in after a fault.
func (c *compiler) connectionNamed(v *yamltree.Value) *connection {
	name := v.AsString()
	if c.connections[name] == nil && v.Is(yamltree.String) {
		c.refuse(v, "there is no connection `%.100s`; %s", name, diagnostic.SuggestKey(&c.references, name, c.connections))
	}
	return cmp.Or(c.connections[name], new(connection))
}
