package ir

import (
	"fmt"
	"net/textproto"
	"slices"

	"golang.org/x/net/http/httpguts"
)

// transportHeaders describe the connection or the length of the body, which are ours to describe.
var transportHeaders = []string{"Accept-Encoding", "Connection", "Content-Length", "Host", "Te", "Trailer", "Transfer-Encoding", "Upgrade"}

// HeaderName returns the name in its canonical form, and says if a policy cannot set that header.
func HeaderName(name string) (canonical string, err error) {
	switch canonical = textproto.CanonicalMIMEHeaderKey(name); {
	case !httpguts.ValidHeaderFieldName(name):
		err = fmt.Errorf("`%.100s` is not a header name; use letters, digits and `-`, with no `:`", name)
	case slices.Contains(transportHeaders, canonical):
		err = fmt.Errorf("the `%s` header follows from the request itself; remove it", canonical)
	}
	return canonical, err
}
