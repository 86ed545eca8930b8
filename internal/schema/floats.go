package schema

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
)

func (b *builder) buildFloat(n *desc.Number, wt wireType, s Spec) error {
	num := &n.Number
	parse := func(option, text string) (uint64, error) {
		v, err := b.parseFloat(option, text, num.Go.Size)
		return num.Go.Raw(v), err
	}
	quantisesHalf := wt.format.Width == 16 && (s.Bits != nil || s.Step != nil)
	listsOwnEncoding := s.OneOf != nil && (wt.format.Width == 16 || s.Type == "norm8")
	if quantisesHalf || listsOwnEncoding {
		return fmt.Errorf("%s is an encoding of its own; remove it, or oneof, bits and step", s.Type)
	}
	if s.OneOf != nil {
		return b.buildList(n, s, parse)
	}
	if err := s.allow("a float", s.Type, "default", "bits", "min", "step", "clamp", "wrap", "finite", "be"); err != nil {
		return err
	}
	if s.Type == "norm8" {
		hasOtherResolution := s.Step != nil || s.Bits != nil && !isWord(s.Bits[0], "8")
		if hasOtherResolution || !s.allowsZeroToOne() {
			return errors.New("norm8 means min=0,max=1,bits=8; remove it to give others")
		}
		s.Min = []string{"0"}
		s.Max = []string{"1"}
		s.Bits = []string{"8"}
	}
	quantised := s.Bits != nil || s.Step != nil
	switch {
	case quantised && s.Min == nil:
		return errors.New("a float with bits or step needs a range; add min and max")
	case s.Wrap && !quantised:
		return errors.New("wrap is for quantised floats; add min, max, and bits or step")
	}
	num.Mode = quant.IEEE
	num.Finite = s.Finite
	if s.Min != nil {
		if err := b.boundFloat(n, s, quantised); err != nil {
			return err
		}
	}
	return setDefault(n, s, parse)
}

// boundFloat gives a float its range and, if it is quantised, its grid.
func (b *builder) boundFloat(n *desc.Number, s Spec, quantised bool) error {
	num := &n.Number
	// An end must fit the Go type, but the grid is laid out from it unrounded.
	end := func(option, text string) (float64, error) {
		if _, err := b.parseFloat(option, text, num.Go.Size); err != nil {
			return 0, err
		}
		return b.parseFloat(option, text, 8)
	}
	lo, err := end("min", s.Min[0])
	if err != nil {
		return err
	}
	hi, err := end("max", s.Max[0])
	if err != nil {
		return err
	}
	n.MinText = strconv.FormatFloat(lo, 'g', -1, 64)
	n.MaxText = strconv.FormatFloat(hi, 'g', -1, 64)
	if lo >= hi {
		return errors.New("min must be less than max; change one")
	}
	bound(num, lo, hi)
	if !quantised {
		return nil
	}

	var steps float64
	if s.Bits != nil {
		width, err := b.parseBits(s.Bits, 2, 32)
		if err != nil {
			return err
		}
		steps = quant.StepsForBits(lo, hi, width, s.Wrap)
	} else {
		step, err := b.parseFloat("step", s.Step[0], 8)
		if err != nil || step <= 0 {
			return fmt.Errorf("step=%s is not a resolution; give a number above zero", s.Step[0])
		}
		steps = quant.StepsForStep(lo, hi, step, s.Wrap)
	}
	return quantise(num, lo, hi, steps, s.Wrap)
}

func bound(num *quant.Number, lo, hi float64) {
	num.Bounded, num.Min, num.Max = true, num.Go.Float(num.Go.Raw(lo)), num.Go.Float(num.Go.Raw(hi))
}

func quantise(num *quant.Number, lo, hi, steps float64, wrap bool) error {
	grid, err := quant.NewGrid(lo, hi, steps, wrap, num.Go.Size)
	num.Format = bitField(grid.Width())
	num.Mode = quant.Quantised
	num.Grid = grid
	return err
}
