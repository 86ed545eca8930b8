package bind

import (
	"reflect"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/schema"
)

// This file is for bytes that record their version and fingerprint.

// At returns s with the given version.
func (s *Scope) At(version int) *Scope {
	at := *s
	at.Settings.Version = version
	at.Settings.Inferred = false
	return &at
}

// Inferring is At for a version that was read off the types.
func (s *Scope) Inferring(version int) *Scope {
	at := s.At(version)
	at.Settings.Inferred = true
	return at
}

// At returns the binding of the same type in the given version.
func (b *Binding) At(version int) (*Binding, error) { return b.scope.At(version).Bind(b.Type(), Alone) }

// A Verdict says whether recorded bytes can be read.
type Verdict uint8

// The verdicts.
const (
	Readable Verdict = iota
	Newer            // they are of a later version, in which the type may differ
	Changed          // they are of a known version, in which the type is not what wrote them
)

// asOf returns s with the rules by which a past release read tags.
func (s *Scope) asOf(release schema.Release) *Scope {
	past := &Scope{Settings: s.Settings, Generation: s.Generation.asOf(release)}
	past.Settings.Registry = func() *Generation { return past.Generation }
	return past
}

// BindRecorded returns a Numbered binding of t that is only for reading, through Recorded. If
// t is refused today for a mistake that a past release let through, the binding is that release's.
func (s Settings) BindRecorded(t reflect.Type) (*Binding, error) {
	scope := s.Now()
	b, err := scope.Bind(t, Numbered)
	if err == nil {
		return b, nil
	}
	for _, release := range schema.PastReleases {
		if past, pastErr := scope.asOf(release).Bind(t, Numbered); pastErr == nil {
			return past, nil
		}
	}
	return nil, err
}

// Recorded returns the binding that reads what was written in the given
// version. b must be Numbered. Every version up to b's, or that the type
// mentions, is known. A later one is readable if the type is provably the same
// in it, and the binding is then that of the last known version.
//
// If the fingerprint is the one that a past release gave the same Go type, the
// binding has that release's layout.
func (b *Binding) Recorded(version uint64, matches func(fingerprint uint64) bool) (*Binding, Verdict, error) {
	today, verdict, err := b.recorded(version, matches)
	if verdict == Readable {
		return today, verdict, err
	}
	for _, release := range schema.PastReleases {
		past, pastErr := b.scope.asOf(release).Bind(b.Type(), Alone)
		if pastErr != nil {
			continue
		}
		if reader, pastVerdict, _ := past.recorded(version, matches); pastVerdict == Readable {
			return reader, Readable, nil
		}
	}
	return today, verdict, err
}

// recorded is Recorded for the rules of one release.
func (b *Binding) recorded(version uint64, matches func(fingerprint uint64) bool) (*Binding, Verdict, error) {
	known := uint64(max(b.Version, b.Schema.Latest()))
	later := version > known
	// Even b's own version, once recorded, is no longer a guess to translators.
	read := int(min(version, known))
	settlesAGuess := !later && b.Translates && b.Inferred
	if read != b.Version || settlesAGuess {
		var err error
		if b, err = b.At(read); err != nil {
			return nil, Changed, err
		}
	}
	switch same := matches(b.Fingerprint()); {
	case later && (!same || b.Translates):
		return b, Newer, nil
	case !same:
		return b, Changed, nil
	default:
		return b, Readable, nil
	}
}

// Versions returns the versions at which t may change.
func (s *Scope) Versions(t reflect.Type) (desc.Changes, error) {
	c, err := s.checked(t)
	if err != nil {
		return nil, err
	}
	return c.Changes, nil
}
