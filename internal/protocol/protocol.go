// Package protocol binds data codes to types, version by version. Package pipe
// runs protocols, and package inspect reads their packets.
package protocol

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// An Entry is one declared pipe.
type Entry struct {
	Name string
	Code byte
	Type reflect.Type
	Span schema.Span

	Index int        // among the table's entries
	Spare *sync.Pool // of pointers to zero values
	Clear func(pointer any)
}

// A Table is a protocol in all its versions. It is what a pipe.Protocol is, so
// it exports no field.
type Table struct {
	entries  []Entry
	byName   map[string]*Entry
	settings engine.Settings

	newest atomic.Pointer[View]
}

// A View is a protocol in one version, with the registry as it stood at one
// moment. A connection keeps the one whose fingerprints it has agreed on.
type View struct {
	engine.Env
	Table    *Table
	Bindings []*engine.Binding // by index; nil for a pipe of other versions
	byCode   [256]*Entry
	Check    []byte // starts each datagram: the version, and a hash of the rest

	mu    sync.Mutex
	older map[int]*View // kept by the newest
}

const (
	// MaxName is the longest name, which the handshake gives a length byte.
	MaxName = 255

	hashSize = 3

	// maxOlder bounds the views that are kept, since strangers name versions.
	maxOlder = 64
)

// NewTable checks entries, and the tags of their types.
func NewTable(entries []Entry, settings engine.Settings) (*Table, error) {
	settings.Fallback.Memory = 256 << 10
	t := &Table{entries: entries, byName: map[string]*Entry{}, settings: settings}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Code, b.Code) })
	for i := range entries {
		e := &entries[i]
		switch {
		case e.Name == "" || len(e.Name) > MaxName:
			return nil, fmt.Errorf("the name of code %d must have 1 to %d bytes", e.Code, MaxName)
		case t.byName[e.Name] != nil:
			return nil, fmt.Errorf("the name %q is declared twice; change one", e.Name)
		case i > 0 && entries[i-1].Code == e.Code:
			return nil, fmt.Errorf("%q and %q both have code %d; change one", entries[i-1].Name, e.Name, e.Code)
		}
		if err := cmp.Or(e.Span.Check(), settings.Check(e.Type)); err != nil {
			return nil, fmt.Errorf("%q: %w", e.Name, err)
		}
		e.Index, t.byName[e.Name] = i, e
	}
	if len(entries) == 0 {
		return nil, errors.New("the protocol declares no pipe")
	}
	return t, nil
}

// Entries returns the pipes, by rising code.
func (t *Table) Entries() []Entry { return t.entries }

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

// Newest returns the view of the version that an option gave, or else of the
// lowest that has all of the protocol.
func (t *Table) Newest() (*View, error) {
	old := t.newest.Load()
	if old != nil && !old.Stale() {
		return old, nil
	}
	if t.entries == nil {
		return nil, errors.New("a zero Protocol has no pipes; make one with NewProtocol")
	}
	settings := t.settings
	if !settings.HasVersion() {
		settings.Version, settings.Inferred = 1, true
		for _, e := range t.entries {
			b, err := t.settings.Bind(e.Type)
			if err != nil {
				return nil, fmt.Errorf("%q: %w", e.Name, err)
			}
			settings.Version = max(settings.Version, b.Schema.Latest(), e.Span.Since, e.Span.Until)
		}
	}
	v, err := t.view(settings)
	if err == nil && !t.newest.CompareAndSwap(old, v) {
		v = t.newest.Load() // connections share views, so that they can share encodings
	}
	return v, err
}

// At returns the view of a version that is no later than v's.
func (v *View) At(version int) (*View, error) {
	if version == v.Version {
		return v, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if older := v.older[version]; older != nil {
		return older, nil
	}
	older, err := v.Table.view(v.Table.settings.At(version))
	if err == nil && len(v.older) < maxOlder {
		v.older[version] = older
	}
	return older, err
}

func (t *Table) view(settings engine.Settings) (*View, error) {
	v := &View{Env: settings.Env(), Table: t, Bindings: make([]*engine.Binding, len(t.entries)), older: map[int]*View{}}
	var summary []byte
	for i := range t.entries {
		e := &t.entries[i]
		if !e.Span.Has(v.Version) {
			continue
		}
		b, err := settings.Bind(e.Type)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", e.Name, err)
		}
		v.Bindings[i], v.byCode[e.Code] = b, e
		summary = binary.BigEndian.AppendUint64(append(summary, e.Code), b.Fingerprint())
	}
	hash := sha256.Sum256(summary)
	v.Check = append(binary.AppendUvarint(nil, uint64(v.Version)), hash[:hashSize]...)
	return v, nil
}

// Binding returns that of e, if e is in this version.
func (v *View) Binding(e *Entry) (*engine.Binding, error) {
	if b := v.Bindings[e.Index]; b != nil {
		return b, nil
	}
	return nil, fmt.Errorf("%q does not exist in version %d", e.Name, v.Version)
}

// EntryAt returns the pipe of the message at an offset of packet.
func (v *View) EntryAt(packet []byte, offset int) (*Entry, error) {
	if e := v.byCode[packet[offset]]; e != nil {
		return e, nil
	}
	return nil, v.Error(fault.New(fault.ErrInvalid, offset, "no pipe has code %d in version %d", packet[offset], v.Version))
}

// Failed says which message of a packet err is about.
func (e *Entry) Failed(offset int, err error) error {
	return fmt.Errorf("pipe: %q, from byte %d of the packet: %w", e.Name, offset, err)
}

// Checked returns the view that a datagram's check names, if its version is
// from least to v's and its hash is right.
func (v *View) Checked(datagram []byte, least int) (*View, error) {
	version, n := binary.Uvarint(datagram)
	if n <= 0 || version < uint64(least) || version > uint64(v.Version) {
		return nil, fmt.Errorf("the datagram does not start with a version from %d to %d", least, v.Version)
	}
	named, err := v.At(int(version))
	if err != nil {
		return nil, err
	}
	if err := named.Verify(datagram); err != nil {
		return nil, err
	}
	return named, nil
}

// Verify refuses a datagram that does not start with v's check.
func (v *View) Verify(datagram []byte) error {
	if !v.Starts(datagram) {
		return fmt.Errorf("the datagram's check is not that of version %d of this protocol", v.Version)
	}
	return nil
}

// Starts reports whether datagram starts with v's check.
func (v *View) Starts(datagram []byte) bool {
	return bytes.HasPrefix(datagram, v.Check)
}
