package token

import (
	"fmt"
	"net/netip"
	"net/url"
)

// CheckIssuerURL says whether a URL is fit to fetch an issuer's keys through.
func CheckIssuerURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Fragment != "" {
		return fmt.Errorf("must be a URL such as https://id.example.com, with no user or fragment")
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	if loopback := address.IsLoopback() || parsed.Hostname() == "localhost"; parsed.Scheme != "https" && (parsed.Scheme != "http" || !loopback) {
		return fmt.Errorf("%.200q must use https, since it is not on loopback", text)
	}
	return nil
}
