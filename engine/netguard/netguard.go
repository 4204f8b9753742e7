// Package netguard keeps a URL that no operator wrote from reaching the machine
// that we run on, or the network around it.
//
// A name can resolve to one address when it is checked and to another when it is
// used, so the decision that counts is made on the address that is dialled.
package netguard

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrPrivate is the refusal of an address. It does not say which address, since
// that would tell a stranger what our resolver knows.
var ErrPrivate = errors.New("it is not at a public address")

var (
	// special holds the ranges that are not reachable across the internet, beside
	// those that netip knows.
	special = prefixes(
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // Documentation.
		"2001::/23", "2002::/16", // Teredo and 6to4 lead to any IPv4 address.
		"168.63.129.16/32", // Azure's host services, at what looks like a public address.
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	// nat64 is how a network with only IPv6 reaches IPv4.
	nat64 = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (parsed []netip.Prefix) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

// Allowed reports whether an address is public.
func Allowed(address netip.Addr) bool {
	if address = address.Unmap(); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Resolver finds a name's addresses, as net.DefaultResolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// CheckURL accepts an https URL with no credentials in it, whose host has only
// public addresses now. It gives an early answer, and is no substitute for Transport.
// Its errors do not repeat the URL.
func CheckURL(ctx context.Context, resolver Resolver, text string) error {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Scheme != "https" || parsed.Hostname() == "":
		return errors.New("it is not an https URL")
	case parsed.User != nil:
		return errors.New("it holds a user name or a password")
	}
	host := strings.ToLower(parsed.Hostname())
	if strings.HasSuffix("."+strings.TrimSuffix(host, "."), ".localhost") {
		return ErrPrivate
	}
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		if addresses, err = resolver.LookupNetIP(ctx, "ip", host); err != nil || len(addresses) == 0 {
			return errors.New("its host cannot be found")
		}
	}
	if slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !Allowed(address) }) {
		return ErrPrivate
	}
	return nil
}

// Transport returns a copy of base that connects only to public addresses. It has
// connections of its own, and uses no proxy, since a proxy would dial for it unchecked.
func Transport(base *http.Transport) *http.Transport { return guarded(base, Allowed) }

func guarded(base *http.Transport, allowed func(netip.Addr) bool) *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !allowed(target.Addr()) {
			return ErrPrivate
		}
		return nil
	}}
	transport := base.Clone()
	transport.Proxy, transport.DialTLSContext = nil, nil
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if errors.Is(err, ErrPrivate) {
			return nil, ErrPrivate
		}
		return conn, err
	}
	return transport
}
