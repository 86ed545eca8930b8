// Package protocol binds codes to types, version by version. Package pipe runs
// protocols, and packages inspect, schemalock and pkgen read them.
//
// Invariants: a Table and a View never change what they say. A View belongs to one
// generation of its registry. A stranger may name any version, and the cost of that
// does not grow with the protocol, unless the protocol's types have translators.
package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
)

// An Entry is one declared pipe.
type Entry struct {
	Name       string
	Code       byte
	Type       reflect.Type
	Span       desc.Span
	Unreliable bool
	Rides      bool      // its messages wait for other traffic
	From       desc.Side // that may send on it

	// MaxMessage is the bytes of the longest message, with its code. It is 0 if the
	// pipe sets no limit, and negative if it sets a limit that Init refuses.
	MaxMessage int

	Call *desc.CallPart // nil unless it is one of the two pipes of a call

	Index int               // among the table's entries
	Spare *sync.Pool        // holds pointers to zero values of Type
	Clear func(pointer any) // zeroes a value before it goes back to Spare
}

// SetMaxBytes limits the pipe's values to n bytes.
func (e *Entry) SetMaxBytes(n int) {
	if n < 0 {
		e.MaxMessage = -1
		return
	}
	e.MaxMessage = 1 + min(n, math.MaxInt32-1)
}

// Limit returns the bytes of the pipe's longest message, where general is the
// limit on every message.
func (e *Entry) Limit(general int) int {
	if e.MaxMessage > 0 {
		return min(e.MaxMessage, general)
	}
	return general
}

// A Table is a protocol in all its versions.
type Table struct {
	entries  []Entry
	byName   map[string]*Entry
	byCode   [256]*Entry
	settings bind.Settings

	newest atomic.Pointer[View]
}

// A Handle is what a pipe.Protocol embeds, so that the other packages of this
// module can reach its table, and users cannot.
type Handle struct{ own Table }

// A Holder is a pointer to what embeds a Handle.
type Holder interface{ table() *Table }

func (h *Handle) table() *Table { return &h.own }

// TableOf returns the table of h.
func TableOf(h Holder) *Table { return h.table() }

// MaxName is the longest name, which the handshake gives a length byte.
const MaxName = 255

// packetMemory is the default memory limit of a packet. It is lower than the limit
// of Unmarshal, because every peer can spend it at once.
const packetMemory = 256 << 10

// Init fills a zero Table. It checks entries, and the tags of their types.
func (t *Table) Init(entries []Entry, settings bind.Settings) error {
	settings.Fallback.Memory = packetMemory
	t.entries = entries
	t.byName = map[string]*Entry{}
	t.settings = settings
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Code, b.Code) })
	for i := range entries {
		e := &entries[i]
		switch {
		case e.Name == "" || len(e.Name) > MaxName:
			return fmt.Errorf("the name of code %d must have 1 to %d bytes", e.Code, MaxName)
		case t.byName[e.Name] != nil:
			return fmt.Errorf("the name %q is declared twice; change one", e.Name)
		case t.byCode[e.Code] != nil:
			return fmt.Errorf("%q and %q both have code %d; change one", t.byCode[e.Code].Name, e.Name, e.Code)
		case e.MaxMessage < 0, e.Call != nil && e.Call.MaxValue < 0:
			return fmt.Errorf("%q has a negative MaxBytes", e.Name)
		}
		if err := cmp.Or(e.Span.Check(), settings.Check(e.Type, bind.InSequence)); err != nil {
			return fmt.Errorf("%q: %w", e.Name, err)
		}
		e.Index = i
		t.byName[e.Name] = e
		t.byCode[e.Code] = e
	}
	if len(entries) == 0 {
		return errors.New("the protocol declares no pipe")
	}
	return t.checkCalls()
}

// checkCalls refuses a call whose two declarations have been parted, or changed one by one.
func (t *Table) checkCalls() error {
	for _, e := range t.entries {
		if e.Call == nil {
			continue
		}
		twin := t.byCode[e.Call.Twin]
		hasTwin := twin != nil && twin.Call != nil && twin.Call.Twin == e.Code && twin.Call.IsReply != e.Call.IsReply
		if !hasTwin || twin.Span != e.Span || e.Unreliable || e.MaxMessage != 0 {
			return fmt.Errorf("%q belongs to a call, so list both of the call's pipes as its definition gives them", e.Name)
		}
	}
	return nil
}

// Entries returns the pipes, by rising code.
func (t *Table) Entries() []Entry { return t.entries }

// WithCode returns the entry that has a code, or nil.
func (t *Table) WithCode(code byte) *Entry { return t.byCode[code] }

// Find returns the entry with the given name, which must be of type typ.
func (t *Table) Find(name string, typ reflect.Type) (*Entry, error) {
	switch e := t.byName[name]; {
	case e == nil:
		return nil, fmt.Errorf("the protocol declares no pipe %q", name)
	case e.Type != typ:
		return nil, fmt.Errorf("%q carries %s, not %s", name, e.Type, typ)
	default:
		return e, nil
	}
}

// Newest returns the view of the version that an option gave. Without that option,
// the version is the lowest one after which the protocol no longer changes.
func (t *Table) Newest() (*View, error) {
	old := t.newest.Load()
	if old != nil && !old.Scope.Stale() {
		return old, nil
	}
	if t.entries == nil {
		return nil, errors.New("a zero Protocol has no pipes; make one with NewProtocol")
	}
	scope := t.settings.Now()
	f := &family{layouts: map[int]*View{}, views: map[int]*View{}}
	for _, e := range t.entries {
		versions, err := scope.Versions(e.Type)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", e.Name, err)
		}
		f.changes = append(f.changes, versions...)
		f.changes = append(f.changes, e.Span.Since, e.Span.Until)
	}
	slices.Sort(f.changes)
	f.changes = slices.Compact(f.changes)
	f.changes = slices.DeleteFunc(f.changes, func(version int) bool { return version == 0 })
	if !t.settings.HasVersion() {
		scope = scope.Inferring(f.changes.Latest())
	}
	v, err := t.view(scope, f)
	if err != nil {
		return nil, err
	}
	// If another goroutine was first, its view is used. Connections must share
	// views for a broadcast to share encodings.
	t.newest.CompareAndSwap(old, v)
	return t.newest.Load(), nil
}
