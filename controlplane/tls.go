package controlplane

import (
	"crypto/tls"
	"net"
	"os"

	"github.com/mcp-beaver/mcp-beaver/controlplane/internal/authority"
)

// IsLoopback reports whether only this host can reach the listener.
func IsLoopback(listener net.Listener) bool {
	address, isTCP := listener.Addr().(*net.TCPAddr)
	return isTCP && address.IP.IsLoopback()
}

// tlsFor returns a listener's TLS settings, or nil if it may go without.
func (p *Plane) tlsFor(listener net.Listener) (*tls.Config, error) {
	if p.config.Certificate != nil {
		return &tls.Config{Certificates: []tls.Certificate{*p.config.Certificate}}, nil
	}
	if IsLoopback(listener) {
		return nil, nil
	}
	names, err := hostNames()
	if err != nil {
		return nil, err
	}
	certificate, err := authority.Issue(p.config.Dir, append(names, p.config.TLSNames...))
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// hostNames lists the names and addresses by which this host knows itself.
func hostNames() ([]string, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	addresses, err := net.InterfaceAddrs()
	if err != nil {
		return nil, err
	}
	names := []string{"localhost", host}
	for _, address := range addresses {
		if network, isIP := address.(*net.IPNet); isIP {
			names = append(names, network.IP.String())
		}
	}
	return names, nil
}
