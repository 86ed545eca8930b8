package conformance

import (
	"encoding/binary"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

// This file makes input that is just past a boundary, which no encoder writes. It
// takes a message whose values are at their boundaries, and adds 1 or -1 to a code.

// A part is the bits of a message that have one purpose, such as a code or a length.
type part struct {
	encoding desc.Type // of a value; nil for a length, a case or padding
	bits     []int     // their places in the message, in the order of their bytes
}

// maxPartBytes is enough for any code. The rest of a string is of no interest.
const maxPartBytes = binary.MaxVarintLen64

// addBytes adds the bits of mask in each of count bytes, from index on.
func (p *part) addBytes(index, count int, mask uint8) {
	for i := range min(count, maxPartBytes) {
		for bit := range 8 {
			if mask>>bit&1 != 0 {
				p.bits = append(p.bits, 8*(index+i)+bit)
			}
		}
	}
}

// nudged returns copies of a valid message, in each of which one part is off by one.
func (c *trial) nudged(message []byte) (inputs [][]byte) {
	parts, err := c.general.parts(message)
	c.requireNoError(err, "tracing")
	parts = slices.DeleteFunc(parts, func(p part) bool { return len(p.bits) == 0 })
	c.random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	for _, p := range parts[:min(len(parts), nudgesPerMessage/2)] {
		inputs = append(inputs, p.add(message, 1), p.add(message, -1))
	}
	return inputs
}

// add returns a copy of message with step, which is 1 or -1, added to the code of p.
func (p part) add(message []byte, step int64) []byte {
	var format wire.Format
	if coded, ok := p.encoding.(desc.Coded); ok {
		format = coded.CodeFormat()
	}
	start := p.bits[0] / 8
	isWholeBytes := len(p.bits)%8 == 0
	switch {
	case isWholeBytes && format == wire.Count:
		code, size := binary.Uvarint(message[start:])
		return slices.Concat(message[:start], binary.AppendUvarint(nil, code+uint64(step)), message[start+size:])
	case isWholeBytes && format.Layout == wire.Varint:
		code, size := binary.Varint(message[start:])
		return slices.Concat(message[:start], binary.AppendVarint(nil, code+step), message[start+size:])
	}

	lowestFirst := slices.Clone(p.bits)
	if format.BigEndian || format.Layout == wire.HighBits {
		slices.SortStableFunc(lowestFirst, func(a, b int) int { return b/8 - a/8 })
	}
	// To add 1, flip bits up to the first that becomes 1. To subtract 1, flip them
	// up to the first that becomes 0.
	data := slices.Clone(message)
	for _, place := range lowestFirst {
		data[place/8] ^= 1 << (place % 8)
		isSet := data[place/8]>>(place%8)&1 != 0
		if isSet == (step > 0) {
			break
		}
	}
	return data
}
