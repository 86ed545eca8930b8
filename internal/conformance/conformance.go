// Package conformance holds an accelerator to the general path, which alone
// defines the format. It is for tests.
//
// An accelerator is any quicker way to run a plan. For each subject, which is a
// type with a source of values, the suite requires that the accelerator gives the
// same bytes, values and errors as the general path does. It tries:
//
//   - values at each boundary that the type's description has, and just past it;
//   - input in which one code or length is one more or less, and damaged input;
//   - limits on depth and memory at the least that a message needs, just below
//     that, and at random near it;
//   - buffers that end at a forbidden page, and input that arrives a byte at a time;
//   - deltas between related values, and deltas that meet the wrong base.
//
// MessageEdges and DeltaEdges add fixed types, for which the result at each kind of
// boundary is known.
//
// The suite also requires of both paths what the docs promise, so that a fault
// which they share does not pass. All choices follow from the name of a subject, so
// -run with the name of a failed subtest repeats the failure.
package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
)

// A Candidate is a quicker way to run plans than the general path.
type Candidate interface {
	// Option makes a codec use the accelerator. It follows a subject's options.
	Option() pk.Option

	// Declines reports whether the accelerator leaves work to the general path
	// that it promises to do. The work is to encode the valid value that v points
	// to, and to decode its message into v, under opts. The limits in opts allow all
	// the depth that the value needs, and 16 times the memory.
	Declines(v any, message []byte, opts []pk.Option) bool
}

// A Subject is a type to try an accelerator on.
type Subject struct {
	Name    string
	Shape   shapes.Shape
	Options []pk.Option // for both paths; the registry has what shapes.Register adds

	generic *genericCalls // nil for a type that is made at run time
}

// Declared returns the subject of a declared type. Each value from random must
// be valid, and must decode to itself.
func Declared[T any](random func(*rand.Rand) T, opts ...pk.Option) Subject {
	return Subject{Name: reflect.TypeFor[T]().Name(), Shape: shapes.Of(random), Options: opts, generic: genericCallsOf[T]()}
}

var scale = flag.Int("conformance.scale", 1, "try this many times the usual number of random types")

// Mixed returns count subjects that nest and mix every feature. They are
// numbered from first on, and the same number always gives the same subject.
func Mixed(first, count int) []Subject {
	return randomSubjects("mixed", first, count, func(t *rapid.T) shapes.Shape { return shapes.Mixed(t, 3) })
}

// Nested is Mixed for types that nest deeper, and seldom call a user's code.
func Nested(first, count int) []Subject {
	return randomSubjects("nested", first, count, func(t *rapid.T) shapes.Shape { return shapes.Struct(t, 4) })
}

// Wide is Mixed for types that have runs of fields with one encoding.
func Wide(first, count int) []Subject { return randomSubjects("wide", first, count, shapes.Wide) }

// Thresholds returns subjects on both sides of each size at which Builtin changes
// its method.
func Thresholds() (subjects []Subject) {
	for i, shape := range shapes.Thresholds() {
		subjects = append(subjects, Subject{Name: fmt.Sprint("threshold", i), Shape: shape})
	}
	return subjects
}

func randomSubjects(family string, first, count int, draw func(*rapid.T) shapes.Shape) []Subject {
	generator := rapid.Custom(draw)
	subjects := make([]Subject, count**scale)
	for i := range subjects {
		subjects[i] = Subject{
			Name:    fmt.Sprint(family, first+i),
			Shape:   generator.Example(first + i),
			Options: []pk.Option{pk.Version(shapes.MixedVersion)},
		}
	}
	return subjects
}

// Run checks the messages and the deltas of each subject.
func Run(t *testing.T, a Candidate, subjects ...Subject) {
	t.Run("messages", func(t *testing.T) { Messages(t, a, subjects...) })
	t.Run("deltas", func(t *testing.T) { Deltas(t, a, subjects...) })
}

// Messages checks the whole messages of each subject, in a subtest of its own.
func Messages(t *testing.T, a Candidate, subjects ...Subject) {
	forEach(t, a, subjects, (*trial).checkMessages)
}

// Deltas checks the deltas of each subject, in a subtest of its own.
func Deltas(t *testing.T, a Candidate, subjects ...Subject) {
	forEach(t, a, subjects, (*trial).checkDeltas)
}

func forEach(t *testing.T, a Candidate, subjects []Subject, check func(*trial)) {
	pages := newGuardedPages(t)
	for _, subject := range subjects {
		t.Run(subject.Name, func(t *testing.T) {
			c := newTrial(t, a, subject, pages)
			defer c.reportPanic()
			check(c)
		})
	}
}

// Input checks any bytes, both as a message of the subject and as a delta. It
// is the body of a fuzz target.
func Input(t *testing.T, a Candidate, subject Subject, data []byte) {
	c := newTrial(t, a, subject, newGuardedPages(t))
	c.checkInput(data)
	c.checkStream(data, ampleMemory)
	_, _ = c.checkDeltaInput(c.paths, data, c.mustEncode(c.firstValue()))
}

// Value checks one value, which need not be valid, and damaged copies of its
// message. v is a pointer.
func Value(t *testing.T, a Candidate, v any, opts ...pk.Option) {
	value := reflect.ValueOf(v)
	c := newTrial(t, a, subjectOf(t.Name(), value, opts...), newGuardedPages(t))
	if message, ok := c.checkValue(value); ok {
		c.checkBadInput(message)
		c.checkLimits(value, message)
	}
}

// subjectOf returns the subject whose only value is what v points to.
func subjectOf(name string, v reflect.Value, opts ...pk.Option) Subject {
	return Subject{Name: name, Shape: shapes.Only(v.Elem()), Options: opts}
}

// Seeds returns a valid message and a valid delta for Input.
func Seeds(t testing.TB, subject Subject) (message, delta []byte) {
	c := newTrial(t, Builtin, subject, nil)
	base := c.firstValue()
	next := subject.Shape.Value(c.dice.Drifting(0.5, c.random))
	delta, err := c.general.AppendDelta(nil, base.Interface(), next.Interface())
	c.requireNoError(err, "encoding a delta")
	return c.mustEncode(next), delta
}
