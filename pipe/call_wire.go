package pipe

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/protocol"
)

// This file is the bytes of calls, which docs/formats/calls.md specifies.
//
// Both messages are ordinary structs, so fingerprints, locks, migrations and package
// inspect reach the value in them. Each starts with the count of the bytes that
// follow the count. A receiver can thus pass over a value that it cannot decode.

type callRequest[T any] struct {
	Size uint32 `pk:"uvarint"`
	ID   uint32 `pk:"uvarint"`

	// An ID is never zero. The condition is there so that a T which is a bool or a
	// pointer puts no header bit before Size.
	Value T `pk:"if=ID"`
}

type callReply[T any] struct {
	Size  uint32 `pk:"uvarint"`
	ID    uint32 `pk:"uvarint"`
	Code  uint8  // a CallCode, or 0 for a success
	Value T      `pk:"if=!Code"`
	Text  string `pk:"if=Code,maxlen=1024"`
}

// maxCallText is the maxlen of callReply.Text.
const maxCallText = 1024

// A callHeader is what is known of a call's message even if its value cannot be decoded.
type callHeader struct {
	id   uint32
	code CallCode // of a reply
	body []byte   // the value, or the text of a failure; part of the packet
	size int      // of the whole message, with its pipe's code
}

// cutUvarint returns the number that starts data, and what follows it. The number
// must be in its shortest form, and fit 32 bits.
func cutUvarint(data []byte) (number uint32, rest []byte, err error) {
	value, size := binary.Uvarint(data)
	if size == 0 {
		return 0, nil, fault.ErrTruncated
	}
	isPadded := size > 1 && data[size-1] == 0
	if size < 0 || isPadded || value > math.MaxUint32 {
		return 0, nil, fault.ErrInvalid
	}
	return uint32(value), data[size:], nil
}

// parseCallHeader reads the header of the message that starts data, of which limit
// bytes at most are allowed. Its error is the kind of the fault alone.
func parseCallHeader(entry *protocol.Entry, data []byte, limit int) (callHeader, error) {
	size, rest, err := cutUvarint(data[1:])
	if err != nil {
		return callHeader{}, err
	}
	whole := uint64(len(data)-len(rest)) + uint64(size)
	if whole > uint64(limit) {
		return callHeader{}, ErrTooLarge
	}
	if whole > uint64(len(data)) {
		return callHeader{}, fault.ErrTruncated
	}

	header := callHeader{size: int(whole)}
	header.id, header.body, err = cutUvarint(rest[:size])
	lacksCode := entry.Call.IsReply && len(header.body) == 0
	if err != nil || header.id == 0 || lacksCode {
		return callHeader{}, fault.ErrInvalid
	}
	if entry.Call.IsReply {
		header.code = CallCode(header.body[0])
		header.body = header.body[1:]
	}
	return header, nil
}

// A callMessage is what a decoded request or reply has beside its value.
type callMessage struct {
	id  uint32
	err error // why there is no value: a peer's *CallError, or a failure to decode
}

// addCall is decoder.add for a request or a reply. A bad header spoils the packet,
// since no call can be blamed for it. A bad value spoils only its own message.
func (d *decoder) addCall(entry *protocol.Entry, packet []byte, offset int, account *engine.Account) (int, error) {
	header, err := parseCallHeader(entry, packet[offset:], d.admission.maxMessage)
	if err == ErrTooLarge { //nolint:errorlint // parseCallHeader wraps nothing.
		return 0, d.tooLarge(entry)
	}
	if err != nil {
		return 0, entry.Failed(offset, d.view.Scope.Error(fault.New(err, 0, "the header of a call is malformed")))
	}

	// The value gets the memory that it would have alone, so that its neighbours in
	// the packet cannot make its call fail.
	allowed := d.view.Limits.Budget(header.size)
	own := engine.Account{Left: allowed}
	msg := message{entry: entry, pointer: entry.Spare.Get(), size: header.size}
	msg.call.id = header.id
	data := packet[offset:][:header.size]
	msg.call.err = d.decodeCallBody(msg, header, data, &own)
	if _, isAnswer := msg.call.err.(*CallError); msg.call.err != nil && !isAnswer { //nolint:errorlint // A translator's error may wrap one.
		msg.call.err = refused(data, d.view, msg.call.err)
	}

	spent := allowed - own.Left
	if spent > account.Left {
		msg.release()
		return 0, d.tooMuchMemory(offset)
	}
	account.Left -= spent
	d.messages = append(d.messages, msg)
	return msg.size, nil
}

// decodeCallBody decodes data, which is one whole message, into msg.
func (d *decoder) decodeCallBody(msg message, header callHeader, data []byte, account *engine.Account) error {
	entry := msg.entry
	if header.code != 0 {
		// The codec is not used, since it would run migrations on a value that was never sent.
		size, text, err := cutUvarint(header.body)
		if err != nil || size > maxCallText || int(size) != len(text) {
			return d.view.Scope.Error(fault.New(fault.ErrInvalid, len(data)-1-len(header.body), "the text of a failure is malformed"))
		}
		return &CallError{Code: header.code, Text: string(text)}
	}
	if len(header.body) > entry.Call.MaxValue {
		return callValueTooLarge(entry, len(header.body))
	}
	used, err := d.view.Bindings[entry.Index].Consume(data[1:], msg.pointer, account)
	if err == nil && 1+used < len(data) {
		return d.view.Scope.Error(fault.New(fault.ErrInvalid, used, "bytes are left over after the value"))
	}
	return err
}

func callValueTooLarge(entry *protocol.Entry, size int) error {
	return fmt.Errorf("%w: a value on %q takes %d bytes, and the call allows %d", ErrTooLarge, entry.Name, size, entry.Call.MaxValue)
}

// sendCallValue sends a *callRequest, or a *callReply that is a success. Its Size is zero.
func (c *Conn) sendCallValue(entry *protocol.Entry, pointer any) error {
	message, err := c.view.Bindings[entry.Index].Append([]byte{entry.Code}, pointer)
	if err != nil {
		return err
	}
	message = withCallSize(message)
	header, err := parseCallHeader(entry, message, math.MaxInt)
	if err != nil {
		return fmt.Errorf("%w: a message on %q takes %d bytes", ErrTooLarge, entry.Name, len(message))
	}
	if len(header.body) > entry.Call.MaxValue {
		return callValueTooLarge(entry, len(header.body))
	}
	return c.sendCallMessage(entry, message)
}

// sendCallFailure sends a reply that has no value. It does without the codec, whose
// migrations could fail on the zero value.
func (c *Conn) sendCallFailure(replies *protocol.Entry, id uint32, failure CallError) error {
	message := binary.AppendUvarint([]byte{replies.Code, 0}, uint64(id))
	message = append(message, byte(failure.Code))
	message = binary.AppendUvarint(message, uint64(len(failure.Text)))
	message = append(message, failure.Text...)
	return c.sendCallMessage(replies, withCallSize(message))
}

// withCallSize fills in the Size of a message that has a zero there.
func withCallSize(message []byte) []byte {
	const sizeStart, sizeEnd = 1, 2
	size := binary.AppendUvarint(nil, uint64(len(message)-sizeEnd))
	return slices.Replace(message, sizeStart, sizeEnd, size...)
}

// sendCallMessage sends at once, since someone is waiting. Unreliable messages
// that have been gathered stay, so that a tick's flush is not cut in two.
func (c *Conn) sendCallMessage(entry *protocol.Entry, message []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.port(entry)
	if err := c.add(p, append(c.gathered(p), message...)); err != nil {
		return err
	}
	return c.out.flush()
}
