package protocol

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
)

// A View is a protocol in one version, with the registry as it stood at one
// moment. A connection keeps the view whose fingerprints it has agreed on.
type View struct {
	Version  int
	Limits   engine.Limits
	Scope    *bind.Scope
	Table    *Table
	Bindings []*bind.Binding // by index; nil for a pipe of other versions
	Stamp    []byte          // starts each plain datagram: the version, and a hash of the rest

	family *family
}

// A family is the views of one generation of the registry.
type family struct {
	changes desc.Changes

	mu      sync.Mutex
	layouts map[int]*View // by the lowest version that has each layout
	views   map[int]*View // by version, up to maxViews
}

const (
	hashSize = 3

	// maxViews bounds the views that are kept, since strangers name versions.
	maxViews = 64
)

func (t *Table) view(scope *bind.Scope, f *family) (*View, error) {
	v := &View{
		Version: scope.Settings.Version, Limits: scope.Env().Limits, Scope: scope,
		Table: t, Bindings: make([]*bind.Binding, len(t.entries)), family: f,
	}
	var summary []byte
	for i, e := range t.entries {
		if !e.Span.Has(v.Version) {
			continue
		}
		b, err := scope.Bind(e.Type, bind.InSequence)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", e.Name, err)
		}
		v.Bindings[i] = b
		summary = append(summary, e.Code)
		summary = binary.BigEndian.AppendUint64(summary, b.Fingerprint())
	}
	hash := sha256.Sum256(summary)
	v.Stamp = stamp(v.Version, hash[:hashSize])
	return v, nil
}

func stamp(version int, hash []byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(version)), hash...)
}

// Changes returns the versions at which a pipe or a type may change.
func (v *View) Changes() desc.Changes { return v.family.changes }

// Hash returns the part of Stamp that follows the version.
func (v *View) Hash() []byte { return v.Stamp[len(v.Stamp)-hashSize:] }

// layout returns the view of the lowest version that has the same layout as version.
func (v *View) layout(version int) (layout *View, err error) {
	f := v.family
	f.mu.Lock()
	defer f.mu.Unlock()
	lowest := f.changes.Snap(version)
	layout = f.layouts[lowest]
	if layout == nil {
		layout, err = v.Table.view(v.Scope.At(lowest), f)
		f.layouts[lowest] = layout
	}
	return layout, err
}

// At returns the view of another version.
func (v *View) At(version int) (*View, error) {
	if version == v.Version {
		return v, nil
	}
	layout, err := v.layout(version)
	if err != nil || layout.Version == version {
		return layout, err
	}
	f := v.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if kept := f.views[version]; kept != nil {
		return kept, nil
	}
	at := &View{
		Version:  version,
		Limits:   layout.Limits,
		Scope:    v.Scope.At(version),
		Table:    v.Table,
		Bindings: layout.Bindings,
		Stamp:    stamp(version, layout.Hash()),
		family:   f,
	}
	// Only a translator can tell two versions of one layout apart.
	if slices.ContainsFunc(at.Bindings, func(b *bind.Binding) bool { return b != nil && b.Translates }) {
		at, err = v.Table.view(at.Scope, f)
	}
	if len(f.views) < maxViews {
		f.views[version] = at
	}
	return at, err
}

// Describe returns the pipes that this version has.
func (v *View) Describe() *desc.Protocol {
	p := &desc.Protocol{Version: v.Version, Stamp: v.Stamp}
	for i, e := range v.Table.entries {
		if b := v.Bindings[i]; b != nil {
			p.Pipes = append(p.Pipes, desc.Pipe{
				Name:       e.Name,
				Code:       e.Code,
				Span:       e.Span,
				Unreliable: e.Unreliable,
				Rides:      e.Rides,
				From:       e.From,
				MaxMessage: e.MaxMessage,
				Message:    &b.Schema.Message,
				Call:       e.Call,
			})
		}
	}
	return p
}

// Binding returns the binding of e, if e is in this version.
func (v *View) Binding(e *Entry) (*bind.Binding, error) {
	if b := v.Bindings[e.Index]; b != nil {
		return b, nil
	}
	return nil, fmt.Errorf("%q does not exist in version %d", e.Name, v.Version)
}

// EntryAt returns the pipe of the message at an offset of packet.
func (v *View) EntryAt(packet []byte, offset int) (*Entry, error) {
	if e := v.Table.byCode[packet[offset]]; e != nil && v.Bindings[e.Index] != nil {
		return e, nil
	}
	return nil, v.Scope.Error(fault.New(fault.ErrInvalid, offset, "no pipe has code %d in version %d", packet[offset], v.Version))
}

// Failed says which message of a packet err is about.
func (e *Entry) Failed(offset int, err error) error {
	return fmt.Errorf("pipe: %q, from byte %d of the packet: %w", e.Name, offset, err)
}

// Stamped returns the view that a datagram's stamp names, if its hash is right
// and its version is at least least and at most v.Version.
func (v *View) Stamped(datagram []byte, least int) (*View, error) {
	version, n := binary.Uvarint(datagram)
	if n <= 0 || version < uint64(least) || version > uint64(v.Version) {
		return nil, fmt.Errorf("the datagram does not start with a version from %d to %d", least, v.Version)
	}
	// The hash is checked against the layout first, so that a wrong stamp makes no new view.
	layout, err := v.layout(int(version))
	if err == nil && !bytes.HasPrefix(datagram[n:], layout.Hash()) {
		return nil, wrongStamp(int(version))
	}
	named, err := v.At(int(version))
	if err != nil {
		return nil, err
	}
	return named, named.Verify(datagram)
}

// Verify refuses a datagram that does not start with v's stamp.
func (v *View) Verify(datagram []byte) error {
	if !v.Starts(datagram) {
		return wrongStamp(v.Version)
	}
	return nil
}

func wrongStamp(version int) error {
	return fmt.Errorf("the datagram's stamp does not belong to version %d of this protocol", version)
}

// Starts reports whether datagram starts with v's stamp.
func (v *View) Starts(datagram []byte) bool { return bytes.HasPrefix(datagram, v.Stamp) }
