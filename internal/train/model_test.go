package train

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
)

// wideForm returns a form of 448 codes, each of 32 bits.
func wideForm(t *testing.T) *parts.Form {
	return bindtest.Of[struct{ Numbers [7][64]uint32 }](t).Divide().Forms[0]
}

func TestTheLargestRulesFitTheirRoom(t *testing.T) {
	marks := wideForm(t).Marks
	sizeWith := func(rules []learn.Rule) int {
		data, err := (&learn.Spec{Forms: []learn.FormSpec{{Rules: rules}}}).Marshal()
		require.NoError(t, err)
		return len(data)
	}
	last := learn.Input{Mark: uint16(len(marks) - 1)}
	rule := learn.Rule{Flip: math.MaxUint32, Zero: math.MaxUint32, Guess: last, Context: last}
	for tables := 1; tables <= learn.MaxTables; tables++ {
		rule.Tables = append(rule.Tables, make(learn.Lengths, 32))
		needed := sizeWith(slices.Repeat([]learn.Rule{rule}, len(marks))) - sizeWith(nil)
		require.Equal(t, tables-1, tablesWithin(needed-1, marks))
		require.Equal(t, tables, tablesWithin(needed+needed/8, marks))
		rule.Cuts = append(rule.Cuts, math.MaxUint32)
	}
}

func TestTheRarestFormsGoWithoutRules(t *testing.T) {
	forms := slices.Repeat([]*parts.Form{wideForm(t)}, 4)
	sample, codes := NewSample(forms), make([]uint32, len(forms[0].Marks))
	for form := range forms {
		for range 1 + form {
			sample.Offer(form, learn.Step{Older: codes, Base: codes, Span: 1, Gap: 1}, []uint16{0}, codes)
		}
	}
	data, err := sample.Train(context.Background())
	require.NoError(t, err)
	model, err := learn.Compile(data, forms)
	require.NoError(t, err)
	require.NotNil(t, model.Form(3))
	require.Nil(t, model.Form(0))
}
