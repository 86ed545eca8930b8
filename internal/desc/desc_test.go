package desc

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

func byteField() *Field {
	return &Field{Type: &Number{Number: quant.Number{Go: quant.GoType{Size: 1}, Format: wire.Format{Layout: wire.Bytes, Width: 8}, Span: 255}}}
}

func TestADescriptionNeedsNoGoType(t *testing.T) {
	list, first, second := new(Struct), byteField(), byteField()
	second.If = &Condition{Field: first, Test: AnyBit, Values: []uint64{4}}
	list.Fields = []*Field{first, second}
	m := Message{Root: &Field{Type: list}}
	size, bounded := m.MaxBytes()
	require.Equal(t, []any{2, true, uint64(8)}, []any{size, bounded, new(Sizer).MinBits(m.Root)})

	list.Fields = append(list.Fields, &Field{Presence: NotNil, Type: &Pointer{Elem: &Field{Type: list}}})
	require.Equal(t, "struct{uint8;uint8,if=@0&4;pointer{#0}}", m.Canonical())
	_, bounded = m.MaxBytes()
	require.False(t, bounded)
	outline := m.Outline()
	require.Same(t, outline, outline.Children[2].Children[0].Same)
}

func TestVersionsSnapToTheLastChange(t *testing.T) {
	c := Changes{2, 5}
	require.Equal(t, []int{0, 2, 2, 5, 5, 1}, []int{c.Snap(1), c.Snap(2), c.Snap(4), c.Snap(9), c.Latest(), Changes{}.Latest()})
}

func TestTheEndsOfASpan(t *testing.T) {
	span := Span{Since: 2, Until: 4}
	for version, want := range map[int]bool{1: false, 2: true, 3: true, 4: false} {
		require.Equal(t, want, span.Has(version), version)
	}
	for other, want := range map[Span]bool{{2, 4}: true, {1, 4}: false, {2, 5}: false, {2, 0}: false} {
		require.Equal(t, want, span.Covers(other), other)
	}
	for span, isValid := range map[Span]bool{{0, 0}: true, {-1, 0}: false, {0, -1}: false, {3, 4}: true, {4, 4}: false, {Newest - 1, 0}: true, {0, Newest}: false} {
		require.Equal(t, isValid, span.Check() == nil, span)
	}
}
