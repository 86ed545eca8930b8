package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/internal/testutil"
)

// A trial is one accelerator on one subject.
type trial struct {
	t           testing.TB
	accelerator Candidate
	subject     Subject
	registry    *pk.Registry
	paths       // under the subject's own limits

	dice   shapes.Dice
	random *rand.Rand
	pages  *guardedPages

	// reused is the target of every message that the accelerator decodes, so it
	// holds whatever earlier messages, and earlier failures, left in it.
	reused reflect.Value

	other []byte // what otherMessage returns

	// input is the bytes or the value in hand, for the report of a failure.
	input any
}

// paths are the two codecs that must agree.
type paths struct{ general, fast *codec }

func newTrial(t testing.TB, a Candidate, subject Subject, pages *guardedPages) *trial {
	seed := uint64(crc32.ChecksumIEEE([]byte(subject.Name)))
	c := &trial{
		t: t, accelerator: a, subject: subject, registry: pk.NewRegistry(), pages: pages,
		dice: shapes.NewDice(seed), random: rand.New(rand.NewPCG(seed, 1)),
	}
	c.requireNoError(shapes.Register(c.registry), "registering")
	c.paths = c.compile()
	c.reused = c.newValue()
	return c
}

// compile returns both codecs of the subject, with more options.
func (c *trial) compile(more ...pk.Option) paths {
	shared := slices.Concat([]pk.Option{pk.WithRegistry(c.registry)}, c.subject.Options, more)
	general, err := compile(c.subject.Shape.Type, append(slices.Clip(shared), General()))
	c.requireNoError(err, "compiling")
	fast, err := compile(c.subject.Shape.Type, append(shared, c.accelerator.Option()))
	c.requireNoError(err, "compiling")
	return paths{general, fast}
}

// newValue returns a pointer to a zero value. Every value here is such a pointer.
func (c *trial) newValue() reflect.Value { return reflect.New(c.subject.Shape.Type) }

func (c *trial) firstValue() reflect.Value { return c.subject.Shape.Value(c.dice) }

func (c *trial) mustEncode(v reflect.Value) []byte {
	c.t.Helper()
	message, err := c.general.Append(nil, v.Interface())
	c.requireNoError(err, "encoding a valid value")
	return message
}

func (c *trial) mustDecode(message []byte) reflect.Value {
	c.t.Helper()
	v := c.newValue()
	c.requireNoError(c.general.Unmarshal(message, v.Interface()), "decoding what was encoded")
	return v
}

func (c *trial) fail(format string, args ...any) {
	c.t.Helper()
	input := fmt.Sprintf("%+v", c.input)
	if data, isBytes := c.input.([]byte); isBytes {
		input = fmt.Sprintf("% x", data)
	}
	c.t.Fatalf("%s\ninput: %.2000s\ntype: %v", fmt.Sprintf(format, args...), input, c.subject.Shape.Type)
}

// reportPanic makes a failure of a panic, so that the report has the type and the input.
func (c *trial) reportPanic() {
	if cause := recover(); cause != nil {
		c.fail("panic: %v\n%s", cause, debug.Stack())
	}
}

// The checks below call Helper only when they fail, since it is slow.

func (c *trial) requireNoError(err error, doing string) {
	if err != nil {
		c.t.Helper()
		c.fail("%s: %v", doing, err)
	}
}

// requireKind checks that err is a *pk.Error of one of the given kinds.
func (c *trial) requireKind(err error, doing string, kinds ...error) {
	isOfKind := slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	if !isOfKind || !errors.As(err, new(*pk.Error)) {
		c.t.Helper()
		c.fail("%s: got the error %v, want a *pk.Error of one of %q", doing, err, kinds)
	}
}

// requireSameError compares the text of two errors, which has their path and offset.
func (c *trial) requireSameError(want, got error, doing string) {
	if fmt.Sprint(want) != fmt.Sprint(got) {
		c.t.Helper()
		c.fail("%s: the errors differ\nwant %v\ngot  %v", doing, want, got)
	}
}

func (c *trial) requireSameBytes(want, got []byte, doing string) {
	if !bytes.Equal(want, got) {
		c.t.Helper()
		c.fail("%s: the bytes differ\nwant % x\ngot  % x", doing, want, got)
	}
}

func (c *trial) requireSameValue(want, got reflect.Value, doing string) {
	if !shapes.Identical(want, got) {
		c.t.Helper()
		c.fail("%s: the values differ\nwant %.2000s\ngot  %.2000s", doing, fmt.Sprintf("%+v", want), fmt.Sprintf("%+v", got))
	}
}

// guardedPages are memory in which a load or store outside a buffer is a crash.
type guardedPages struct{ afterGuard, beforeGuard []byte }

const guardedSize = 1 << 16

func newGuardedPages(t testing.TB) *guardedPages {
	afterGuard, freeFirst := testutil.Guarded(guardedSize, false)
	t.Cleanup(freeFirst)
	beforeGuard, freeSecond := testutil.Guarded(guardedSize, true)
	t.Cleanup(freeSecond)
	return &guardedPages{afterGuard, beforeGuard}
}

// buffer returns size bytes that touch a forbidden page, mostly at their end.
// They are valid until the next call.
func (c *trial) buffer(size int) []byte {
	switch {
	case size > guardedSize:
		return make([]byte, size)
	case c.random.IntN(4) == 0:
		return c.pages.afterGuard[:size:size]
	default:
		return c.pages.beforeGuard[guardedSize-size:]
	}
}

// guardedCopy returns a copy of data in a buffer.
func (c *trial) guardedCopy(data []byte) []byte {
	guarded := c.buffer(len(data))
	copy(guarded, data)
	return guarded
}
