package pipe

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
)

// chunks reads a transport of the mode Bytes.
type chunks struct {
	conn *Conn
	left []byte
}

func (r *chunks) Read(b []byte) (n int, err error) {
	if len(r.left) == 0 {
		r.left, err = r.conn.link.Stream.ReadPacket(r.conn.config.MaxPacket)
		r.conn.waitingSince.Set(time.Now())
	}
	n = copy(b, r.left)
	r.left = r.left[n:]
	return n, err
}

// nextUnframed handles the messages that have arrived whole, or else waits for
// the next message. The messages before a bad one are handled too, so that it
// does not matter where reads are cut.
func (s *serving[P]) nextUnframed() error {
	c := s.conn
	if len(s.feed.Upto(1)) == 0 {
		return c.readFailed(s.feed.Err)
	}
	in := newDecoder(c.view, c.admission)
	defer in.release()
	used, err := in.decode(s.feed.Arrived())
	// The memory limit grows with a message's length, so more bytes may cure both errors.
	mayNeedMore := errors.Is(err, pk.ErrTruncated) || errors.Is(err, pk.ErrLimit)
	if used == 0 && mayNeedMore {
		used, err = s.awaitMessage(in)
	}
	from := origin{arrived: time.Now(), size: used}
	if used == 0 {
		hasStreamEnded := errors.Is(err, ErrClosed) || errors.Is(err, ErrLost) || errors.Is(err, ErrIdle)
		if hasStreamEnded {
			return err
		}
		// With no frames, the packet is all that has arrived from the bad message on.
		return s.refuseMalformed(s.feed.Arrived(), from, err)
	}
	defer s.feed.Drop(used)

	packet := s.feed.Buffered()[:used]
	if !c.allowBytes(from) {
		return s.refuse(packet, from, errByteRate)
	}
	return s.deliver(packet, in.messages, from)
}

// afterCode is a feed without the code byte of its message.
type afterCode struct{ *frame.Feed }

func (f afterCode) Upto(size uint64) []byte { return f.Feed.Upto(size + 1)[1:] }
func (f afterCode) Arrived() []byte         { return f.Feed.Arrived()[1:] }

// awaitMessage decodes one message as it arrives, so that it is parsed only once.
func (s *serving[P]) awaitMessage(in *decoder) (used int, err error) {
	c := s.conn
	feed := s.feed
	entry, err := in.entryAt(feed.Arrived(), 0)
	if err != nil {
		return 0, err
	}
	feed.Limit = entry.Limit(c.config.MaxPacket)
	defer func() { feed.Limit = c.config.MaxPacket }()

	if entry.Call != nil {
		return s.awaitCallMessage(in, entry)
	}
	msg := message{entry: entry, pointer: entry.Spare.Get()}
	n, err := c.view.Bindings[entry.Index].Await(afterCode{feed}, msg.pointer)
	if err == nil {
		msg.size = 1 + n
		in.messages = append(in.messages, msg)
		return msg.size, nil
	}
	msg.release()
	return 0, s.explainUnread(in, entry, entry.Failed(0, err))
}

// awaitCallMessage is awaitMessage for a request or a reply. Its header gives its
// size, so its value is not parsed until all of it has arrived.
func (s *serving[P]) awaitCallMessage(in *decoder, entry *protocol.Entry) (used int, err error) {
	for {
		arrived := len(s.feed.Arrived())
		used, err = in.addCall(entry, s.feed.Arrived(), 0, &engine.Account{Left: in.view.Limits.Budget(arrived)})
		if !errors.Is(err, pk.ErrTruncated) {
			return used, err
		}
		if len(s.feed.Upto(uint64(arrived)+1)) <= arrived {
			return 0, s.explainUnread(in, entry, err)
		}
	}
}

// explainUnread returns why a message could not be read from the feed. err is the decoder's error.
func (s *serving[P]) explainUnread(in *decoder, entry *protocol.Entry, err error) error {
	switch feed := s.feed; {
	case feed.TooLong:
		return in.tooLarge(entry)
	case feed.Err == nil:
		return err
	case errors.Is(feed.Err, io.EOF) && !s.conn.stopsServing.Load():
		return fmt.Errorf("pipe: the stream ends inside a message: %w", pk.ErrTruncated)
	default:
		return s.conn.readFailed(feed.Err)
	}
}
