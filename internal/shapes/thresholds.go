package shapes

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
)

// Thresholds returns structs on both sides of each size at which an accelerator
// changes its method, or gives up a shortcut. Each comes alone, and in a slice.
func Thresholds() (all []Shape) {
	var (
		flag     = valueShape("", randomBool)
		optional = small[uint8]("default=0")
		bitField = small[uint16]("bits=13,default=0")
		ranged   = small[uint8]("min=0,max=99")
		byte8    = valueShape("", func(r *rand.Rand) uint8 { return uint8(r.Uint32()) })
		word     = valueShape("", (*rand.Rand).Uint64)
		text     = valueShape("", shortText)
	)
	add := func(fields ...[]Shape) {
		s := fieldsOf(slices.Concat(fields...))
		all = append(all, s, sliceOf(s))
	}

	// The bytes of a value that is copied, or compared, as memory.
	for _, size := range []int{1, 3, 4, 7, 8, 9, 15, 16, 17, 32, 33, 64, 65, 128, 129} {
		add(times(1, arrayOf(size, byte8)))
	}
	// The bytes of a small message with a header.
	for _, size := range []int{7, 8, 15, 16, 32, 33, 48} {
		add(times(1, optional), times(1, arrayOf(size-1, byte8)))
	}
	// The bits of a header: one byte, and one register.
	for _, bits := range []int{8, 9, 56, 57, 65} {
		add(times(bits, optional))
		add(times(bits-1, flag), times(1, bitField), times(1, word))
	}
	// The optional bit fields of a record, and where they lie in its header.
	add(times(5, bitField), times(1, word))
	add(times(6, bitField), times(1, word))
	add(times(40, flag), times(1, bitField), times(1, text))
	// The numbers of one run in a delta, and the fields that are laid flat.
	for _, count := range []int{31, 32, 33, 64, 65} {
		add(times(1, fieldsOf(times(count, ranged))), times(1, ranged))
	}
	// The numbers of an omitzero struct that are tested one by one, with gaps between them.
	for _, pairs := range []int{4, 5} {
		inner := fieldsOf(slices.Repeat([]Shape{small[uint8](""), small[uint32]("")}, pairs))
		add(times(1, withOption(inner, "omitzero")), times(1, text))
	}
	// The values of a oneof that get a table.
	for _, count := range []int{64, 65} {
		list := strings.Trim(strings.ReplaceAll(fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(count)), " ", "|"), "[]")
		add(times(2, small[uint16]("oneof="+list)))
	}
	// An array of nothing.
	add(times(1, arrayOf(0, text)), times(1, byte8))
	return all
}

func times(count int, s Shape) []Shape { return slices.Repeat([]Shape{s}, count) }

func fieldsOf(fields []Shape) Shape {
	members := make([]member, len(fields))
	for i, s := range fields {
		members[i] = named(fmt.Sprint("F", i), s)
	}
	return record(members...)
}

func withOption(s Shape, option string) Shape {
	s.tag = append(slices.Clone(s.tag), option)
	return s
}

func arrayOf(length int, elem Shape) Shape {
	return Shape{
		Type: reflect.ArrayOf(length, elem.Type),
		fill: func(d Dice, v reflect.Value) {
			for i := range length {
				elem.fill(d.Part(i), v.Index(i))
			}
		},
		Agrees: Identical,
	}
}
