package main

import (
	"errors"
	"net/url"
	"strings"
)

// addOrigin keeps an origin as a browser sends it, since any other spelling would never match.
func addOrigin(origins *[]string) func(string) error {
	return func(text string) error {
		origin := strings.ToLower(strings.TrimSuffix(text, "/"))
		parsed, err := url.Parse(origin)
		if origin != "null" && (err != nil || parsed.Host == "" || origin != parsed.Scheme+"://"+parsed.Host || strings.Contains(origin, "*")) {
			return errors.New("an origin is a scheme and one host, such as https://app.example.com")
		}
		if parsed.Scheme == "https" && parsed.Port() == "443" || parsed.Scheme == "http" && parsed.Port() == "80" {
			origin = strings.TrimSuffix(origin, ":"+parsed.Port())
		}
		*origins = append(*origins, origin)
		return nil
	}
}
