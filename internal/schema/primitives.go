package schema

import (
	"fmt"
	"math/bits"
	"reflect"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// These give the methods of pk.Writer and pk.Reader the encodings that tags give.

// Primitive returns the encoding of a T that has the tag s, which must be valid,
// and give a D.
func Primitive[T any, D desc.Type](s Spec) D {
	t := reflect.TypeFor[T]()
	untagged := func(reflect.StructTag) (Tag, error) { return Tag{}, nil }
	described, err := newBuilder(t, desc.Newest, &Rules{ParseTag: untagged}).describe(t, s)
	d, ok := described.(D)
	if err != nil || !ok {
		panic(fmt.Sprintf("schema: %+v does not make a %T of a %s: %v", s, d, t, err))
	}
	return d
}

// RawBits returns the encoding of a uint64 with bits=width.
func RawBits(width int) (quant.Number, error) {
	if width < 0 || width > 64 {
		return quant.Number{}, fmt.Errorf("%d is not a number of bits; give 0 to 64", width)
	}
	return quant.Number{Go: quant.GoType{Size: 8}, Format: bitField(uint(width)), Span: wire.Mask(uint(width))}, nil
}

// RangedInt returns the encoding of an int64 with min=lo,max=hi.
func RangedInt(lo, hi int64) (quant.Number, error) {
	if lo >= hi {
		return quant.Number{}, fmt.Errorf("min %d must be less than max %d", lo, hi)
	}
	span := uint64(hi) - uint64(lo)
	return quant.Number{
		Go: quant.GoType{Family: quant.Signed, Size: 8}, Format: bitField(uint(bits.Len64(span))),
		Low: uint64(lo), Span: span, Bias: uint64(lo),
	}, nil
}

// RangedFloat returns the encoding of a float32 with min=lo,max=hi,bits=width.
func RangedFloat(lo, hi float64, width int) (quant.Number, error) {
	num := quant.Number{Go: quant.GoType{Family: quant.Float, Size: 4}}
	if width < 2 || width > 32 {
		return num, fmt.Errorf("%d is not a number of bits for a float; give 2 to 32", width)
	}
	bound(&num, lo, hi)
	err := quantise(&num, lo, hi, quant.StepsForBits(lo, hi, uint(width), false), false)
	return num, err
}
