package entries

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
)

// A Watcher follows the packets of one world as its receiver does, and says what their bits
// are for. It does not check keys, or limit the number of entities.
type Watcher struct {
	decoder Decoder
	view    View[any] // holds the newest state of each slot
}

// Seen is what a Watcher found in one packet.
type Seen struct {
	IsLate  bool // a receiver ignores the packet, so it has not been read
	Spans   []Span
	Entries []SeenEntry // by rising slot
}

// A SeenEntry is the change of one slot. Each state is a pointer to an entity, which must not
// be changed, or nil for an empty slot.
type SeenEntry struct {
	Slot          int
	Before, After any
}

// NewWatcher returns a watcher of entities that have the given binding.
func NewWatcher(binding *bind.Binding) *Watcher {
	newEntity := func() any { return reflect.New(binding.Type()).Interface() }
	return &Watcher{decoder: Decoder{Binding: binding.Unmigrated(), New: newEntity}}
}

// Use is [Decoder.Use].
func (w *Watcher) Use(fingerprint uint64, id uint32, data []byte) error {
	return w.decoder.Use(fingerprint, id, data)
}

// Read applies a packet. After an error, w is as it was, and the result has the spans that
// were read before the error.
func (w *Watcher) Read(h Header, data []byte) (seen Seen, err error) {
	if err := h.Check(); err != nil {
		return seen, err
	}
	if w.view.IsLate(h) {
		return Seen{IsLate: true}, nil
	}
	w.decoder.Trace = func(s Span) { seen.Spans = append(seen.Spans, s) }
	next := w.view.After(h)
	packet, err := Read(&w.decoder, &next, data, func(*Entry[any], int) error { return nil })
	if err != nil {
		return seen, err
	}
	w.view = next
	w.view.Apply(packet)
	for _, e := range packet.Entries {
		entry := SeenEntry{Slot: e.Number, After: e.Copy}
		if e.Slot != nil {
			entry.Before = e.Slot.Held
			e.Slot.Held = e.Copy
		}
		seen.Entries = append(seen.Entries, entry)
	}
	return seen, nil
}
