package engine

import (
	"reflect"

	"github.com/pkwire/pk/internal/schema"
)

// This file is for bytes that record their version and fingerprint.

// HasVersion reports whether an option gave the version.
func (s *Settings) HasVersion() bool { return s.Version != schema.Newest && !s.Inferred }

// At returns s with the given version.
func (s Settings) At(version int) Settings {
	s.Version, s.Inferred = version, false
	return s
}

// BindNumbered is Bind for writing. If the settings give no version, it picks
// the lowest that has all of t.
func (s Settings) BindNumbered(t reflect.Type) (*Binding, error) {
	b, err := s.Bind(t)
	if err != nil || s.HasVersion() {
		return b, err
	}
	s.Version, s.Inferred = b.Schema.Latest(), true
	return s.Bind(t)
}

// At returns the binding of the same type in the given version.
func (b *Binding) At(version int) (*Binding, error) {
	s := b.origin.At(version)
	return s.Bind(b.Schema.Type)
}

// A Verdict says whether recorded bytes can be read.
type Verdict uint8

// The verdicts.
const (
	Readable Verdict = iota
	Newer            // they are of a later version, in which the type may differ
	Changed          // they are of a known version, in which the type is not what wrote them
)

// Recorded returns the binding that reads what was written in the given
// version. b must come from BindNumbered. Every version up to b's, or that the
// type mentions, is known. A later one is readable if the type is provably the
// same in it, and the binding is then that of the last known version.
func (b *Binding) Recorded(version uint64, matches func(fingerprint uint64) bool) (*Binding, Verdict, error) {
	known := uint64(max(b.Version, b.Schema.Latest()))
	later := version > known
	// Even b's own version, once recorded, is no longer a guess to translators.
	if read := int(min(version, known)); read != b.Version || !later && b.callsOut && b.origin.Inferred {
		var err error
		if b, err = b.At(read); err != nil {
			return nil, Changed, err
		}
	}
	switch same := matches(b.Fingerprint()); {
	case later && (!same || b.callsOut):
		return b, Newer, nil
	case !same:
		return b, Changed, nil
	default:
		return b, Readable, nil
	}
}
