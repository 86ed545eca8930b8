// Package learntest makes models that no trainer would, so that tests reach every part of the format.
package learntest

import (
	"math/rand/v2"

	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/wire"
)

// RandomModel returns the data of a valid model for the given forms. Its inputs, weights,
// tables and masks are all drawn from r.
func RandomModel(r *rand.Rand, forms []*parts.Form) []byte {
	masks := 2 * r.IntN(5)
	spec := learn.Spec{Leads: randomLengths(r, int(learn.FirstRank)+masks)}
	room := learn.MaxSize / 2
	for _, form := range forms {
		// A form whose largest rules might not fit the model goes without.
		const largestRule = 250
		var random learn.FormSpec
		if needed := largestRule * len(form.Marks); needed <= room {
			random = randomForm(r, form.Marks, masks, learn.MaxTables)
			room -= needed
		} else if needed /= 5; needed <= room {
			random = randomForm(r, form.Marks, masks, 1)
			room -= needed
		}
		spec.Forms = append(spec.Forms, random)
	}
	data, err := spec.Marshal()
	if err != nil {
		panic(err) // every length above is within its tag
	}
	return data
}

func randomForm(r *rand.Rand, marks []parts.Mark, masks, maxTables int) (form learn.FormSpec) {
	if len(marks) == 0 {
		return form
	}
	for range r.IntN(masks + 1) {
		mask := make([]byte, learn.MaskSize(len(marks)))
		for range 1 + r.IntN(3) {
			learn.SetMarks(mask, []uint16{uint16(r.IntN(len(marks)))})
		}
		form.Masks = append(form.Masks, mask)
	}
	for i, mark := range marks {
		rule := learn.Rule{
			Flip: r.Uint32() & uint32(wire.Mask(mark.Width)), Zero: r.Uint32() & uint32(wire.Mask(mark.Width)),
			Guess: randomInput(r, i, len(marks)), Weight: int16(r.Uint32()), Shift: uint8(r.IntN(learn.MaxShift + 1)),
			Context: randomInput(r, i, len(marks)),
		}
		if mark.Width >= learn.MinMissWidth {
			for range r.IntN(maxTables) {
				rule.Cuts = append(rule.Cuts, r.Uint32()>>r.IntN(32))
			}
			for range len(rule.Cuts) + 1 {
				rule.Tables = append(rule.Tables, randomLengths(r, learn.MissSymbols(mark.Width)))
			}
		}
		form.Rules = append(form.Rules, rule)
	}
	return form
}

// randomInput returns an input that the rule of a mark may have.
func randomInput(r *rand.Rand, mark, marks int) learn.Input {
	kind := learn.InputKind(r.IntN(int(learn.Miss) + 1))
	switch {
	case kind != learn.Miss:
		return learn.Input{Kind: kind, Mark: uint16(r.IntN(marks))}
	case mark > 0:
		return learn.Input{Kind: kind, Mark: uint16(r.IntN(mark))}
	default:
		return learn.Input{}
	}
}

// randomLengths grows a tree by splitting its leaves. It often splits the newest, so that
// some words are as long as they may be.
func randomLengths(r *rand.Rand, symbols int) learn.Lengths {
	depths := []byte{0}
	for len(depths) < symbols {
		leaf := len(depths) - 1
		if r.IntN(4) == 0 {
			leaf = r.IntN(len(depths))
		}
		if depths[leaf] < learn.MaxLength {
			depths[leaf]++
			depths = append(depths, depths[leaf])
		}
	}
	r.Shuffle(symbols, func(i, j int) { depths[i], depths[j] = depths[j], depths[i] })
	lengths := make(learn.Lengths, symbols/2)
	for i := range lengths {
		lengths[i] = depths[2*i] | depths[2*i+1]<<4
	}
	return lengths
}
