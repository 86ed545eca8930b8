package schema

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

// This file is step on integers and times, and the units of durations.

// durationLiteral reads a duration that has a unit, such as 1.5s.
func durationLiteral(text string) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	_, isInteger := integerLiteral(text) // as a bare 0 is
	d, err := time.ParseDuration(text)
	return d, err == nil && !isInteger
}

// isNumeral reports whether text is a number with no unit.
func isNumeral(text string) bool {
	text = strings.TrimSpace(text)
	_, isInteger := integerLiteral(text)
	_, err := strconv.ParseFloat(text, 64)
	return isInteger || err == nil
}

// inNanoseconds rewrites each duration in s as a whole number, and reports whether there was one.
func (s *Spec) inNanoseconds() (hasUnits bool, err error) {
	if s.Step != nil {
		if _, ok := durationLiteral(s.Step[0]); !ok {
			return false, fmt.Errorf("step=%s is not a duration; give it a unit, as in step=100ms", s.Step[0])
		}
	}
	for _, list := range []*[]string{&s.Min, &s.Max, &s.Step, &s.Default, &s.OneOf} {
		*list = slices.Clone(*list) // other fields may share a parsed tag
		for i, text := range *list {
			if d, ok := durationLiteral(text); ok {
				(*list)[i] = strconv.FormatInt(int64(d), 10)
				hasUnits = true
			} else if !isNumeral(text) {
				return false, fmt.Errorf("%s is not a duration; give one within 292 years, in ns, us, ms, s, m or h, as in 1h30m", text)
			}
		}
	}
	return hasUnits, nil
}

// buildStepped makes n an integer that is written as a count of steps: from min in a
// bit field, or else from zero in the bytes of a TYPE.
func (b *builder) buildStepped(n *desc.Number, wt wireType, s Spec) error {
	if err := s.allow("an integer with step", s.Type, "step", "default", "min", "clamp", "check", "be"); err != nil {
		return err
	}
	isSigned := n.Go.Family == quant.Signed
	held := intervalOf(uint(n.Go.Size)*8, isSigned)
	spelled := held
	if n.Native {
		spelled = intervalOf(64, isSigned) // so that a tag is valid on every CPU
	}
	step, err := b.integer(interval{big.NewInt(1), spelled.high}, "step", s.Step[0])
	if err != nil {
		return err
	}
	var counts interval
	origin := new(big.Int)
	switch {
	case s.Check && (s.Type == "" || s.Min == nil):
		return errors.New("check keeps the bytes of a TYPE, with min and max as a check; give those")
	case s.Min == nil:
		counts, err = typedCounts(n, wt, s)
	default:
		origin, counts, err = b.rangedCounts(n, wt, spelled, step, s)
	}
	if err != nil {
		return err
	}
	counts = counts.intersect(held.countsOf(origin, step))
	if counts.low.Cmp(counts.high) > 0 {
		return fmt.Errorf("no %s lies between min and max; change them, or the field's type", b.goTypes[n].Kind())
	}
	n.Bias = rawOf(origin)
	n.Low = rawOf(counts.low)*rawOf(step) + n.Bias
	n.Span = (rawOf(counts.high) - rawOf(counts.low)) * rawOf(step)
	if rawOf(step) > 1 { // a step of 1 is an ordinary integer, with the same fingerprint
		n.Mode = quant.Stepped
		n.Step = rawOf(step)
		n.LowCode = rawOf(counts.low)
	}
	return setDefault(n, s, b.integerIn(held))
}

// typedCounts gives n the format of its TYPE, or else of a varint, and returns the counts that fit that.
func typedCounts(n *desc.Number, wt wireType, s Spec) (interval, error) {
	switch {
	case s.Type != "":
	case s.layout != desc.Ordinary:
		return interval{}, errors.New("a count of steps has no width in a plain layout; give it a TYPE, such as uint32 or varint")
	case wt.signed:
		wt = wireTypes["varint"]
	default:
		wt = wireTypes["uvarint"]
	}
	n.Format = wt.format
	n.SignedCode = wt.signed
	return intervalOf(wt.format.Width, wt.signed), nil
}

// rangedCounts gives n its format, and returns the value of code 0 and the counts of steps
// that lead from there to min and to max.
func (b *builder) rangedCounts(n *desc.Number, wt wireType, spelled interval, step *big.Int, s Spec) (origin *big.Int, counts interval, err error) {
	given, err := b.parseRange(spelled, s)
	if err != nil {
		return nil, counts, err
	}
	origin = given.low
	if s.Check {
		origin = new(big.Int)
	}
	for _, end := range []*big.Int{given.low, given.high} {
		if rest := new(big.Int).Mod(new(big.Int).Sub(end, origin), step); rest.Sign() != 0 {
			return nil, counts, fmt.Errorf("%s is not a whole number of steps from %s; write %s in its place, or change step",
				n.Literal(rawOf(end)), n.Literal(rawOf(origin)), n.Literal(rawOf(end)-rawOf(rest)))
		}
	}
	counts = given.countsOf(origin, step)
	if s.Check {
		n.SignedCode = wt.signed
		if fitting := intervalOf(wt.format.Width, wt.signed); !fitting.has(counts.low) || !fitting.has(counts.high) {
			return nil, counts, fmt.Errorf("min and max are %s and %s steps from zero, which a %s cannot hold; give a wider TYPE", counts.low, counts.high, s.Type)
		}
		return origin, counts, nil
	}
	n.MinText = given.low.String()
	n.MaxText = given.high.String()
	n.Format = bitField(uint(counts.high.BitLen()))
	b.doubtWidth(n, s)
	return origin, counts, nil
}

// countsOf returns each count for which origin + count × step lies in i.
func (i interval) countsOf(origin, step *big.Int) interval {
	// Div rounds down, so the low end is negated to round it up.
	low := new(big.Int).Sub(origin, i.low)
	high := new(big.Int).Sub(i.high, origin)
	return interval{low.Neg(low.Div(low, step)), high.Div(high, step)}
}

// time describes a time.Time.
func (b *builder) time(t reflect.Type, s Spec) (desc.Type, error) {
	if s.Step == nil {
		if s.family() == integers {
			return nil, fmt.Errorf("%s on a time.Time counts steps since 1970; add one, such as step=1s", s.Type)
		}
		return enter(b, new(desc.Time), t, s), s.allow("a time.Time")
	}
	if s.Type != "" && s.family() != integers {
		return nil, fmt.Errorf("%s does not apply to a time.Time; give an integer TYPE, or none", s.Type)
	}
	if err := s.allow("a time.Time", s.Type, "step", "be"); err != nil {
		return nil, err
	}
	text := strings.Join(s.Step, "|")
	duration, _ := durationLiteral(text)
	step := quant.TimeStep(duration)
	if !step.IsValid() {
		return nil, fmt.Errorf("step=%s neither divides a second nor is whole seconds; give one such as 1ms, 1s or 1m", text)
	}

	// The count has the encoding of an integer whose step is 1.
	ofCount := s
	ofCount.Step = []string{"1"}
	steps, err := b.number(reflect.TypeFor[int64](), quant.GoType{Family: quant.Signed, Size: 8}, ofCount)
	if err != nil {
		return nil, err
	}
	// The seconds of a time are an int64 too.
	counts := interval{big.NewInt(int64(steps.Low)), big.NewInt(int64(steps.Low + steps.Span))}
	counts = counts.intersect(intervalOf(64, true).countsOf(new(big.Int), big.NewInt(max(step.Seconds(), 1))))
	steps.Low = rawOf(counts.low)
	steps.Span = rawOf(counts.high) - steps.Low
	return enter(b, &desc.SteppedTime{Step: step, Steps: steps}, t, s), nil
}
