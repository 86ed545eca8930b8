package pipe

import (
	"errors"
	"fmt"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/protocol"
)

// An admission is what a message must meet, beside being well formed.
type admission struct {
	sender     desc.Side
	maxMessage int // bytes, for every pipe
}

// A decoder holds the decoded messages of one packet.
type decoder struct {
	view      *protocol.View
	admission admission
	messages  []message
}

type message struct {
	entry   *protocol.Entry
	pointer any // from entry.Spare
	size    int
	dropped error // why it is not handled: errLate or errMessageRate

	call callMessage // if entry belongs to a call
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(view *protocol.View, admission admission) *decoder {
	d, _ := decoders.Get().(*decoder)
	d.view = view
	d.admission = admission
	return d
}

func (d *decoder) release() {
	d.empty()
	d.view = nil
	decoders.Put(d)
}

func (d *decoder) empty() {
	for _, msg := range d.messages {
		msg.release()
	}
	clear(d.messages)
	d.messages = d.messages[:0]
}

func (msg message) release() {
	msg.entry.Clear(msg.pointer)
	msg.entry.Spare.Put(msg.pointer)
}

// decode decodes messages up to the end of packet, or up to the first error, and
// returns how many bytes they took. They share one memory limit.
func (d *decoder) decode(packet []byte) (used int, err error) {
	account := engine.Account{Left: d.view.Limits.Budget(len(packet))}
	for used < len(packet) {
		entry, err := d.entryAt(packet, used)
		if err != nil {
			return used, err
		}
		// All the values are held at once. The first is free, as it is in Unmarshal.
		if used > 0 {
			size := uint64(entry.Type.Size())
			if size > account.Left {
				return used, d.tooMuchMemory(used)
			}
			account.Left -= size
		}
		size, err := d.add(entry, packet, used, &account)
		if err != nil {
			return used, err
		}
		used += size
	}
	return used, nil
}

// check decodes a whole packet, and returns an error unless all of it is allowed.
// If the messages are allowed alone but are too much to hold together, it holds
// none of them, and the caller must take them with eachAlone.
func (d *decoder) check(packet []byte) (holdsAll bool, err error) {
	_, err = d.decode(packet)
	if errors.Is(err, pk.ErrLimit) {
		return false, d.eachAlone(packet, func() error { return nil })
	}
	return err == nil, err
}

// eachAlone decodes the messages of packet one at a time, and calls visit while d
// holds just that message. Each must be within the limit that it would have alone.
func (d *decoder) eachAlone(packet []byte, visit func() error) error {
	for used := 0; used < len(packet); {
		d.empty()
		entry, err := d.entryAt(packet, used)
		if err != nil {
			return err
		}
		// The message's own size is known only once it has been decoded.
		allowed := d.view.Limits.Budget(len(packet) - used)
		account := engine.Account{Left: allowed}
		size, err := d.add(entry, packet, used, &account)
		if err != nil {
			return err
		}
		if spent := allowed - account.Left; spent > d.view.Limits.Budget(size) {
			return d.tooMuchMemory(used)
		}
		if err := visit(); err != nil {
			return err
		}
		used += size
	}
	return nil
}

// entryAt returns the pipe of the message at an offset, if the peer may send on that pipe.
func (d *decoder) entryAt(packet []byte, offset int) (*protocol.Entry, error) {
	entry, err := d.view.EntryAt(packet, offset)
	if err != nil {
		return nil, err
	}
	if !entry.From.Allows(d.admission.sender) {
		return nil, wrongDirection(entry)
	}
	return entry, nil
}

// add decodes the message at an offset of packet, and returns its size.
func (d *decoder) add(entry *protocol.Entry, packet []byte, offset int, account *engine.Account) (int, error) {
	if entry.Call != nil {
		return d.addCall(entry, packet, offset, account)
	}

	// The value is shown no more bytes than it may take, so a longer one costs no more.
	data := packet[offset:]
	limit := entry.Limit(d.admission.maxMessage)
	isCut := len(data) > limit
	if isCut {
		data = data[:limit]
	}

	msg := message{entry: entry, pointer: entry.Spare.Get()}
	n, err := d.view.Bindings[entry.Index].Consume(data[1:], msg.pointer, account)
	if err != nil {
		msg.release()
		if isCut && errors.Is(err, pk.ErrTruncated) {
			return 0, d.tooLarge(entry)
		}
		return 0, entry.Failed(offset, err)
	}
	msg.size = 1 + n
	d.messages = append(d.messages, msg)
	return msg.size, nil
}

func (d *decoder) tooLarge(entry *protocol.Entry) error {
	if limit := entry.Limit(d.admission.maxMessage); limit == entry.MaxMessage {
		return fmt.Errorf("%w: a value on %q is longer than its MaxBytes of %d", ErrTooLarge, entry.Name, limit-1)
	}
	return fmt.Errorf("%w: a message on %q is longer than the %d bytes that Config.MaxPacket allows", ErrTooLarge, entry.Name, d.admission.maxMessage)
}

func (d *decoder) tooMuchMemory(offset int) error {
	return d.view.Scope.Error(fault.New(fault.ErrLimit, offset, "the packet's messages need too much memory; raise Limits.Memory with pk.WithLimits"))
}
