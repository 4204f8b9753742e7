package agent

import (
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// Host returns a URL's host and port in one spelling, or "" if it has none.
func Host(text string) string {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" {
		return ""
	}
	host := strings.ToLower(parsed.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimSuffix(host, ".")
	if port, _ := strconv.Atoi(parsed.Port()); port != 0 && port != 80 && port != 443 {
		return host + ":" + strconv.Itoa(port)
	}
	return host
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b string) bool {
	first, firstErr := url.Parse(a)
	second, secondErr := url.Parse(b)
	return firstErr == nil && secondErr == nil && first.Host != "" && first.Scheme == second.Scheme && strings.EqualFold(first.Host, second.Host)
}
