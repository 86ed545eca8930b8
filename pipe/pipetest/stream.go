package pipetest

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// streamWindow is how far a writer may be ahead of its reader, in bytes. It
	// stands for the socket buffers of both systems.
	streamWindow = 256 << 10

	// maxSegment is the most bytes of a stream that travel together, as on Ethernet.
	maxSegment = 1460
)

var errReset = errors.New("pipetest: the stream was reset")

// A streamEnd is one end of a stream in memory, which behaves like a TCP socket.
type streamEnd struct {
	link    *Link
	out     *direction
	peer    *streamEnd
	changed sync.Cond // on the link's lock

	arrived  bytes.Buffer
	unread   int   // bytes that the peer has written and this end has not read
	readErr  error // what Read returns once arrived is empty
	writeErr error
	closed   bool // what arrives is thrown away

	deadline      time.Time // of reads
	deadlineTimer *time.Timer

	onCut func() // or nil
}

// newStream needs the link's lock.
func (l *Link) newStream() (client, server *streamEnd) {
	client = &streamEnd{link: l, out: &l.up}
	server = &streamEnd{link: l, out: &l.down, peer: client}
	client.peer = server
	for _, end := range []*streamEnd{client, server} {
		end.changed.L = &l.mu
		l.streams[end] = struct{}{}
		if l.closed {
			end.cut()
		}
	}
	return client, server
}

func (e *streamEnd) Read(b []byte) (int, error) {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	for {
		expired := !e.deadline.IsZero() && !time.Now().Before(e.deadline)
		switch {
		case expired:
			return 0, os.ErrDeadlineExceeded
		case e.arrived.Len() > 0:
			n, err := e.arrived.Read(b)
			e.consume(n)
			return n, err
		case e.readErr != nil:
			return 0, e.readErr
		}
		e.changed.Wait()
	}
}

// consume gives n bytes of the window back to the peer.
func (e *streamEnd) consume(n int) {
	e.unread -= n
	e.peer.changed.Broadcast()
}

func (e *streamEnd) Write(b []byte) (written int, err error) {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	for written < len(b) {
		if e.writeErr != nil {
			return written, e.writeErr
		}
		size := min(len(b)-written, maxSegment, streamWindow-e.peer.unread)
		if size == 0 {
			e.changed.Wait()
			continue
		}
		segment := bytes.Clone(b[written : written+size])
		written += size
		e.peer.unread += size
		e.out.sendSegment(size, func() { e.peer.receive(segment) })
	}
	return written, nil
}

func (e *streamEnd) receive(segment []byte) {
	if e.closed {
		e.consume(len(segment))
		return
	}
	e.arrived.Write(segment)
	e.changed.Broadcast()
}

// SetReadDeadline and CloseWrite let a connection linger, as it does on TCP.
func (e *streamEnd) SetReadDeadline(deadline time.Time) error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	e.deadline = deadline
	e.stopDeadlineTimer()
	if !deadline.IsZero() {
		e.deadlineTimer = time.AfterFunc(time.Until(deadline), func() {
			e.link.mu.Lock()
			defer e.link.mu.Unlock()
			e.changed.Broadcast()
		})
	}
	return nil
}

func (e *streamEnd) stopDeadlineTimer() {
	if e.deadlineTimer != nil {
		e.deadlineTimer.Stop()
	}
}

// CloseWrite makes the peer read io.EOF after all that has been written.
func (e *streamEnd) CloseWrite() error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	e.fail(nil, io.ErrClosedPipe)
	e.out.sendSegment(0, func() { e.peer.fail(io.EOF, nil) })
	return nil
}

// Close is CloseWrite that also ends reading. The peer's writes fail once it has
// heard of the close.
func (e *streamEnd) Close() error {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	e.shut(net.ErrClosed)
	e.out.sendSegment(0, func() { e.peer.fail(io.EOF, io.ErrClosedPipe) })
	return nil
}

// sendReset makes the peer read an error after all that has been written.
func (e *streamEnd) sendReset() {
	e.link.mu.Lock()
	defer e.link.mu.Unlock()
	e.out.sendSegment(0, func() { e.peer.fail(errReset, errReset) })
}

// cut needs the link's lock.
func (e *streamEnd) cut() {
	e.shut(errReset)
	if e.onCut != nil {
		e.onCut()
	}
}

// shut throws away what has not been read, and makes reads and writes return err.
func (e *streamEnd) shut(err error) {
	delete(e.link.streams, e)
	e.stopDeadlineTimer()
	e.consume(e.arrived.Len())
	e.arrived = bytes.Buffer{}
	e.closed = true
	e.readErr = err
	e.writeErr = err
	e.changed.Broadcast()
}

// fail sets the errors of reading and of writing, unless they are set already.
func (e *streamEnd) fail(readErr, writeErr error) {
	if e.readErr == nil {
		e.readErr = readErr
	}
	if e.writeErr == nil {
		e.writeErr = writeErr
	}
	e.changed.Broadcast()
}
