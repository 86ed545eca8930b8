package train

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
)

const (
	// minMaskUses is how often a mask must be in the sample to get a lead of its own.
	minMaskUses = 3

	// maxMaskBytes bounds the masks of one form.
	maxMaskBytes = 4 << 10
)

// maxLeadLengths bounds what a model can cost on traffic that is unlike its sample, since any
// entity can go in one of these ways. A sample does not show how common they are.
var maxLeadLengths = [...]uint{learn.Removal: 6, learn.Whole: 5, learn.Ordinary: 5}

// Train returns the data of a model. It stops early if ctx ends.
func (s *Sample) Train(ctx context.Context) ([]byte, error) {
	byForm := make([][]*row, len(s.forms))
	for _, r := range s.rows {
		byForm[r.form] = append(byForm[r.form], r)
	}
	// If the model runs out of room, the rarest forms go without.
	order := make([]int, len(s.forms))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(byForm[b]), len(byForm[a])) })

	spec := learn.Spec{Leads: make(learn.Lengths, learn.MaxLeads/2), Forms: make([]learn.FormSpec, len(s.forms))}
	leadUses := make([]int64, learn.FirstRank, learn.MaxLeads)
	for _, i := range order {
		rows := byForm[i]
		if len(rows) == 0 {
			break
		}
		masks, uses := commonMasks(rows, len(s.forms[i].Marks))
		fits, err := fitForm(ctx, &spec, i, s.forms[i], masks, rows)
		if err != nil {
			return nil, err
		}
		if fits {
			leadUses = addLeadUses(leadUses, uses, len(rows))
		} else {
			leadUses[learn.Ordinary] += int64(len(rows))
		}
	}
	spec.Leads = leadLengths(leadUses, len(s.rows))
	return spec.Marshal()
}

// fitForm trains one form of spec, with as many tables as the model has room for. If it has no
// room for one table for each code, the form is left with no rules.
func fitForm(ctx context.Context, spec *learn.Spec, index int, form *parts.Form, masks [][]byte, rows []*row) (fits bool, err error) {
	spec.Forms[index].Masks = masks
	data, err := spec.Marshal()
	if err != nil {
		return false, err
	}
	maxTables := tablesWithin(learn.MaxSize-len(data), form.Marks)
	if maxTables == 0 {
		spec.Forms[index].Masks = nil
		return false, nil
	}
	spec.Forms[index].Rules, err = trainRules(ctx, form, rows, maxTables)
	return err == nil, err
}

// tablesWithin returns how many tables each code may have, if the rules of marks must fit room bytes.
func tablesWithin(room int, marks []parts.Mark) int {
	const (
		maxRuleBytes = 22 // without its cuts and tables, and with its share of the count of rules
		maxCutBytes  = 5
	)
	room -= maxRuleBytes * len(marks)
	oneTableEach := 0
	for _, mark := range marks {
		oneTableEach += maxCutBytes + 1 + learn.MissSymbols(mark.Width)/2
	}
	return min(max(room/oneTableEach, 0), learn.MaxTables)
}

// commonMasks returns the masks that get a lead, commonest first, and how many rows have each.
func commonMasks(rows []*row, marks int) (masks [][]byte, uses []int64) {
	counts := map[string]int64{}
	mask := make([]byte, learn.MaskSize(marks))
	for _, r := range rows {
		clear(mask)
		learn.SetMarks(mask, r.marked)
		counts[string(mask)]++
	}
	ranked := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	most := min(learn.MaxLeads-int(learn.FirstRank), maxMaskBytes/len(mask))
	for _, common := range ranked {
		if len(masks) == most || counts[common] < minMaskUses {
			break
		}
		masks = append(masks, []byte(common))
		uses = append(uses, counts[common])
	}
	return masks, uses
}

// addLeadUses counts the leads of a form that has so many rows, and whose masks have the given uses.
func addLeadUses(leadUses, uses []int64, rows int) []int64 {
	leadUses[learn.AnyMask] += int64(rows)
	for rank, count := range uses {
		lead := int(learn.FirstRank) + rank
		if lead == len(leadUses) {
			leadUses = append(leadUses, 0)
		}
		leadUses[lead] += count
		leadUses[learn.AnyMask] -= count
	}
	return leadUses
}

// leadLengths returns the prefix code of the leads.
func leadLengths(uses []int64, rows int) learn.Lengths {
	if len(uses)%2 == 1 {
		uses = append(uses, 0) // two lengths fill a byte
	}
	// Later traffic has masks that the sample lacks.
	uses[learn.AnyMask] += int64(rows)/128 + 1
	for {
		lengths, isShortEnough := prefixLengths(uses), true
		for lead, most := range maxLeadLengths {
			if lengths.Of(lead) > most {
				uses[lead] += uses[lead]/4 + int64(rows)/256 + 1
				isShortEnough = false
			}
		}
		if isShortEnough {
			return lengths
		}
	}
}
