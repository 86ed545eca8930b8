package pipe

import (
	"sync"
)

// Sizes of a packet. Each MTU size is what is left after the 28 bytes of the
// IPv4 and UDP headers. IPv6 takes 20 more, and so does a tunnel at the least.
const (
	DefaultSize = 525 // fits the least MTU of IPv4 with TCP's headers too
	SizeMTU576  = 548
	SizeMTU1492 = 1464 // PPPoE
	SizeMTU1500 = 1472 // Ethernet
)

// A Buffer gathers messages into packets, for a program that moves the packets
// itself. It never splits a message, and never sends an empty packet. Make one
// with [NewBuffer].
type Buffer struct {
	mu     sync.Mutex
	packer packer
}

// NewBuffer returns a buffer whose packets have at most max bytes, or
// [DefaultSize] if max is not positive. A longer message travels alone.
//
// Calls of send do not overlap. It must not keep the packet, or use the buffer.
func NewBuffer(max int, send func(packet []byte) error) *Buffer {
	return &Buffer{packer: packer{max: positiveOr(max, DefaultSize), send: send}}
}

// Add adds a copy of message. If the packet would then be too long, Add first
// sends what the buffer holds. After an error from send, message has not been
// added, and the buffer still holds what was not sent.
func (b *Buffer) Add(message []byte) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	start := len(b.packer.buf)
	b.packer.buf = append(b.packer.buf, message...)
	return b.packer.settle(start)
}

// Flush sends what the buffer holds, if anything. After an error, the buffer still holds it.
func (b *Buffer) Flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.packer.flush()
}

// A packer is a Buffer without a lock, so that a Conn can encode straight into it.
type packer struct {
	buf    []byte
	prefix int // bytes that start every packet, and stay in buf
	max    int
	send   func([]byte) error
}

// settle accepts the message that has been appended to buf at start, and sends
// whatever no longer fits.
func (p *packer) settle(start int) error {
	if len(p.buf) <= p.max {
		return nil
	}
	hasEarlierMessages := start > p.prefix
	if hasEarlierMessages {
		if err := p.send(p.buf[:start:start]); err != nil {
			p.buf = p.buf[:start]
			return err
		}
		p.buf = append(p.buf[:p.prefix], p.buf[start:]...)
	}
	if len(p.buf) <= p.max {
		return nil
	}

	// The message is too long for any packet, so it travels alone.
	err := p.send(p.buf)
	p.discard()
	if cap(p.buf) > 16*p.max {
		// This lets go of the long message's memory. In Go 1.23, slices.Clone of an empty slice does not.
		p.buf = append([]byte{}, p.buf...)
	}
	return err
}

func (p *packer) isEmpty() bool { return len(p.buf) == p.prefix }

func (p *packer) discard() { p.buf = p.buf[:p.prefix] }

func (p *packer) flush() error {
	if p.isEmpty() {
		return nil
	}
	if err := p.send(p.buf); err != nil {
		return err
	}
	p.discard()
	return nil
}
