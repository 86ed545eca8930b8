package conformance

import (
	"errors"
	"reflect"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/shapes"
)

// How much is tried on each subject.
const (
	valuesPerSubject = 3
	pastPerValue     = 6  // values that are just past one boundary
	nudgesPerMessage = 12 // inputs in which one code is off by one
	damagePerMessage = 4
	cutsPerMessage   = 6
)

func (c *trial) checkMessages() {
	// Unlike a decoded value, this has something in the fields that are not sent.
	c.reused = c.subject.Shape.Value(c.dice.Part(-1))
	for i := range valuesPerSubject {
		dice := c.dice.Part(i)
		sent := c.subject.Shape.Value(dice)
		c.input = sent
		message := c.mustEncode(sent)
		if got := c.mustDecode(message); !c.subject.Shape.Agrees(sent.Elem(), got.Elem()) {
			c.fail("the value decoded to %+v", got)
		}
		c.checkValue(sent)
		c.checkBadInput(message)
		c.checkLimits(sent, message)

		extreme := c.atBoundaries(dice)
		if message, ok := c.checkValue(extreme); ok {
			c.checkBadInput(message)
		}
		for range pastPerValue {
			c.checkValue(c.pastOneBoundary(dice))
		}
	}
}

// checkValue encodes a value that need not be valid. If it is valid, checkValue
// also decodes its message, and returns that.
func (c *trial) checkValue(v reflect.Value) (message []byte, ok bool) {
	message, err := c.checkEncoding(c.paths, v)
	if err != nil {
		c.requireKind(err, "encoding", pk.ErrRange)
		return nil, false
	}
	c.checkSize(message)
	c.requireNoError(c.checkDecoding(c.paths, message), "decoding what was encoded")
	c.checkTaken(c.paths, message)
	return message, true
}

// checkTaken requires that the accelerator does the work of a valid message. One
// that declined would still give the right result, but slowly.
func (c *trial) checkTaken(p paths, message []byte) {
	// Declines decodes into the value that it is given, so it gets a copy.
	if c.accelerator.Declines(c.mustDecode(message).Interface(), message, p.fast.options) {
		c.fail("the accelerator declined a valid value")
	}
}

// checkEncoding compares every way to encode v, and returns the result.
func (c *trial) checkEncoding(p paths, v reflect.Value) ([]byte, error) {
	c.input = v
	want, wantErr := p.general.Append(nil, v.Interface())

	got, err := p.fast.Marshal(v.Interface())
	c.requireSameError(wantErr, err, "Marshal")
	c.requireSameBytes(want, got, "Marshal")

	c.checkAppending("Append", want, wantErr, func(dst []byte) ([]byte, error) { return p.fast.Append(dst, v.Interface()) })

	if generic := c.subject.generic; generic != nil {
		spare := c.newValue()
		c.checkAppending("AppendCopy", want, wantErr, func(dst []byte) ([]byte, error) {
			return generic.appendCopy(p.fast, dst, v.Interface(), spare.Interface())
		})
		c.requireSameValue(c.newValue(), spare, "the spare value after AppendCopy")

		w := pk.NewWriter(nil, p.fast.options...)
		generic.write(w, v.Interface())
		if c.general.takesTheRest() {
			c.requireKind(w.Err(), "Write of a type that nothing may follow", pk.ErrType)
		} else {
			c.requireSameError(wantErr, w.Err(), "Write")
			c.requireSameBytes(want, w.Bytes(), "Write")
		}
	}
	return want, wantErr
}

// checkAppending calls appendTo on buffers with too little room, just enough,
// and plenty. Each starts with a few bytes that must stay.
func (c *trial) checkAppending(doing string, want []byte, wantErr error, appendTo func(dst []byte) ([]byte, error)) {
	for _, room := range []int{c.random.IntN(len(want) + 1), len(want), len(want) + c.random.IntN(64), 2*len(want) + 512} {
		before := slices.Repeat([]byte{0xff}, c.random.IntN(4))
		buffer := c.buffer(len(before) + room)
		for i := range buffer {
			buffer[i] = 0xff // an encoder must not count on zeros
		}
		got, err := appendTo(buffer[:len(before)])
		c.requireSameError(wantErr, err, doing)
		c.requireSameBytes(append(before, want...), got, doing)
		if fits := room >= len(want); fits && len(got) > 0 && &got[0] != &buffer[0] {
			c.fail("%s: a message of %d bytes left a buffer with room for %d", doing, len(want), room)
		}
	}
}

func (c *trial) checkSize(message []byte) {
	description := c.general.description()
	if most, bounded := description.MaxBytes(); bounded && len(message) > most {
		c.fail("the message has %d bytes, and its type allows %d", len(message), most)
	}
	if least := new(desc.Sizer).MinBits(description.Root); 8*uint64(len(message)) < least {
		c.fail("the message has %d bytes, and its type needs %d bits", len(message), least)
	}
}

// checkDecoding compares the general path on a new value with the accelerator on
// a used value, and returns the error of both.
func (c *trial) checkDecoding(p paths, data []byte) error {
	c.input = data
	want := c.newValue()
	wantErr := p.general.Unmarshal(data, want.Interface())

	input := c.guardedCopy(data)
	unmark := c.markSkipped(c.reused)
	err := p.fast.Unmarshal(input, c.reused.Interface())
	unmark()
	c.requireSameError(wantErr, err, "Unmarshal")
	c.requireSameBytes(data, input, "the input after Unmarshal")
	if err != nil {
		c.requireKind(err, "Unmarshal", pk.ErrTruncated, pk.ErrInvalid, pk.ErrLimit)
		c.requireLimitInField(err)
		return err
	}
	clear(input) // nothing that was decoded may point into it
	c.requireSameValue(want, c.reused, "Unmarshal")
	return nil
}

// checkBadInput spoils a valid message in several ways.
func (c *trial) checkBadInput(message []byte) {
	c.checkStream(message, ampleMemory)
	if len(message) == 0 {
		return
	}
	bad := c.nudged(message)
	for range damagePerMessage {
		bad = append(bad, shapes.Damage(c.random, message))
	}
	for i, data := range bad {
		c.checkInput(data)
		if i%4 == 0 {
			c.checkStream(data, ampleMemory)
		}
	}
	for range cutsPerMessage {
		c.checkCut(message, c.random.IntN(len(message)))
	}
	c.checkInput(message)
}

// checkInput decodes any bytes. If they are accepted, they must be one whole
// message, and their value must be one that the type allows.
func (c *trial) checkInput(data []byte) {
	err := c.checkDecoding(c.paths, data)
	c.checkRead(data, err)
	if err != nil {
		// With more input, a length that is too great may find its bytes.
		c.checkConsuming(append(slices.Clip(data), make([]byte, 16)...), ampleMemory)
		return
	}
	_, err = c.general.Append(nil, c.reused.Interface())
	c.requireNoError(err, "encoding what was accepted")
	if c.general.takesTheRest() {
		return
	}
	c.requireKind(c.checkDecoding(c.paths, append(slices.Clip(data), 0)), "decoding with a byte left over", pk.ErrInvalid)
	if len(data) > 0 {
		c.checkCut(data, len(data)-1)
	}
}

func (c *trial) checkCut(message []byte, length int) {
	err := c.checkDecoding(c.paths, message[:length])
	if !c.general.takesTheRest() {
		c.requireKind(err, "decoding the start of a message", pk.ErrTruncated)
	}
}

// checkRead compares pk.Read with Unmarshal, which gave wantErr.
func (c *trial) checkRead(data []byte, wantErr error) {
	if c.subject.generic == nil || c.general.takesTheRest() {
		return
	}
	got := c.newValue()
	r := pk.NewReader(c.guardedCopy(data), c.fast.options...)
	c.subject.generic.read(r, got.Interface())
	err := r.Finish()
	if wantErr == nil {
		c.requireNoError(err, "Read")
		c.requireSameValue(c.reused, got, "Read")
		return
	}
	c.requireKind(err, "Read", kindOf(wantErr))
}

// kindOf returns which of the errors of decoding err is.
func kindOf(err error) error {
	for _, kind := range []error{pk.ErrTruncated, pk.ErrLimit} {
		if errors.Is(err, kind) {
			return kind
		}
	}
	return pk.ErrInvalid
}
