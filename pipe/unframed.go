package pipe

import (
	"errors"
	"fmt"
	"io"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
)

// chunks reads a transport of the mode Bytes.
type chunks struct {
	conn *Conn
	left []byte
}

func (r *chunks) Read(b []byte) (n int, err error) {
	if len(r.left) == 0 {
		r.left, err = r.conn.link.Stream.ReadPacket(r.conn.config.MaxPacket)
	}
	n = copy(b, r.left)
	r.left = r.left[n:]
	return n, err
}

// nextUnframed handles the messages that have arrived whole, or else waits for
// the next. Those before a bad one are handled too, so that it does not matter
// where reads are cut.
func (s *serving[P]) nextUnframed() error {
	c, feed := s.conn, s.feed
	if len(feed.Upto(1)) == 0 {
		return c.readFailed(feed.Err)
	}
	in := newInbox()
	defer in.release()
	used, err := in.decode(c.view, feed.Arrived())
	if used == 0 && (errors.Is(err, pk.ErrTruncated) || errors.Is(err, pk.ErrLimit)) {
		used, err = in.await(c, feed)
	}
	if used == 0 {
		return err
	}
	feed.Drop(used)
	return s.deliver(in, used, 0)
}

// afterCode is a feed without the code byte of its message.
type afterCode struct{ *frame.Feed }

func (f afterCode) Upto(size uint64) []byte { return f.Feed.Upto(size + 1)[1:] }

// await decodes one message as it arrives, so that it is parsed only once.
func (in *inbox) await(c *Conn, feed *frame.Feed) (used int, err error) {
	entry, err := c.view.EntryAt(feed.Arrived(), 0)
	if err != nil {
		return 0, err
	}
	msg := message{entry: entry, pointer: entry.Spare.Get()}
	if used, err = c.view.Bindings[entry.Index].Await(nil, afterCode{feed}, msg.pointer); err == nil {
		msg.size = 1 + used
		in.messages = append(in.messages, msg)
		return msg.size, nil
	}
	switch msg.release(); {
	case feed.TooLong:
		return 0, fmt.Errorf("%w: a message is longer than the %d bytes that Config.MaxPacket allows", ErrTooLarge, feed.Limit)
	case feed.Err == nil:
		return 0, entry.Failed(0, err)
	case errors.Is(feed.Err, io.EOF) && !c.ending.Load():
		return 0, fmt.Errorf("pipe: the stream ends inside a message: %w", pk.ErrTruncated)
	default:
		return 0, c.readFailed(feed.Err)
	}
}
