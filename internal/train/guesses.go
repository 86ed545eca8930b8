package train

import (
	"cmp"
	"math"
	"slices"

	"github.com/pkwire/pk/internal/learn"
)

const (
	// maxGuessRows is how many changes a guess is fitted to.
	maxGuessRows = 1000

	// Of the inputs, the best refinedGuesses have their weights refined, and the best
	// triedGuesses of those are tried in full.
	refinedGuesses = 6
	triedGuesses   = 2
)

// A guess is an input with a weight, and what its misses cost roughly.
type guess struct {
	input  learn.Input
	weight int16
	shift  uint8
	cost   int64
}

// A fitting is the changes of one code, beside the values of one input.
type fitting struct {
	input   learn.Input
	width   uint
	changes []change
	xs      []int64
}

// promisingGuesses returns no guess at all, and then the few that leave the smallest misses.
func (t *formTrainer) promisingGuesses(changes []change, inputs []learn.Input, width uint) []guess {
	f := fitting{width: width, changes: spread(changes, maxGuessRows)}
	var guesses []guess
	for _, input := range inputs {
		t.load(&f, input)
		guesses = append(guesses, f.estimate())
	}
	guesses = cheapest(guesses, refinedGuesses)
	for i, g := range guesses {
		t.load(&f, g.input)
		guesses[i] = f.refine(g)
	}
	guesses = slices.DeleteFunc(guesses, func(g guess) bool { return g.weight == 0 })
	return append([]guess{{}}, cheapest(guesses, triedGuesses)...)
}

func cheapest(guesses []guess, count int) []guess {
	slices.SortStableFunc(guesses, compareCosts)
	return guesses[:min(count, len(guesses))]
}

func compareCosts(a, b guess) int { return cmp.Compare(a.cost, b.cost) }

func (t *formTrainer) load(f *fitting, input learn.Input) {
	f.input = input
	f.xs = f.xs[:0]
	for _, c := range f.changes {
		f.xs = append(f.xs, t.input(input, c))
	}
}

// estimate returns a first guess from the input. Its weight is a median of the ratios of change
// to input, which a few leaps and collisions do not move as they would a least-squares fit.
func (f *fitting) estimate() guess {
	var lengths int64
	for _, x := range f.xs {
		lengths += roughLog(magnitude(x) + 1)
	}
	// The ratios of small inputs are mostly rounding, so only the larger inputs count.
	var ratios []float64
	for i, x := range f.xs {
		if x != 0 && roughLog(magnitude(x)+1)*int64(len(f.xs)) >= lengths {
			amount := int64(learn.Wrap(f.changes[i].amount, f.width))
			ratios = append(ratios, float64(learn.Unit*amount)/float64(x))
		}
	}
	if len(ratios) == 0 {
		return f.with(0)
	}
	slices.Sort(ratios)
	return f.with(ratios[len(ratios)/2])
}

// refine moves the weight of g in ever smaller steps, for as long as that pays.
func (f *fitting) refine(g guess) guess {
	for step := 0.25; step > 0.0001; step /= 2 {
		weight := math.Ldexp(float64(g.weight), -int(g.shift))
		g = slices.MinFunc([]guess{g, f.with(weight * (1 + step)), f.with(weight * (1 - step))}, compareCosts)
	}
	return g
}

// with returns the guess whose weight is the nearest to the given one.
func (f *fitting) with(weight float64) guess {
	const weightBits = 15
	_, exponent := math.Frexp(weight)
	shift := min(max(weightBits-exponent, 0), learn.MaxShift)
	scaled := min(max(math.Round(math.Ldexp(weight, shift)), -math.MaxInt16), math.MaxInt16)

	g := guess{input: f.input, weight: int16(scaled), shift: uint8(shift)}
	rule := learn.Rule{Weight: g.weight, Shift: g.shift}
	for i, x := range f.xs {
		miss := learn.Wrap(f.changes[i].amount-rule.GuessFrom(x), f.width)
		g.cost += roughLog(2*magnitude(int64(miss)) + 1)
	}
	return g
}

func magnitude(x int64) uint64 { return uint64(max(x, -x)) }
