package train

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/learn"
)

// prefixLengths returns a Huffman code for symbols with the given weights, of which there is an
// even number. Every symbol gets a word, however light it is.
func prefixLengths(weights []int64) learn.Lengths {
	var total int64
	for _, weight := range weights {
		total += weight
	}
	// The weights are scaled so that the least of them can be a small enough share of the total.
	for least := max(total, 1); ; least *= 2 {
		scaled := make([]int64, len(weights))
		for symbol, weight := range weights {
			scaled[symbol] = max(weight<<learn.MaxLength, least)
		}
		depths := huffmanDepths(scaled)
		if slices.Max(depths) > learn.MaxLength {
			continue
		}
		lengths := make(learn.Lengths, len(weights)/2)
		for symbol, depth := range depths {
			lengths[symbol/2] |= byte(depth) << (symbol % 2 * 4)
		}
		return lengths
	}
}

// huffmanDepths returns the depth of each symbol in a Huffman tree.
func huffmanDepths(weights []int64) []int {
	type tree struct {
		weight  int64
		symbols []int
	}
	trees := make([]tree, len(weights))
	for symbol, weight := range weights {
		trees[symbol] = tree{weight, []int{symbol}}
	}
	depths := make([]int, len(weights))
	for len(trees) > 1 {
		slices.SortStableFunc(trees, func(a, b tree) int { return cmp.Compare(a.weight, b.weight) })
		joined := tree{trees[0].weight + trees[1].weight, slices.Concat(trees[0].symbols, trees[1].symbols)}
		for _, symbol := range joined.symbols {
			depths[symbol]++
		}
		trees = append(trees[2:], joined)
	}
	return depths
}

// bit is the cost of one bit.
const bit = 1 << 16

// logarithms has the cost log₂ n of each n up to maxRows.
var logarithms = sync.OnceValue(func() []int32 {
	table := make([]int32, maxRows+1)
	for n := 1; n < len(table); n++ {
		whole := bits.Len(uint(n)) - 1
		table[n] = int32(whole * bit)
		// x is n over its top bit, with 31 bits after the point. Each squaring gives one more bit of the logarithm.
		x := uint64(n) << (31 - whole)
		for place := int32(bit / 2); place > 0; place /= 2 {
			x = x * x >> 31
			if x >= 2<<31 {
				x /= 2
				table[n] += place
			}
		}
	}
	return table
})

// roughLog returns the cost log₂ n, drawn as a straight line between powers of two. n is not 0.
func roughLog(n uint64) int64 {
	whole := bits.Len64(n) - 1
	return int64(whole-1)*bit + int64(n*bit>>whole)
}
