package schema

import (
	"fmt"
	"math/bits"
	"reflect"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// These give the methods of pk.Writer and pk.Reader the encodings that tags give.

// Primitive returns the encoding of a T that has the tag s, which must be valid.
func Primitive[T any](s Spec) *Node {
	b := builder{Rules: &Rules{}, untagged: map[reflect.Type]*Node{}}
	n, err := b.node(reflect.TypeFor[T](), s)
	if err != nil {
		panic(err)
	}
	return n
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
func RangedFloat(lo, hi float64, width uint) (quant.Number, error) {
	num := quant.Number{Go: quant.GoType{Family: quant.Float, Size: 4}}
	bound(&num, lo, hi)
	err := quantise(&num, lo, hi, quant.StepsForBits(lo, hi, width, false), false)
	return num, err
}
