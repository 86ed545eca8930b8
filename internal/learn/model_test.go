package learn_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/learn"
	"github.com/pkwire/pk/internal/parts"
	"github.com/pkwire/pk/internal/wire"
)

func TestTheLargestModel(t *testing.T) {
	// Two bytes of leads and their length, and three for the count of forms. An empty form takes two.
	const forms = (64_000 - 6) / 2
	spec := learn.Spec{Leads: []byte{0x22, 0x22}, Forms: make([]learn.FormSpec, forms)}
	data, err := spec.Marshal()
	require.NoError(t, err)
	require.Len(t, data, 64_000)
	_, err = learn.Compile(data, make([]*parts.Form, forms))
	require.NoError(t, err)
	_, err = learn.Compile(append(bytes.Clone(data), 0), make([]*parts.Form, forms))
	require.ErrorIs(t, err, pk.ErrLimit)
}

func TestOnlyAFormWithNoRulesAndNoMasksIsEmpty(t *testing.T) {
	forms := []*parts.Form{{Marks: []parts.Mark{{Part: &parts.Part{Path: ".On"}, Width: 1}}}}
	compile := func(form learn.FormSpec) (*learn.Model, error) {
		spec := learn.Spec{Leads: []byte{0x22, 0x33, 0x33}, Forms: []learn.FormSpec{form}}
		data, err := spec.Marshal()
		require.NoError(t, err)
		return learn.Compile(data, forms)
	}
	model, err := compile(learn.FormSpec{})
	require.NoError(t, err)
	require.Nil(t, model.Form(0))

	for _, masks := range [][][]byte{nil, {{0}}, {{0}, {1}}} {
		model, err = compile(learn.FormSpec{Masks: masks, Rules: []learn.Rule{{}}})
		require.NoError(t, err)
		require.NotNil(t, model.Form(0))
	}
	_, err = compile(learn.FormSpec{Masks: [][]byte{{1}}})
	require.ErrorContains(t, err, "0 rules for 1 marks")
}

func TestAFieldWithAnOrdinaryPatchAddsNothingToTheLeastSize(t *testing.T) {
	number := &parts.Part{Field: &desc.Field{Type: new(desc.Number)}}
	spec := learn.Spec{Leads: []byte{0x22, 0x22}, Forms: []learn.FormSpec{{Rules: []learn.Rule{{}}}}}
	data, err := spec.Marshal()
	require.NoError(t, err)
	model, err := learn.Compile(data, []*parts.Form{{Marks: []parts.Mark{{Part: number}}}})
	require.NoError(t, err)
	require.Zero(t, model.Form(0).LeastOrdinary([]uint32{0}, []uint32{0}, []uint16{0}))
}

func TestAFieldOfSeveralCodesCountsOnceInTheLeastSize(t *testing.T) {
	number := &parts.Part{Field: &desc.Field{Type: new(desc.Number)}}
	spec := learn.Spec{Leads: []byte{0x22, 0x22}, Forms: []learn.FormSpec{{Rules: make([]learn.Rule, 2)}}}
	data, err := spec.Marshal()
	require.NoError(t, err)
	model, err := learn.Compile(data, []*parts.Form{{Marks: []parts.Mark{{Part: number, Width: 1}, {Part: number, Width: 1}}}})
	require.NoError(t, err)
	require.Equal(t, 1, model.Form(0).LeastOrdinary([]uint32{0, 0}, []uint32{1, 1}, []uint16{0, 1}))
}

func TestEachMaskOfAModelIsSentAsItsRank(t *testing.T) {
	form := learn.FormSpec{Masks: [][]byte{{0}, {1}}, Rules: []learn.Rule{{}}}
	spec := learn.Spec{Leads: []byte{0x22, 0x33, 0x33}, Forms: []learn.FormSpec{form}}
	data, err := spec.Marshal()
	require.NoError(t, err)
	model, err := learn.Compile(data, []*parts.Form{{Marks: []parts.Mark{{Part: new(parts.Part), Width: 1}}}})
	require.NoError(t, err)
	for rank, marked := range [][]uint16{{}, {0}} {
		var got, want wire.Writer
		model.Form(0).Append(&got, &learn.Step{Base: []uint32{0}, Older: []uint32{0}}, marked, []uint32{uint32(rank)})
		want.Bits(model.Word(learn.FirstRank + learn.Lead(rank)))
		require.Equal(t, want, got, rank)
	}
}
