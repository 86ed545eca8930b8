package pkrpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
)

// A net/rpc frame is one of these headers, and then a body unless it has an
// Error. docs/formats/rpc.md specifies the bytes.
type (
	requestHeader struct {
		Seq     uint64 `pk:"uvarint"`
		Version uint32 `pk:"uvarint"` // the newest that the client reads, plus 1; 0 if it was given none
		Method  string
	}
	responseHeader struct {
		Seq   uint64 `pk:"uvarint"`
		Error string
	}
)

// A registry of their own keeps users' translators and limits out of headers.
var (
	requests  = pk.MustCompile[requestHeader](pk.WithRegistry(pk.NewRegistry()))
	responses = pk.MustCompile[responseHeader](pk.WithRegistry(pk.NewRegistry()))
)

// A link is what the two ends of a net/rpc connection have in common. net/rpc
// makes one read and one write at a time, and may close at any moment, twice.
type link struct {
	*coder
	in    *frame.Reader
	body  []byte // of the frame whose header was read last
	out   frame.Writer
	buf   []byte // the frame being written
	close func() error
}

func newLink(conn io.ReadWriteCloser, opts []Option) link {
	return link{coder: newCoder(opts), in: frame.NewReader(conn), out: frame.Writer{W: conn}, close: sync.OnceValue(conn.Close)}
}

func (l *link) Close() error { return l.close() }

// A tooLongError is a frame that was passed over. The connection can go on.
type tooLongError struct {
	seq         uint64
	size, limit int
}

func (e *tooLongError) Error() string {
	return fmt.Sprintf("pkrpc: %v: a frame of %d bytes is longer than the %d that MaxFrame allows", pk.ErrLimit, e.size, e.limit)
}

func (*tooLongError) Unwrap() error { return pk.ErrLimit }

// readHeader reads a frame, and leaves its body in l.body. The end of the input
// is a bare io.EOF or io.ErrUnexpectedEOF, because net/rpc compares with ==.
func readHeader[H any](l *link, codec *pk.Codec[H], header *H) error {
	l.body = nil
	size, err := l.in.Length()
	if err != nil {
		return err
	}
	if size > l.maxFrame {
		return l.skip(size)
	}
	data, err := l.in.Next(size)
	if err == nil {
		l.body, err = codec.Consume(data, header)
	}
	return err
}

// skip drops a frame, all but the number of the call that must be told.
func (l *link) skip(size int) error {
	start, err := l.in.Next(binary.MaxVarintLen64)
	if err != nil {
		return err
	}
	seq, n := binary.Uvarint(start)
	if n <= 0 {
		return errors.New("pkrpc: a frame does not start with a sequence number")
	}
	if err := l.in.Skip(size - len(start)); err != nil {
		return err
	}
	return &tooLongError{seq, size, l.maxFrame}
}

func (l *link) readBody(v any) error {
	if v == nil {
		return nil
	}
	return l.unmarshal(l.body, v)
}

// appendBody completes the frame in l.buf.
func (l *link) appendBody(v any, version int) (err error) {
	l.buf, err = l.append(l.buf, v, version)
	if err == nil && len(l.buf) > l.maxFrame {
		err = &tooLongError{size: len(l.buf), limit: l.maxFrame}
		l.buf = frame.Recycle(l.buf)
	}
	return err
}

// send writes l.buf. Nothing can follow part of a frame, so a failure closes.
func (l *link) send() error {
	err := l.out.Write(l.buf)
	l.buf = frame.Recycle(l.buf)
	if err != nil {
		_ = l.close() // the write's error is the one to report
	}
	return err
}
