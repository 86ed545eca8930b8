//go:build !linux

package udp

import "net"

func askForDestinations(*net.UDPConn) {}

func sourceControl([]byte) []byte { return nil }
