package train

import (
	"context"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/wire"
)

const (
	// The inputs of a code are sought among the marks that lie nearest to it, which are its sources.
	// The marks of a form share sourcesPerForm, so that a large entity takes little longer to train.
	minSources, maxSources = 8, 32
	sourcesPerForm         = 2048

	// minRows is how many changes a code must have had, to get a guess or a context.
	minRows = 40
)

// A formTrainer chooses the rules of one form, mark by mark.
type formTrainer struct {
	marks     []parts.Mark
	rules     []learn.Rule
	maxTables int
}

// A change is one code's part of a row.
type change struct {
	step   *learn.Step // with the misses of the earlier codes
	amount uint32
}

func trainRules(ctx context.Context, form *parts.Form, rows []*row, maxTables int) ([]learn.Rule, error) {
	t := formTrainer{marks: form.Marks, rules: make([]learn.Rule, len(form.Marks)), maxTables: maxTables}
	for i, mark := range t.marks {
		t.rules[i].Flip, t.rules[i].Zero = origin(mark)
	}
	byMark := make([][]change, len(t.marks))
	for _, r := range rows {
		step := r.step
		step.Misses = make([]int32, len(t.marks))
		for _, mark := range r.marked {
			byMark[mark] = append(byMark[mark], change{&step, r.next[mark] - step.Base[mark]})
		}
	}
	for mark, changes := range byMark {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if t.marks[mark].Width >= learn.MinMissWidth {
			t.trainRule(mark, changes)
		}
	}
	return t.rules, nil
}

// origin returns the Flip and the Zero by which a code's value is 0 where its field is.
func origin(mark parts.Mark) (flip, zero uint32) {
	field := mark.Part.Field.Type
	if desc.Is[*desc.Rotation](field) && mark.Shift > 0 {
		return 0, uint32(wire.Mask(mark.Width) / 2)
	}
	number, isNumber := field.(*desc.Number)
	if !isNumber || mark.Width == 0 {
		return 0, 0
	}
	if number.SignedCode {
		top := uint32(1) << (mark.Width - 1)
		return top, top
	}
	code, _ := number.Code(0) // which is 0 if the range does not have zero
	return 0, uint32(code >> mark.Shift & wire.Mask(mark.Width))
}

// trainRule chooses the rule of a code, and notes the misses that it leaves.
func (t *formTrainer) trainRule(mark int, changes []change) {
	rule, width := &t.rules[mark], t.marks[mark].Width
	var inputs []learn.Input
	if len(changes) >= minRows {
		inputs = t.inputsOf(mark)
	}
	// The guess that leaves the smallest misses need not leave those that are cheapest to
	// send, so the best few are tried in full.
	few, base := spread(changes, maxContextRows), *rule
	var least int64
	for i, guess := range t.promisingGuesses(changes, inputs, width) {
		tried := base
		tried.Guess, tried.Weight, tried.Shift = guess.input, guess.weight, guess.shift
		cost := t.chooseContext(&tried, width, few, inputs)
		if i == 0 || cost < least {
			least = cost
			*rule = tried
		}
	}

	counts := make([][]int64, len(rule.Cuts)+1)
	for table := range counts {
		counts[table] = make([]int64, learn.MissSymbols(width))
	}
	for _, c := range changes {
		miss := t.miss(rule, width, c)
		c.step.Misses[mark] = miss
		symbol, _, _ := learn.SplitMiss(miss)
		counts[rule.TableFor(t.input(rule.Context, c))][symbol]++
	}
	for _, table := range counts {
		rule.Tables = append(rule.Tables, prefixLengths(smoothed(table)))
	}
}

// inputsOf returns the inputs that are worth trying for the code of a mark.
func (t *formTrainer) inputsOf(mark int) []learn.Input {
	inputs := []learn.Input{{Kind: learn.One}, {Kind: learn.Span}}
	sources := min(max(sourcesPerForm/len(t.marks), minSources), maxSources)
	first := max(min(mark-sources/2, len(t.marks)-sources), 0)
	for source := first; source < min(first+sources, len(t.marks)); source++ {
		// What a key shows holds for the entities of the sample, and not for those to come.
		if t.marks[source].Width == 0 || t.marks[source].Part.Field.Key {
			continue
		}
		for _, kind := range []learn.InputKind{learn.Value, learn.ValueBySpan, learn.Trend, learn.Miss} {
			if kind != learn.Miss || source < mark {
				inputs = append(inputs, learn.Input{Kind: kind, Mark: uint16(source)})
			}
		}
	}
	return inputs
}

func (t *formTrainer) input(in learn.Input, c change) int64 {
	return in.Of(c.step, &t.rules[in.Mark], t.marks[in.Mark].Width)
}

func (t *formTrainer) miss(rule *learn.Rule, width uint, c change) int32 {
	return learn.Wrap(c.amount-rule.GuessFrom(t.input(rule.Guess, c)), width)
}

// spread returns at most count of the changes, evenly spaced.
func spread(changes []change, count int) []change {
	if len(changes) <= count {
		return changes
	}
	chosen := make([]change, count)
	for i := range chosen {
		chosen[i] = changes[i*len(changes)/count]
	}
	return chosen
}

// smoothed returns weights for the symbols of a table. Later misses may be somewhat longer or
// shorter than those that were counted, so each length lends some weight to its neighbours.
func smoothed(counts []int64) []int64 {
	const scale, fading = 64, 16
	weights := slices.Clone(counts)
	for symbol := range weights {
		weights[symbol] = weights[symbol]*scale + scale/8
	}
	// Symbols of one sign are two apart.
	for symbol := 1; symbol < len(weights); symbol++ {
		weights[symbol] = max(weights[symbol], weights[max(symbol-2, 0)]/fading)
	}
	for symbol := len(weights) - 3; symbol >= 0; symbol-- {
		weights[symbol] = max(weights[symbol], weights[symbol+2]/fading)
	}
	return weights
}
