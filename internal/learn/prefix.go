package learn

import (
	"errors"
	"math/bits"
)

// MaxLength is the most bits that a symbol takes.
const MaxLength = 15

// Lengths gives a prefix code by the length of each symbol's word, in four bits. The first
// symbol of a byte is in its low half.
type Lengths []byte

// Symbols returns how many symbols there are.
func (l Lengths) Symbols() int { return 2 * len(l) }

// Of returns the length of a symbol's word.
func (l Lengths) Of(symbol int) uint { return uint(l[symbol/2] >> (symbol % 2 * 4) & 15) }

// A prefixCode is the canonical code of some Lengths: shorter words come first, and words of
// one length rise with their symbols. A word is sent from its highest bit down.
type prefixCode struct {
	words []word // by symbol

	// quick has the symbol that each value of the next quickBits bits starts with. Its
	// length is 0 if the word is longer than that.
	quick [1 << quickBits]struct{ symbol, length uint8 }

	counts [MaxLength + 1]uint16 // of the words of each length
	sorted []uint8               // the symbols, in the order of their words
}

const quickBits = 7

// A word is bits in the order in which they are sent, lowest first.
type word struct {
	bits   uint16
	length uint8
}

// newPrefixCode requires a complete code, in which any bits start with some word.
func newPrefixCode(lengths Lengths) (prefixCode, error) {
	c := prefixCode{words: make([]word, lengths.Symbols())}
	next := 0
	for length := uint(1); length <= MaxLength; length++ {
		next <<= 1
		for symbol := range c.words {
			if lengths.Of(symbol) == length {
				c.add(symbol, word{bits.Reverse16(uint16(next)) >> (16 - length), uint8(length)})
				next++
			}
		}
	}
	if next != 1<<MaxLength || len(c.sorted) != len(c.words) {
		return prefixCode{}, errors.New("the lengths are not those of a complete prefix code")
	}
	return c, nil
}

func (c *prefixCode) add(symbol int, w word) {
	c.words[symbol] = w
	c.counts[w.length]++
	c.sorted = append(c.sorted, uint8(symbol))
	for i := int(w.bits); w.length <= quickBits && i < len(c.quick); i += 1 << w.length {
		c.quick[i].symbol = uint8(symbol)
		c.quick[i].length = w.length
	}
}

// find returns the symbol whose word starts the given bits, and the word's length.
func (c *prefixCode) find(next uint64) (symbol, length uint) {
	if found := c.quick[next%uint64(len(c.quick))]; found.length > 0 {
		return uint(found.symbol), uint(found.length)
	}
	// place is where the bits so far stand among the words of that length, and those that are longer.
	place, shorter := uint(0), uint(0)
	for length = 1; ; length++ {
		place = place<<1 | uint(next>>(length-1)&1)
		count := uint(c.counts[length])
		if place < count {
			return uint(c.sorted[shorter+place]), length
		}
		place -= count
		shorter += count
	}
}
