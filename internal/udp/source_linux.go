package udp

import (
	"bytes"
	"net"
	"syscall"
)

// askForDestinations makes each datagram come with the address that it was sent to.
func askForDestinations(socket *net.UDPConn) {
	if raw, err := socket.SyscallConn(); err == nil {
		// An IPv4 socket refuses the second option. Without either, the system picks a source.
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_PKTINFO, 1)
			_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IPV6, syscall.IPV6_RECVPKTINFO, 1)
		})
	}
}

// sourceControl returns the control message that sends from where a datagram
// arrived. That is the one that came with it: see ip(7) and ipv6(7).
func sourceControl(control []byte) (source []byte) {
	messages, _ := syscall.ParseSocketControlMessage(control) // none, if they are cut off
	for _, m := range messages {
		size := min(syscall.CmsgSpace(len(m.Data)), len(control))
		own := control[:size]
		switch control = control[size:]; {
		case m.Header.Level == syscall.IPPROTO_IP && m.Header.Type == syscall.IP_PKTINFO:
			source = bytes.Clone(own)
			clear(source[syscall.CmsgLen(0):][:4]) // the interface, which routing should choose
			return source
		case m.Header.Level == syscall.IPPROTO_IPV6 && m.Header.Type == syscall.IPV6_PKTINFO:
			source = bytes.Clone(own)
		}
	}
	return source
}
