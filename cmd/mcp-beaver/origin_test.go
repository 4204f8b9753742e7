package main

import (
	"strings"
	"testing"
)

func TestAnOriginIsKeptAsABrowserSendsIt(t *testing.T) {
	for given, want := range map[string]string{
		"https://App.example.com/": "https://app.example.com", "https://app.example.com:443": "https://app.example.com",
		"http://[::1]:6274": "http://[::1]:6274", "null": "null",
		"app.example.com": "", "localhost:3000": "", "https://app.example.com/page": "", "https://*.example.com": "", "*": "", "%": "",
	} {
		var origins []string
		if err := addOrigin(&origins)(given); strings.Join(origins, ",") != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q and %v", given, origins, err)
		}
	}
}
