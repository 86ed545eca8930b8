package learn

import (
	"math/bits"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/weave"
	"github.com/pkwire/pk/internal/wire"
)

// A Lead is the symbol that says what an entry is.
type Lead uint8

// The leads.
const (
	Removal  Lead = iota
	Whole         // the whole entity follows
	Ordinary      // an ordinary patch follows
	AnyMask       // a learned patch follows, with a bit for each mark

	// FirstRank and those after it are learned patches with a common mask.
	FirstRank
)

// Word returns the bits of a lead.
func (m *Model) Word(lead Lead) (code uint64, size uint) {
	w := m.leads.words[lead]
	return uint64(w.bits), uint(w.length)
}

// ReadLead reads a lead.
func (m *Model) ReadLead(r *weave.Reader) Lead {
	peeked := r.Peek()
	symbol, length := m.leads.find(peeked)
	r.Drop(peeked, length)
	return Lead(symbol)
}

// Append writes the lead and the misses of the patch that has the given marks, and leads to
// the codes next. It overwrites s.Misses.
func (f *Form) Append(w *wire.Writer, s *Step, marked []uint16, next []uint32) {
	f.appendMask(w, marked)
	f.resetMisses(s)
	for _, mark := range marked {
		r := &f.rules[mark]
		if r.width < MinMissWidth {
			continue
		}
		guess, table := f.expect(r, s)
		miss := Wrap(next[mark]-s.Base[mark]-guess, r.width)
		s.Misses[mark] = miss
		symbol, low, lowBits := SplitMiss(miss)
		word := table.words[symbol]
		w.Bits(uint64(word.bits)|low<<word.length, uint(word.length)+lowBits)
	}
}

func (f *Form) appendMask(w *wire.Writer, marked []uint16) {
	// Most patches have the first mask, and a comparison is quicker than a look-up.
	if len(f.masks) > 0 && slices.Equal(marked, f.masks[0]) {
		w.Bits(f.model.Word(FirstRank))
		return
	}
	var room [parts.MaxMarks / 8]byte
	mask := room[:MaskSize(len(f.marks))]
	SetMarks(mask, marked)
	if rank, ok := f.ranks[string(mask)]; ok {
		w.Bits(f.model.Word(FirstRank + Lead(rank)))
		return
	}
	w.Bits(f.model.Word(AnyMask))
	for i, b := range mask {
		w.Bits(uint64(b), uint(min(len(f.marks)-8*i, 8)))
	}
}

// ReadMask appends the marks of a patch whose lead is AnyMask or later. It fails if the
// form has no mask for the lead.
func (f *Form) ReadMask(r *weave.Reader, lead Lead, marked []uint16) ([]uint16, bool) {
	if lead == AnyMask {
		for first := 0; first < len(f.marks); first += weave.MaxBits {
			marked = appendMarks(marked, first, r.Bits(uint(min(len(f.marks)-first, weave.MaxBits))))
		}
		return marked, true
	}
	rank := int(lead - FirstRank)
	if rank >= len(f.masks) {
		return marked, false
	}
	return append(marked, f.masks[rank]...), true
}

// ReadCodes reads the misses of a patch, and changes the marked codes of next, which starts
// as a copy of the base's. If trace is not nil, it is called after each code.
func (f *Form) ReadCodes(in *weave.Reader, s *Step, marked []uint16, next []uint32, trace func(path string)) {
	f.resetMisses(s)
	for _, mark := range marked {
		r := &f.rules[mark]
		if r.width < MinMissWidth {
			next[mark] ^= uint32(r.width) // the mark of a patch has the width 0, and stays 0
			continue
		}
		guess, table := f.expect(r, s)
		peeked := in.Peek()
		symbol, length := table.find(peeked)
		miss, lowBits := joinMiss(symbol, peeked>>length)
		in.Drop(peeked, length+lowBits)
		s.Misses[mark] = Wrap(miss, r.width)
		next[mark] = (s.Base[mark] + guess + miss) & uint32(wire.Mask(r.width))
		if trace != nil {
			trace(f.marks[mark].Part.Path)
		}
	}
}

func (f *Form) resetMisses(s *Step) {
	s.Misses = slices.Grow(s.Misses[:0], len(f.rules))[:len(f.rules)]
	clear(s.Misses)
}

// expect returns the guess at a code's change, and the table of its miss.
func (f *Form) expect(r *rule, s *Step) (guess uint32, table *prefixCode) {
	if r.Weight != 0 {
		guess = r.GuessFrom(f.input(r.Guess, s))
	}
	if len(r.Cuts) == 0 {
		return guess, &r.tables[0]
	}
	return guess, &r.tables[r.TableFor(f.input(r.Context, s))]
}

func (f *Form) input(in Input, s *Step) int64 {
	source := &f.rules[in.Mark]
	return in.Of(s, &source.Rule, source.width)
}

// LeastOrdinary returns a number of bits that an ordinary patch needs at least, to change the
// marked codes from base to next. It saves making that patch only to find it longer.
func (f *Form) LeastOrdinary(base, next []uint32, marked []uint16) (least int) {
	var last *parts.Part
	for _, index := range marked {
		mark := &f.marks[index]
		if mark.Width == 0 || mark.Part == last {
			continue
		}
		last = mark.Part
		if desc.Is[*desc.Number](last.Field.Type) {
			// The field's bit, the size of the difference, and all of that but its top bit.
			change := int64(Wrap(next[index]-base[index], mark.Width))
			least += bits.Len(mark.Width) + bits.Len64(uint64(max(change, -change))) - 1
		} else if coded, ok := last.Field.Type.(desc.Coded); ok {
			least += 1 + int(coded.CodeFormat().Width)
		}
	}
	return least
}
