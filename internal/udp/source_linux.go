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

// receiveBufferOf returns the size of the socket's buffer, or 0 if that is not known.
func receiveBufferOf(socket *net.UDPConn) (size int) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			size, _ = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF)
		})
	}
	return size / 2 // Linux doubles what it is asked for: see socket(7).
}

// sourceControl returns the control message that makes a reply leave from the
// address at which a datagram arrived. It is a copy of the control message that
// came with the datagram: see ip(7) and ipv6(7).
func sourceControl(control []byte) (source []byte) {
	messages, _ := syscall.ParseSocketControlMessage(control) // none, if they are cut off
	for _, m := range messages {
		size := min(syscall.CmsgSpace(len(m.Data)), len(control))
		own := control[:size]
		control = control[size:]
		switch {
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
