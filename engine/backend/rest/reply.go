package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
)

// errorBodyLimit leaves room past what is shown, to recognise a secret that
// starts within it.
const errorBodyLimit = 32 << 10

func (x *exchange) read(ctx context.Context, response *http.Response, claim *buffer.Claim) (*call.Reply, error) {
	contentType := response.Header.Get("Content-Type")
	if response.StatusCode/100 != 2 {
		return nil, x.refusal(response, contentType)
	}
	length := response.ContentLength
	if x.request.GetMethod() == http.MethodHead {
		length = 0
	}
	body, err := claim.ReadAll(ctx, response.Body, length, x.maxReply)
	if errors.Is(err, buffer.ErrTooLarge) {
		size := "more"
		if length > 0 {
			size = fmt.Sprintf("%d bytes", length)
		}
		return nil, x.failf("succeeded (%s), but its reply is over the limit of %d bytes: it is %s of %s",
			status(response), x.maxReply, size, x.explain(cmp.Or(contentType, "an unknown type")))
	}
	if err != nil {
		return nil, x.failf("succeeded (%s), but its reply broke off: %s", status(response), x.explain(err.Error())).After(new(call.Setback))
	}
	reply := &call.Reply{
		Body:        body,
		ContentType: contentType,
		Verbatim:    x.request.GetRawResponse(),
		More:        hasNextPage(response.Header["Link"]),
	}
	if len(body) == 0 {
		reply.Status = status(response)
	}
	if count := response.Header["X-Total-Count"]; count != nil {
		if total, err := strconv.ParseUint(count[0], 10, 63); err == nil {
			reply.Total = &total
		}
	}
	return reply, nil
}

func (x *exchange) refusal(response *http.Response, contentType string) error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, errorBodyLimit)) // Part of an explanation is better than none.
	words := strings.TrimSpace(string(shape.Text(body, contentType)))
	answer := status(response)
	if wait := response.Header.Get("Retry-After"); wait != "" {
		answer += " (Retry-After: " + x.explain(wait) + ")"
	}
	failure := x.failf("answered %s", answer).After(call.Answered(response))
	if words != "" {
		failure.Setback.Lead, failure.Setback.Words = failure.Message, words
		failure.Message += ": " + x.explain(words)
	}
	return failure
}

// status uses the standard's words, since the upstream's own could hold anything.
func status(response *http.Response) string {
	return strings.TrimSpace(strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode))
}

// failf names the route by its template, which holds no argument and no secret.
func (x *exchange) failf(format string, args ...any) *call.Failure {
	return call.Failf(call.UpstreamFailed, "%s %s %s", x.request.GetMethod(), x.request.GetPath(), fmt.Sprintf(format, args...))
}

// explain makes words from outside safe to repeat.
func (x *exchange) explain(words string) string {
	return x.call.Secrets.MaskError(words, shape.MaxExplanation)
}

var (
	linkTarget = regexp.MustCompile(`<[^>]*>`)
	nextLink   = regexp.MustCompile(`(?i);\s*rel\s*=\s*(next\s*([,;]|$)|"([^"]*\s)?next(\s[^"]*)?")`)
)

func hasNextPage(links []string) bool {
	for _, link := range links {
		if nextLink.MatchString(linkTarget.ReplaceAllString(link, "")) {
			return true
		}
	}
	return false
}
