package conformance

import (
	"reflect"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/shapes"
)

func (c *trial) checkDeltas() {
	if c.general.takesTheRest() {
		c.checkChain() // nothing can follow such a type
		return
	}
	if c.subject.generic != nil || c.random.IntN(4) == 0 {
		c.checkChain()
	}
	// A delta is the whole value whenever that is shorter, which would leave most
	// patches untried.
	ballasted := c.subject
	ballasted.Shape = shapes.WithBallast(c.subject.Shape)
	ballasted.generic = nil
	newTrial(c.t, c.accelerator, ballasted, c.pages).checkChain()
}

// checkChain sends a series of values, each as a delta against the one before.
func (c *trial) checkChain() {
	dice, drift := c.dice, c.dice.Part(-2).Roll()
	base := c.firstValue()
	values := []reflect.Value{
		c.subject.Shape.Value(dice),
		c.subject.Shape.Value(dice.Drifting(0.1, drift)),
		c.subject.Shape.Value(dice.Drifting(0.4, drift)),
		c.atBoundaries(dice),
		c.atBoundaries(dice),
		c.pastOneBoundary(dice),
		c.pastOneBoundary(dice),
		c.subject.Shape.Value(dice.Drifting(1, drift)),
	}
	for _, v := range values {
		delta, ok := c.checkDelta(base, v)
		if !ok {
			// A value that cannot be sent is refused even if it has not changed,
			// and as a base it only makes the next delta whole.
			c.checkDelta(v, v)
			_, err := c.checkDeltaEncoding(c.paths, v, base)
			c.requireNoError(err, "encoding a delta against an invalid base")
			continue
		}
		baseMessage, message := c.mustEncode(base), c.mustEncode(v)
		c.checkBadDeltas(delta, baseMessage, message)
		if c.random.IntN(3) == 0 {
			c.checkDeltaLimits(base, v, delta)
		}
		base = v
	}
}

// checkDelta sends v against a base, and returns the delta if v is valid.
func (c *trial) checkDelta(base, v reflect.Value) (delta []byte, ok bool) {
	delta, err := c.checkDeltaEncoding(c.paths, base, v)
	message, messageErr := c.general.Append(nil, v.Interface())
	if messageErr != nil {
		c.requireKind(err, "encoding a delta to an invalid value", pk.ErrRange)
		c.requireSamePath(messageErr, err, "encoding a delta to an invalid value")
		return nil, false
	}
	c.requireNoError(err, "encoding a delta")
	if len(delta) > len(message)+1 {
		c.fail("the delta has %d bytes, and the message %d", len(delta), len(message))
	}

	want, baseMessage := c.mustDecode(message), c.mustEncode(base)
	got, err := c.checkDeltaInput(c.paths, delta, baseMessage)
	c.requireNoError(err, "applying a delta")
	c.requireSameValue(want, got, "applying a delta")

	held := c.mustDecode(baseMessage)
	unmark := c.markSkipped(held)
	c.requireNoError(c.fast.UnmarshalDelta(delta, held.Interface(), held.Interface()), "applying a delta in place")
	unmark()
	c.requireSameValue(want, held, "applying a delta in place")
	return delta, true
}

func (c *trial) checkDeltaEncoding(p paths, base, v reflect.Value) ([]byte, error) {
	c.input = []any{base.Interface(), v.Interface()}
	want, wantErr := p.general.AppendDelta(nil, base.Interface(), v.Interface())
	buffer := c.buffer(1 + c.random.IntN(2*len(want)+16))
	buffer[0] = 0xff
	got, err := p.fast.AppendDelta(buffer[:1], base.Interface(), v.Interface())
	c.requireSameError(wantErr, err, "AppendDelta")
	c.requireSameBytes(append([]byte{0xff}, want...), got, "AppendDelta")
	return want, wantErr
}

// checkDeltaInput applies any bytes to the base that baseMessage decodes to, and
// returns the result.
func (c *trial) checkDeltaInput(p paths, delta, baseMessage []byte) (reflect.Value, error) {
	c.input = delta
	original, base, want := c.mustDecode(baseMessage), c.mustDecode(baseMessage), c.newValue()
	wantErr := p.general.UnmarshalDelta(delta, base.Interface(), want.Interface())

	target := c.newValue()
	target.Elem().Set(base.Elem()) // a shallow copy, which shares all other memory with the base
	input := c.guardedCopy(delta)
	unmark := c.markSkipped(target)
	err := p.fast.UnmarshalDelta(input, base.Interface(), target.Interface())
	unmark()
	c.requireSameError(wantErr, err, "UnmarshalDelta")
	c.requireSameBytes(delta, input, "the input after UnmarshalDelta")
	if err != nil {
		c.requireKind(err, "UnmarshalDelta", pk.ErrTruncated, pk.ErrInvalid, pk.ErrLimit)
		c.requireLimitInField(err)
		c.requireSameValue(original, target, "the target after a refused delta")
		c.requireSameValue(original, base, "the base after a refused delta")
		return want, err
	}
	clear(input) // nothing that was decoded may point into it
	c.requireSameValue(want, target, "UnmarshalDelta")
	_, err = c.general.Append(nil, want.Interface())
	c.requireNoError(err, "encoding what a delta made")

	// Decoding reuses the target's memory, so it changes a base that shares any.
	c.requireNoError(c.fast.Unmarshal(c.otherMessage(), target.Interface()), "decoding into the result")
	c.requireSameValue(original, base, "the base after its result was overwritten")
	return want, nil
}

// otherMessage returns a valid message that is unrelated to the values of the chain.
func (c *trial) otherMessage() []byte {
	if c.other == nil {
		c.other = c.mustEncode(c.subject.Shape.Value(c.dice.Part(-3)))
	}
	return c.other
}

// checkBadDeltas spoils a valid delta, which turns one message into the other.
func (c *trial) checkBadDeltas(delta, baseMessage, message []byte) {
	// Applied once more, a difference that led to a boundary leads past it.
	_, _ = c.checkDeltaInput(c.paths, delta, message)
	_, _ = c.checkDeltaInput(c.paths, delta, c.otherMessage())
	for range damagePerMessage {
		_, _ = c.checkDeltaInput(c.paths, shapes.Damage(c.random, delta), baseMessage)
	}
	if c.general.takesTheRest() {
		return
	}
	_, err := c.checkDeltaInput(c.paths, delta[:c.random.IntN(len(delta))], baseMessage)
	c.requireKind(err, "applying the start of a delta", pk.ErrTruncated)
	_, err = c.checkDeltaInput(c.paths, append(slices.Clip(delta), 0), baseMessage)
	c.requireKind(err, "applying a delta with a byte left over", pk.ErrInvalid)
}

// checkDeltaLimits requires that a delta needs the depth that the whole value
// does, and no more memory.
func (c *trial) checkDeltaLimits(base, v reflect.Value, delta []byte) {
	baseMessage := c.mustEncode(base)
	// A translator takes a level only if it is called, and an unchanged value is copied without it.
	// The same goes for the stand-in of a converted value.
	translates := c.general.translatesOrConverts()
	// A patch takes the entries of a map in another order than a message does.
	hasMap := desc.Holds[*desc.Map](c.general.description().Root.Type)
	for depth := 0; ; depth++ {
		limited := c.compile(withDepth(depth))
		_, messageErr := limited.general.Append(nil, v.Interface())
		_, encodeErr := c.checkDeltaEncoding(limited, base, v)
		_, decodeErr := c.checkDeltaInput(limited, delta, baseMessage)
		if messageErr == nil {
			c.requireNoError(encodeErr, "encoding a delta at the depth of its value")
			c.requireNoError(decodeErr, "applying a delta at the depth of its value")
			break
		}
		c.requireKind(encodeErr, "encoding a delta with too little depth", pk.ErrLimit)
		if decodeErr != nil || !translates {
			c.requireKind(decodeErr, "applying a delta with too little depth", pk.ErrLimit)
		}
		if !translates && !hasMap {
			c.requireSamePath(messageErr, decodeErr, "applying a delta with too little depth")
		}
	}

	need := int(c.checkConsuming(c.mustEncode(v), ampleMemory))
	_, _ = c.checkDeltaInput(c.compile(withMemory(c.random.IntN(need+1))), delta, baseMessage)
	// A delta also names the keys that a map has lost, and its own bytes pay for those.
	_, err := c.checkDeltaInput(c.compile(withMemory(need+len(delta))), delta, baseMessage)
	c.requireNoError(err, "applying a delta with the memory of its value")
}
