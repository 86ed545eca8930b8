package pipe

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/protocol"
)

// A Pipe sends values of one type on one connection. [Get] returns one.
type Pipe[T any] struct{ port *port }

// A port is what a connection keeps for one pipe. The fields that change are
// guarded by the connection's lock, except for handler.
type port struct {
	conn    *Conn // nil if err is set
	err     error // what was wrong with a call of Get
	entry   *protocol.Entry
	binding *bind.Binding

	value        any  // points to what is being encoded, so that the caller's value need not escape
	weight       int  // the size of its Go type, in bytes
	limit        int  // the longest message that this side may send; 0 if it may send none
	isUnreliable bool // It is declared so, and the connection has a session.

	sent, received tally
	newest         uint64 // the number of the last unreliable packet that brought it a message

	handler atomic.Pointer[func(pointer any) error] // in place of the Mux's
}

func (c *Conn) port(entry *protocol.Entry) *port {
	slot := &c.ports[entry.Index]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, c.newPort(entry))
	}
	return slot.Load()
}

func (c *Conn) newPort(entry *protocol.Entry) *port {
	p := &port{
		conn:         c,
		entry:        entry,
		binding:      c.view.Bindings[entry.Index],
		value:        entry.Spare.Get(),
		weight:       int(entry.Type.Size()),
		isUnreliable: entry.Unreliable && c.session != nil,
	}
	onlyPeerSends := entry.From == c.admission.sender
	if !onlyPeerSends {
		limit, _ := c.sendLimit()
		p.limit = entry.Limit(limit)
	}
	return p
}

// sendLimit returns the longest message of any pipe, and the setting that decides it.
func (c *Conn) sendLimit() (limit int, setting string) {
	if c.mode == Datagrams {
		return c.config.PacketSize - c.out.prefix, "PacketSize"
	}
	return c.config.MaxPacket, "MaxPacket"
}

// Get returns a pipe of c that is known only by its name. A [Definition] needs no Get.
//
// If the connection's version of the protocol has no such pipe, or the pipe does
// not carry T, every method of the result returns an error that says so. Get
// costs a map lookup, and allocates only the first time.
func Get[T any](c *Conn, name string) Pipe[T] {
	entry, _, err := find[T](c.view, name)
	if err != nil {
		return Pipe[T]{port: &port{err: err}}
	}
	return Pipe[T]{c.port(entry)}
}

// Err returns what was wrong with the call of [Get], if anything.
func (p Pipe[T]) Err() error {
	if p.port == nil {
		return misuse(errors.New("a zero Pipe has no connection; get one with Get"))
	}
	return p.port.err
}

// Send adds v to the connection's next packet, and never waits for the network.
// A value that cannot be encoded, or is too large, leaves that packet as it was
// and the connection open.
func (p Pipe[T]) Send(v T) error {
	port := p.port
	if port == nil || port.conn == nil {
		return p.Err()
	}
	if port.binding.CallsUser {
		return sendGuarded(port, &v)
	}
	c := port.conn
	c.mu.Lock()
	buf, err := bind.AppendCopy(port.binding, append(c.gathered(port), port.entry.Code), &v, port.value)
	if err == nil {
		err = c.add(port, buf)
	}
	c.mu.Unlock()
	return err
}

// sendGuarded is Send for a pipe on which a user's code runs, and may panic. Other
// pipes do without the defer, which costs a tenth of the time of a small message.
func sendGuarded[T any](p *port, v *T) error {
	c := p.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	buf, err := bind.AppendCopy(p.binding, append(c.gathered(p), p.entry.Code), v, p.value)
	if err != nil {
		return err
	}
	return c.add(p, buf)
}

// SendNow is [Pipe.Send] and then [Conn.Flush], so earlier messages still come first.
func (p Pipe[T]) SendNow(v T) error {
	if err := p.Send(v); err != nil {
		return err
	}
	return p.port.conn.Flush()
}

// gathered returns what the next message of p is appended to.
func (c *Conn) gathered(p *port) []byte {
	if p.isUnreliable {
		return c.session.datagrams.gathered
	}
	return c.out.buf
}

// add accepts buf, which is what gathered returned with one more message of p.
func (c *Conn) add(p *port, buf []byte) error {
	if c.err != nil {
		return c.err
	}
	size := len(buf) - len(c.gathered(p))
	if size > p.limit {
		return c.explainRefusal(p, size)
	}
	if p.isUnreliable {
		return c.session.addUnreliable(p, buf, size)
	}
	if len(buf) > c.out.max {
		return c.spill(p, buf, size)
	}
	c.out.buf = buf
	p.sent.add(size, c.outSerial)
	c.weight += p.weight
	// schedule tests these too, but most messages then need no call.
	if c.weight > c.maxWeight || !c.isTiming {
		return c.schedule()
	}
	return nil
}

// schedule makes sure that the packet, which has a new message, is sent in time.
func (c *Conn) schedule() error {
	c.startTimer()
	if c.weight > c.maxWeight {
		return c.out.flush()
	}
	return nil
}

// spill is the part of add for a message that does not fit in the packet.
func (c *Conn) spill(p *port, buf []byte, size int) error {
	serial := c.outSerial
	if !c.out.isEmpty() {
		serial++ // The message goes in the next packet.
	}
	c.out.buf = buf
	if err := c.out.settle(len(buf) - size); err != nil {
		return err
	}
	p.sent.add(size, serial)
	c.weight += p.weight
	return c.schedule()
}

// explainRefusal returns the error for a message of size bytes that is past p.limit.
func (c *Conn) explainRefusal(p *port, size int) error {
	if p.entry.From == c.admission.sender {
		return wrongDirection(p.entry)
	}
	limit, setting := c.sendLimit()
	if size <= limit {
		return valueTooLarge(p.entry, size)
	}
	return fmt.Errorf("%w: a message on %q takes %d bytes, and Config.%s leaves room for %d", ErrTooLarge, p.entry.Name, size, setting, limit)
}

func wrongDirection(entry *protocol.Entry) error {
	sender := "a server"
	if entry.From == desc.Client {
		sender = "a client"
	}
	return fmt.Errorf("%w: only %s may send on %q", ErrDirection, sender, entry.Name)
}

// valueTooLarge takes the size of the message, which includes its code.
func valueTooLarge(entry *protocol.Entry, size int) error {
	return fmt.Errorf("%w: a value on %q takes %d bytes, and its MaxBytes is %d", ErrTooLarge, entry.Name, size-1, entry.MaxMessage-1)
}

// Broadcast sends v on the named pipe of each connection, and encodes it once
// for each protocol version among them. It skips connections whose version does
// not have the pipe. A failure does not stop the rest: the error joins them all,
// and [Conn.Err] tells which connections have ended.
func Broadcast[T any](conns []*Conn, name string, v T) error {
	type encoding struct {
		view    *protocol.View
		entry   *protocol.Entry
		message []byte // nil if there is nothing to send
	}
	encodings := make([]encoding, 0, 4)
	var errs []error
	for i, c := range conns {
		j := slices.IndexFunc(encodings, func(e encoding) bool { return e.view == c.view })
		if j < 0 {
			entry, message, err := encodeFor(c.view, name, v)
			j = len(encodings)
			encodings = append(encodings, encoding{c.view, entry, message})
			if err != nil {
				errs = append(errs, err)
			}
		}
		if e := encodings[j]; e.message != nil {
			if err := c.addEncoded(e.entry, e.message); err != nil {
				errs = append(errs, fmt.Errorf("connection %d: %w", i, err))
			}
		}
	}
	return errors.Join(errs...)
}

func encodeFor[T any](view *protocol.View, name string, v T) (*protocol.Entry, []byte, error) {
	entry, err := findEntry[T](view.Table, name)
	if err != nil || view.Bindings[entry.Index] == nil {
		return nil, nil, err
	}
	message, err := appendMessage(make([]byte, 0, 128), entry, view.Bindings[entry.Index], v)
	if err != nil {
		return nil, nil, err
	}
	return entry, message, nil
}

func (c *Conn) addEncoded(entry *protocol.Entry, message []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.port(entry)
	return c.add(p, append(c.gathered(p), message...))
}
