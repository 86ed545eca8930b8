package conformance

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"testing/iotest"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/testutil"
)

// ampleMemory is more than any valid message here needs, in bytes.
const ampleMemory = 4 << 20

// limitOf returns the field of pk.Limits that means n, where zero would mean
// the default.
func limitOf(n int) int {
	if n == 0 {
		return -1
	}
	return n
}

func withDepth(depth int) pk.Option { return pk.WithLimits(pk.Limits{Depth: limitOf(depth)}) }

// withMemory allows a decode that many bytes, however long its input is.
func withMemory(memory int) pk.Option {
	return pk.WithLimits(pk.Limits{Memory: limitOf(memory), MemoryPerByte: -1})
}

// checkLimits sends a valid value under limits that are just enough, and just too low.
func (c *trial) checkLimits(v reflect.Value, message []byte) {
	for depth := 0; ; depth++ {
		limited := c.compile(withDepth(depth))
		_, encodeErr := c.checkEncoding(limited, v)
		decodeErr := c.checkDecoding(limited, message)
		if encodeErr == nil {
			c.requireNoError(decodeErr, "decoding at the depth that encoding needs")
			c.checkTaken(limited, message)
			break
		}
		c.requireKind(encodeErr, "encoding with too little depth", pk.ErrLimit)
		c.requireKind(decodeErr, "decoding at a depth that encoding refuses", pk.ErrLimit)
		c.requireSamePath(encodeErr, decodeErr, "decoding with too little depth")
	}

	need := int(c.checkConsuming(message, ampleMemory))
	for _, memory := range c.budgetsAround(need) {
		c.checkConsuming(message, uint64(memory))
		err := c.checkDecoding(c.compile(withMemory(memory)), message)
		if memory >= need {
			c.requireNoError(err, "decoding with enough memory")
		} else {
			c.requireKind(err, "decoding with too little memory", pk.ErrLimit)
		}
	}
	c.checkTaken(c.compile(withMemory(16*need)), message)
	c.checkStream(message, need)
	c.checkStream(message, max(need-1, 0))
}

// requireLimitInField checks that an ErrLimit within a struct names a field. A
// decoder that went on after a refusal would have lost the path.
func (c *trial) requireLimitInField(err error) {
	description := c.general.description()
	if errors.Is(err, pk.ErrLimit) && desc.Is[*desc.Struct](description.Root.Type) && pathOf(err) == description.Name() {
		c.fail("the error names no field: %v", err)
	}
}

func pathOf(err error) string {
	var e *pk.Error
	if errors.As(err, &e) {
		return e.Path
	}
	return ""
}

func (c *trial) requireSamePath(wantErr, err error, doing string) {
	if pathOf(wantErr) != pathOf(err) {
		c.fail("%s: the paths differ\nwant %v\ngot  %v", doing, wantErr, err)
	}
}

// budgetsAround returns limits on memory near need. An accelerator may risk only a
// part of its budget, so some are near multiples of need.
func (c *trial) budgetsAround(need int) []int {
	if need == 0 {
		return []int{0}
	}
	return []int{need - 1, need, c.random.IntN(need), 16*need - 1, 16 * need, need + c.random.IntN(16*need)}
}

// checkConsuming decodes the message at the start of data, and returns the memory
// that both paths charge for it.
func (c *trial) checkConsuming(data []byte, budget uint64) uint64 {
	c.input = data
	want, got := c.newValue(), c.newValue()
	wantLength, wantUsed, wantErr := c.general.consume(data, want.Interface(), budget)
	length, used, err := c.fast.consume(c.guardedCopy(data), got.Interface(), budget)
	c.requireSameError(wantErr, err, "Consume")
	if length != wantLength || used != wantUsed {
		c.fail("Consume took %d bytes and %d of memory, want %d and %d", length, used, wantLength, wantUsed)
	}
	if err == nil {
		c.requireSameValue(want, got, "Consume")
	}
	return used
}

// checkStream requires that a Decoder makes of any bytes what the general path
// makes of them in one piece, whether they arrive at once or a byte at a time.
func (c *trial) checkStream(data []byte, memory int) {
	c.input = data
	if len(data) == 0 || c.general.takesTheRest() {
		return // a stream has no such messages
	}
	want := c.newValue()
	length, _, wantErr := c.general.consume(data, want.Interface(), uint64(memory))
	options := c.compile(withMemory(memory)).fast.options
	options = append(options, pk.MaxBytes(math.MaxInt))

	slow := bytes.NewReader(data)
	// An accelerator gets as far as the cut, and the general path must then finish its work.
	halves := testutil.CutAt(data, c.random.IntN(len(data)))
	for _, source := range []io.Reader{bytes.NewReader(data), halves, iotest.OneByteReader(slow)} {
		err := pk.NewDecoder(source, options...).Decode(c.reused.Interface())
		if wantErr != nil {
			c.requireSamePlace(wantErr, err)
			continue
		}
		c.requireNoError(err, "Decode")
		c.requireSameValue(want, c.reused, "Decode")
	}
	if asked := len(data) - slow.Len(); wantErr == nil && asked != length {
		c.fail("Decode asked for %d bytes of a message that has %d", asked, length)
	}
}

// requireSamePlace compares the error of a stream with the error of a message.
// Their words may differ, since a stream knows less of what follows.
func (c *trial) requireSamePlace(wantErr, err error) {
	kinds := []error{kindOf(wantErr)}
	if errors.Is(wantErr, pk.ErrTruncated) {
		kinds = append(kinds, pk.ErrLimit) // for a length that MaxBytes refuses before it is awaited
	}
	c.requireKind(err, "Decode", kinds...)
	var want, got *pk.Error
	if errors.As(wantErr, &want) && errors.As(err, &got) && (want.Path != got.Path || want.Offset != got.Offset) {
		c.fail("Decode: the errors differ\nwant %v\ngot  %v", wantErr, err)
	}
}
