package pk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/frame"
)

// defaultMaxBytes is the longest message of a stream, unless an option says otherwise.
const defaultMaxBytes = 16 << 20

// A sequence is what an Encoder and a Decoder have in common.
type sequence struct {
	settings bind.Settings
	maxBytes int
	bindings map[reflect.Type]*bind.Binding
	err      error // that has left the stream inside a message
}

func newSequence(opts []Option) sequence {
	s := sequence{settings: bind.Resolve(opts), maxBytes: defaultMaxBytes, bindings: map[reflect.Type]*bind.Binding{}}
	if s.settings.MaxBytes >= 0 {
		s.maxBytes = s.settings.MaxBytes
		s.settings.MaxBytes = -1
	}
	return s
}

const noSize = "a message of no bytes cannot be told from no message; give the type a field that is always sent"

func (s *sequence) binding(v any) (*bind.Binding, error) {
	switch b := s.bindings[reflect.TypeOf(v)]; {
	case s.err != nil:
		return nil, s.err
	case b != nil && !b.Stale():
		return b, nil
	case v == nil:
		return nil, typeError("the value is nil")
	case s.bindings == nil:
		return nil, typeError("a zero Encoder or Decoder has no stream; make one with NewEncoder or NewDecoder")
	}
	b, err := s.settings.Bind(bind.MessageType(v), bind.InSequence)
	if err != nil {
		return nil, err
	}
	if new(desc.Sizer).MinBits(b.Schema.Root) == 0 && !b.Translates {
		return nil, b.Refuse(ErrType, 0, noSize)
	}
	s.bindings[reflect.TypeOf(v)] = b
	return b, nil
}

// An Encoder writes bare messages one after another, as in a replay file. Each
// has its own flag bytes, and nothing stands between them.
type Encoder struct {
	sequence
	w   io.Writer
	buf []byte
}

// NewEncoder returns an Encoder that writes to w. It refuses a message that is
// longer than [MaxBytes] says, or else than 16 MiB.
func NewEncoder(w io.Writer, opts ...Option) *Encoder {
	return &Encoder{sequence: newSequence(opts), w: w}
}

// Encode writes what [Marshal] would return, in one call of Write. A value that
// is refused writes nothing. If Write fails, this call and every later one return
// an [*Error] that wraps the cause.
func (e *Encoder) Encode(v any) error {
	b, err := e.binding(v)
	if err != nil {
		return err
	}
	message, err := b.Append(e.buf, v)
	e.buf = frame.Recycle(message)
	switch {
	case err != nil:
		return err
	case len(message) == 0:
		return b.Refuse(ErrType, 0, noSize)
	case len(message) > e.maxBytes:
		return b.Refuse(ErrLimit, e.maxBytes, "the message takes %d bytes, and pk.MaxBytes allows %d", len(message), e.maxBytes)
	}
	if err := frame.WriteAll(e.w, message); err != nil {
		e.err = transportError(b, err)
	}
	return e.err
}

// A Decoder reads what an [Encoder] wrote, or any bare messages that follow each
// other. It never waits for a byte that the message in hand does not need, though
// it may read ahead in what has arrived.
type Decoder struct {
	sequence
	in frame.Feed
}

// NewDecoder returns a Decoder that reads from r. It refuses a message that is
// longer than [MaxBytes] says, or else than 16 MiB.
func NewDecoder(r io.Reader, opts ...Option) *Decoder {
	d := &Decoder{sequence: newSequence(opts)}
	d.in = frame.Feed{R: r, Limit: d.maxBytes}
	return d
}

// Decode decodes the next message into what v points to, as [Unmarshal] does.
// It returns [io.EOF] itself if the input ends before a message, and an
// [ErrTruncated] if it ends inside one. An error leaves the message unread, so
// Decode may be called again: after a timeout, or with another type.
func (d *Decoder) Decode(v any) error {
	b, err := d.binding(v)
	if err == nil {
		_, err = b.Target(v)
	}
	if err != nil {
		return err
	}
	d.in.Retry()
	if len(d.in.Upto(1)) == 0 && d.in.Err != nil {
		if errors.Is(d.in.Err, io.EOF) {
			return io.EOF
		}
		return transportError(b, d.in.Err)
	}
	length, err := b.Await(&d.in, v)
	if err != nil {
		return d.explain(err)
	}
	if length == 0 {
		return b.Refuse(ErrType, 0, noSize)
	}
	d.in.Drop(length)
	return nil
}

// explain gives err its true cause, if the message failed for want of bytes that
// the Decoder would not or could not read.
func (d *Decoder) explain(err error) error {
	var failed *Error
	if !errors.As(err, &failed) {
		return err
	}
	truncated := errors.Is(err, ErrTruncated)
	// Bytes that did not arrive also earned no memory.
	wantedBytes := truncated || errors.Is(err, ErrLimit)
	readFailed := d.in.Err != nil && !errors.Is(d.in.Err, io.EOF) && !errors.Is(d.in.Err, io.ErrUnexpectedEOF)
	switch {
	case truncated && d.in.TooLong:
		failed.Err = fmt.Errorf("%w: the message is longer than the %d bytes that pk.MaxBytes allows", ErrLimit, d.maxBytes)
	case wantedBytes && readFailed:
		failed.Err = d.in.Err
	}
	return err
}

// Buffered returns what has been read ahead. It is valid until the next Decode.
func (d *Decoder) Buffered() io.Reader { return bytes.NewReader(d.in.Buffered()) }

// netError is net.Error, since importing pk must build no networking code.
type netError interface {
	Timeout() bool
	Temporary() bool
}

// A socketError wraps an *Error, and is a net.Error as its cause is. So a loop that
// tries again after os.IsTimeout, or after an assertion to net.Error, still does.
type socketError struct {
	error
	netError
}

func (e socketError) Unwrap() error { return e.error }

// transportError returns the error for a Read or Write that failed with cause.
func transportError(b *bind.Binding, cause error) error {
	err := b.Error(&fault.Fault{Err: cause})
	var socket netError
	if errors.As(cause, &socket) {
		return socketError{err, socket}
	}
	return err
}
