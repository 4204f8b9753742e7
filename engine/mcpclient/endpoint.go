package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// errorBodyLimit leaves room past what is shown, to recognise a secret that starts within it.
const errorBodyLimit = 32 << 10

// endpoint sends HTTP requests with an upstream's credentials. It follows no redirect.
type endpoint struct {
	*Options
	spec *beaverv1.McpEndpoint
	url  *url.URL
	// urlSecrets are the parts of the URL that must not be shown.
	urlSecrets secret.Set
	userAgent  []string
}

// ParseURL reads an upstream's address. Its errors do not repeat it, since it may hold a secret.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("it is not an absolute http or https URL")
	case parsed.User != nil:
		return nil, errors.New("it holds a user name or a password")
	}
	return parsed, nil
}

func newEndpoint(ctx context.Context, spec *beaverv1.McpEndpoint, o *Options) (*endpoint, error) {
	e := &endpoint{Options: o, spec: spec, userAgent: []string{"mcp-beaver/" + o.Version}}
	address, err := fill(ctx, o.Providers, spec.GetUrl(), &e.urlSecrets)
	if err != nil {
		return nil, err
	}
	if e.url, err = ParseURL(address.text); err != nil {
		return nil, fmt.Errorf("its URL cannot be used: %w", err)
	}
	for part := range strings.FieldsFuncSeq(e.url.Path+"/"+e.url.RawQuery, func(r rune) bool { return r == '/' || r == '&' || r == '=' }) {
		if len(part) >= secret.MinResultLength {
			e.urlSecrets.AddForErrors(part)
		}
	}
	return e, nil
}

var (
	jsonType    = []string{"application/json"}
	eitherType  = []string{"application/json, text/event-stream"}
	eventStream = []string{"text/event-stream"}
)

// do sends a request. It sends it a second time only after a 401, or a 403 to an
// owner's account, which say that the first did nothing, and only with a newly minted token.
func (e *endpoint) do(ctx context.Context, method string, target *url.URL, header http.Header, body []byte, secrets *secret.Set) (*http.Response, error) {
	secrets.Merge(&e.urlSecrets)
	header["User-Agent"] = e.userAgent
	if header["Accept"] = eventStream; body != nil {
		header["Accept"], header["Content-Type"] = eitherType, jsonType
	}
	for renewed := false; ; renewed = true {
		used, err := e.authorize(ctx, header, secrets)
		if err != nil {
			return nil, err
		}
		request := http.Request{Method: method, URL: target, Header: header, ContentLength: int64(len(body))}
		if body != nil {
			request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
			request.Body, _ = request.GetBody()
		}
		response, err := e.Transport.RoundTrip(request.WithContext(ctx))
		if err != nil || renewed || !e.renew(ctx, response.StatusCode, used) {
			return response, err
		}
		response.Body.Close()
		header = maps.Clone(header) // The transport may still be reading the first one.
	}
}

func (e *endpoint) authorize(ctx context.Context, header http.Header, secrets *secret.Set) (used []secret.Resolved, _ error) {
	for _, h := range e.spec.GetHeaders() {
		value, err := fill(ctx, e.Providers, h.GetValue(), secrets)
		if err != nil {
			return nil, err
		}
		if !httpguts.ValidHeaderFieldValue(value.text) {
			return nil, &CredentialError{errors.New("it holds a line break or a control character")}
		}
		if parts := h.GetValue().GetParts(); len(parts) == 1 && len(parts[0].GetText()) >= secret.MinResultLength {
			secrets.AddForErrors(value.text) // Any fixed header could be a key.
		}
		header.Set(h.GetName(), value.text)
		used = append(used, value.minted...)
	}
	return used, nil
}

func (e *endpoint) renew(ctx context.Context, status int, used []secret.Resolved) (renewed bool) {
	for _, value := range used {
		if status == http.StatusUnauthorized || status == http.StatusForbidden && value.Source.GetAccount() != "" {
			_, ok := e.Providers.Renew(ctx, value)
			renewed = renewed || ok
		}
	}
	return renewed
}

// refusal reads and closes an answer that is not a success.
func refusal(response *http.Response) (*StatusError, []byte) {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, errorBodyLimit)) // Part of an explanation is better than none.
	words := strings.TrimSpace(string(body))
	if location, _, _ := strings.Cut(response.Header.Get("Location"), "?"); location != "" {
		words = "it redirects to " + location + ", and redirects are not followed"
	}
	return &StatusError{Code: response.StatusCode, Header: response.Header, words: words}, body
}

// deliver is do for a message that has no response.
func (e *endpoint) deliver(ctx context.Context, method string, target *url.URL, header http.Header, body []byte, secrets *secret.Set) error {
	response, err := e.do(ctx, method, target, header, body, secrets)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if failed, _ := refusal(response); response.StatusCode/100 != 2 {
		return failed
	}
	return nil
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
}
