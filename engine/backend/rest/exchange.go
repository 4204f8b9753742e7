package rest

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// exchange is one call's request.
type exchange struct {
	*Operation
	call       *call.Call
	filledPath string
	query      string
	// content is shared, and empty, for the many requests that are only a URL.
	*content

	base *base
	// credentials are in the order of the upstream's.
	credentials []secret.Resolved
}

// content is what a request carries beside its URL.
type content struct {
	headers, cookies pairs
	body             []byte
	bodyType         string
}

var noContent = new(content)

// Perform sends the request. It sends it a second time only after a 401, which
// says that the first did nothing, and only with a newly minted token.
func (x *exchange) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	if err := x.resolve(ctx); err != nil {
		return nil, err
	}
	target, err := x.base.join(x.filledPath, x.query)
	if err != nil {
		return nil, err
	}

	response, err := x.follow(ctx, target)
	if err == nil && response.StatusCode == http.StatusUnauthorized && x.renew(ctx) {
		discard(response)
		response, err = x.follow(ctx, target)
	}
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return x.read(ctx, response, claim)
}

// resolve reads the base URL and the credentials, and marks them as secret.
func (x *exchange) resolve(ctx context.Context) (err error) {
	if x.base, err = x.upstream.resolveBase(ctx); err != nil {
		return err
	}
	for _, segment := range x.base.hiddenEverywhere {
		x.call.Secrets.Add(segment)
	}
	x.call.Secrets.AddForErrors(x.base.hiddenInErrors...)

	for _, credential := range x.upstream.spec.GetCredentials() {
		value, err := x.upstream.providers.Resolve(ctx, credential.GetValue())
		if err != nil {
			return call.Failf(call.Unavailable, "the credential for the upstream cannot be read: %v", err)
		}
		if credential.GetHeader() != "" && !httpguts.ValidHeaderFieldValue(value.Text) {
			return call.Failf(call.Unavailable, "the credential for the upstream holds a line break or a control character")
		}
		x.call.Secrets.AddCredential(credential.GetPrefix(), value.Text)
		x.credentials = append(x.credentials, value)
	}
	return nil
}

func (x *exchange) renew(ctx context.Context) (renewed bool) {
	for i, rejected := range x.credentials {
		if fresh, ok := x.upstream.providers.Renew(ctx, rejected); ok {
			x.call.Secrets.Add(fresh.Text)
			x.credentials[i], renewed = fresh, true
		}
	}
	return renewed
}

// newRequest adds the credentials and everything else that is not in target.
func (x *exchange) newRequest(target url.URL) http.Request {
	header := maps.Clone(x.header)
	for _, h := range x.headers {
		header[h.name] = []string{h.value}
	}
	for i, credential := range x.upstream.spec.GetCredentials() {
		value := credential.GetPrefix() + x.credentials[i].Text
		if name := credential.GetQuery(); name != "" {
			target.RawQuery = withParameter(target.RawQuery, name, value)
		} else {
			header.Set(credential.GetHeader(), value)
		}
	}
	maps.Copy(header, x.call.Forwarded)
	if x.cookies != nil {
		header.Set("Cookie", withCookies(header.Get("Cookie"), x.cookies))
	}

	request := http.Request{Method: x.request.GetMethod(), URL: &target, Header: header}
	if x.body != nil {
		header["Content-Type"] = []string{x.bodyType}
	}
	if len(x.body) > 0 {
		request.ContentLength = int64(len(x.body))
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
		request.Body, _ = request.GetBody()
	}
	return request
}

// send makes one round trip. It goes to the transport directly, since a client
// would follow redirects by rules that are not ours.
func (x *exchange) send(ctx context.Context, target url.URL) (*http.Response, error) {
	request := x.newRequest(target)
	x.call.Secrets.AddForErrors(request.URL.RawQuery)
	response, err := x.upstream.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, x.failf("failed: %s", x.explain(err.Error())).After(call.Unanswered(err))
	}
	return response, nil
}

// discard reads a little of an unwanted body, which usually frees its connection.
func discard(response *http.Response) {
	_, _ = io.CopyN(io.Discard, response.Body, 4096)
	response.Body.Close()
}
