// Package train makes the model of learned patches from a sample of changes. Nothing here is
// part of the format, so a later release may train differently.
//
// Invariant: the same changes give the same model on every CPU. So costs are integers, and the
// only arithmetic on floats is a single division or product, which every CPU rounds alike.
package train

import (
	"math/rand/v2"
	"slices"

	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
)

const (
	// maxRows and maxCodes bound a sample: its changes, and the codes in each of their states.
	maxRows  = 1 << 15
	maxCodes = 1 << 20

	// A change is drawn at several lags, so that a small world fills its sample soon. maxDraws
	// bounds what a tick of a large world spends on the sample.
	drawsPerChange = 4
	maxDraws       = 256
)

// lags are how many ticks late an acknowledgement is taken to be. Clients differ, and all share
// one model, so it is trained on a mixture.
var lags = [...]int{1, 2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 11, 14, 20}

// A Sample is an even choice among the changes that it has been offered.
type Sample struct {
	forms    []*parts.Form
	rows     []*row
	capacity int
	offered  uint64
	random   *rand.PCG
}

// A row is one change. It is never modified.
type row struct {
	form   int
	step   learn.Step
	marked []uint16
	next   []uint32
}

// NewSample returns an empty sample of entities that have the given forms.
func NewSample(forms []*parts.Form) *Sample {
	marks := 1
	for _, form := range forms {
		marks = max(marks, len(form.Marks))
	}
	return &Sample{forms: forms, capacity: min(maxRows, maxCodes/marks), random: rand.NewPCG(1, 2)}
}

// Len returns how many changes the sample has.
func (s *Sample) Len() int { return len(s.rows) }

// Clone returns a sample that has the changes which s has now. It is only for training.
func (s *Sample) Clone() *Sample { return &Sample{forms: s.forms, rows: slices.Clone(s.rows)} }

// Draws returns how often to call Draw, in a tick with so many changes.
func (s *Sample) Draws(changes int) int { return min(drawsPerChange*changes, maxDraws) }

// Draw picks one of a tick's changes, and the lag at which to offer it.
func (s *Sample) Draw(changes int) (index, lag int) {
	return int(s.below(uint64(changes))), lags[s.below(uint64(len(lags)))]
}

func (s *Sample) below(n uint64) uint64 { return s.random.Uint64() % n }

// Offer may keep a copy of a change, which leads to the codes next.
func (s *Sample) Offer(form int, step learn.Step, marked []uint16, next []uint32) {
	s.offered++
	place := uint64(len(s.rows))
	if len(s.rows) < s.capacity {
		s.rows = append(s.rows, nil)
	} else {
		place = s.below(s.offered)
	}
	if place >= uint64(len(s.rows)) {
		return
	}
	codes, marks := slices.Concat(step.Older, step.Base, next), len(next)
	step = learn.Step{Older: codes[:marks], Base: codes[marks : 2*marks], Span: step.Span, Gap: step.Gap}
	s.rows[place] = &row{form, step, slices.Clone(marked), codes[2*marks:]}
}
