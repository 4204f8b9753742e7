package netguard

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

func TestOnlyPublicAddressesAreAllowed(t *testing.T) {
	for want, texts := range map[bool]string{
		true: `1.2.3.4 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.254 ::ffff:1.2.3.4 2a00::1 2001:200::1 64:ff9b::1.2.3.4`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.255.254 169.254.0.1 168.63.129.16 172.16.0.1
			172.31.255.255 192.0.0.1 192.0.2.1 192.168.0.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 fc00::1 fd12::1 fe80::1 fe80::1%eth0 fec0::1 ff02::1
			64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 2001:db8::1%eth0`,
	} {
		for text := range strings.FieldsSeq(texts) {
			if Allowed(netip.MustParseAddr(text)) != want {
				t.Errorf("Allowed(%s) is not %v", text, want)
			}
		}
	}
	if Allowed(netip.Addr{}) {
		t.Error("no address at all is allowed")
	}
}

type hosts map[string]string

func (h hosts) LookupNetIP(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
	for text := range strings.FieldsSeq(h[host]) {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses, nil
}

func TestCheckURL(t *testing.T) {
	resolver := hosts{"public.test": "1.2.3.4 2a00::1", "mixed.test": "1.2.3.4 10.0.0.1"}
	for text, want := range map[string]string{
		"https://Public.test:8443/mcp": "",
		"https://1.2.3.4/":             "",
		"http://public.test/":          "not an https URL",
		"public.test":                  "not an https URL",
		"https://me:pw@public.test/":   "user name",
		"https://unknown.test/":        "cannot be found",
		"https://mixed.test/":          "public address",
		"https://127.0.0.1/":           "public address",
		"https://[::ffff:7f00:1]/":     "public address",
		"https://LOCALHOST./":          "public address",
		"https://app.localhost/":       "public address",
	} {
		if err := CheckURL(t.Context(), resolver, text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func counting(t *testing.T) (*httptest.Server, *atomic.Int32) {
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	return server, requests
}

func get(transport *http.Transport, address string) error {
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err == nil {
		response.Body.Close()
	}
	return err
}

func TestTheDialledAddressDecides(t *testing.T) {
	server, requests := counting(t)
	base := new(http.Transport)
	if err := get(base, server.URL); err != nil { // This leaves a connection that must not be shared.
		t.Fatal(err)
	}
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		if err := get(Transport(base), strings.Replace(server.URL, "127.0.0.1", host, 1)); !errors.Is(err, ErrPrivate) {
			t.Errorf("%s gave %v", host, err)
		}
	}
	if requests.Load() != 1 {
		t.Errorf("the server had %d requests, want 1", requests.Load())
	}
}

func TestAProxyIsNeverUsed(t *testing.T) {
	server, direct := counting(t)
	proxy, proxied := counting(t)
	base := &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }}
	if err := get(guarded(base, netip.Addr.IsLoopback), server.URL); err != nil || direct.Load() != 1 || proxied.Load() != 0 {
		t.Errorf("got %v, with %d direct and %d proxied requests", err, direct.Load(), proxied.Load())
	}
}
