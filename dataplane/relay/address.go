package relay

import "net"

// AddressOf returns the address at which peers reach a listener: its own, or if that
// is a wildcard, the host's first.
func AddressOf(listening *net.TCPAddr) string {
	if !listening.IP.IsUnspecified() {
		return listening.String()
	}
	reachable := net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: listening.Port}
	addresses, _ := net.InterfaceAddrs() // With none, only this host's workers can be peers.
	for _, address := range addresses {
		if network, isIP := address.(*net.IPNet); isIP && network.IP.IsGlobalUnicast() {
			reachable.IP = network.IP
			break
		}
	}
	return reachable.String()
}
