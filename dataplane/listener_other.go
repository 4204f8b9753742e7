//go:build !linux

package dataplane

import "net"

func ignoreNewConnections(net.Listener) {}
