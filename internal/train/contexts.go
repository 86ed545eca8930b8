package train

import (
	"math"
	"math/bits"
	"slices"

	"github.com/pkwire/pk/internal/learn"
)

const (
	// maxContextRows is how many changes a context is chosen on.
	maxContextRows = 6000

	// symbolCost is charged for each symbol that a table has seen, and tableCost for each table.
	// A table with few changes fits those by chance, and would not fit later ones.
	symbolCost = 5 * bit
	tableCost  = 40 * bit

	// A context's magnitude is sorted into levels: one for each number below exactLevels, and
	// then two for each power of two.
	exactLevels = 8
	levels      = exactLevels + 2*(32-3)
)

func levelOf(x int64) int {
	n := min(magnitude(x)/learn.Unit, math.MaxUint32)
	if n < exactLevels {
		return int(n)
	}
	length := bits.Len64(n)
	return exactLevels + 2*(length-4) + int(n>>(length-2)&1)
}

// leastOf returns the least magnitude that has the given level.
func leastOf(level int) uint32 {
	if level < exactLevels {
		return uint32(level)
	}
	return uint32(2+level%2) << ((level-exactLevels)/2 + 2)
}

// chooseContext sets the context and the cuts of a rule that has its guess. It returns what
// the changes then cost.
func (t *formTrainer) chooseContext(rule *learn.Rule, width uint, changes []change, inputs []learn.Input) int64 {
	symbols := make([]int, len(changes))
	var lowCost int64
	h := histogram{symbols: 1}
	for i, c := range changes {
		symbol, _, lowBits := learn.SplitMiss(t.miss(rule, width, c))
		symbols[i] = int(symbol)
		lowCost += int64(lowBits) * bit
		h.symbols = max(h.symbols, int(symbol)+1)
	}

	least := int64(math.MaxInt64)
	for _, input := range inputs {
		h.reset()
		for i, c := range changes {
			h.add(levelOf(t.input(input, c)), symbols[i])
		}
		cuts, cost := h.divide(t.maxTables)
		if cost < least {
			least = cost
			rule.Context, rule.Cuts = input, cuts
		}
	}
	if len(inputs) == 0 {
		return lowCost
	}
	return lowCost + least
}

// A histogram counts the symbols at each level of a context.
type histogram struct {
	symbols int
	totals  [levels]int32

	// counts has a row of symbols for each level, after a row of zeros.
	counts []int32
}

func (h *histogram) reset() {
	size := (levels + 1) * h.symbols
	h.counts = slices.Grow(h.counts[:0], size)[:size]
	clear(h.counts)
	clear(h.totals[:])
}

func (h *histogram) add(level, symbol int) {
	h.counts[(level+1)*h.symbols+symbol]++
	h.totals[level]++
}

// divide cuts the levels into tables, each time where that saves most. It returns the cuts, and
// what the symbols then cost. The histogram must be reset afterwards.
func (h *histogram) divide(maxTables int) (cuts []uint32, cost int64) {
	// From here on, each row has the counts of all the levels below it.
	for i := h.symbols; i < len(h.counts); i++ {
		h.counts[i] += h.counts[i-h.symbols]
	}
	edges := []int{0, levels}
	cost = h.cost(0, levels)
	for len(edges) <= maxTables {
		place, level, saved := 0, 0, int64(0)
		for i := 1; i < len(edges); i++ {
			if at, saving := h.bestCut(edges[i-1], edges[i]); saving > saved {
				place, level, saved = i, at, saving
			}
		}
		if saved == 0 {
			break
		}
		edges = slices.Insert(edges, place, level)
		cost -= saved
	}
	for _, level := range edges[1 : len(edges)-1] {
		cuts = append(cuts, leastOf(level))
	}
	return cuts, cost
}

// bestCut returns where to cut the levels from first up to end in two, and what that saves.
func (h *histogram) bestCut(first, end int) (level int, saved int64) {
	whole := h.cost(first, end)
	for at := first + 1; at < end; at++ {
		if h.totals[at] == 0 {
			continue
		}
		if saving := whole - h.cost(first, at) - h.cost(at, end); saving > saved {
			level, saved = at, saving
		}
	}
	return level, saved
}

// cost returns the cost of one table for the levels from first up to end.
func (h *histogram) cost(first, end int) int64 {
	logs := logarithms()
	below, upTo := h.counts[first*h.symbols:][:h.symbols], h.counts[end*h.symbols:][:h.symbols]
	var total, commonest int32
	cost := int64(tableCost)
	for symbol := range upTo {
		if count := upTo[symbol] - below[symbol]; count > 0 {
			total += count
			commonest = max(commonest, count)
			cost += symbolCost - int64(count)*int64(logs[count])
		}
	}
	cost += int64(total) * int64(logs[total])
	if rest := total - commonest; commonest > rest {
		// A word takes a bit at least. So the choice between the commonest symbol and the rest
		// takes a whole bit, and not its entropy.
		cost += int64(total)*bit - int64(total)*int64(logs[total]) + int64(commonest)*int64(logs[commonest]) + int64(rest)*int64(logs[rest])
	}
	return cost
}
