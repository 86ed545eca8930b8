//go:build !linux

package udp

import "net"

func askForDestinations(*net.UDPConn) {}

func receiveBufferOf(*net.UDPConn) int { return 0 }

func sourceControl([]byte) []byte { return nil }
