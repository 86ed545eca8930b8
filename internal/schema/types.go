package schema

import (
	"maps"
	"slices"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A family is the Go kinds that a TYPE applies to.
type family uint8

const (
	bools family = iota + 1
	integers
	floats
	texts
	rotations
	marshalers
)

// A wireType is a TYPE.
type wireType struct {
	family family
	format wire.Format
	signed bool
}

func fixed(f family, width uint, signed bool) wireType {
	return wireType{f, wire.Format{Layout: wire.Bytes, Width: width}, signed}
}

var wireTypes = map[string]wireType{
	"bool":       fixed(bools, 8, false),
	"byte":       fixed(integers, 8, false),
	"uint8":      fixed(integers, 8, false),
	"uint16":     fixed(integers, 16, false),
	"uint32":     fixed(integers, 32, false),
	"uint64":     fixed(integers, 64, false),
	"int8":       fixed(integers, 8, true),
	"int16":      fixed(integers, 16, true),
	"int32":      fixed(integers, 32, true),
	"int64":      fixed(integers, 64, true),
	"uvarint":    {integers, wire.Count, false},
	"varint":     {integers, wire.Format{Layout: wire.Varint, Width: 64}, true},
	"float16":    fixed(floats, 16, false),
	"float32":    fixed(floats, 32, false),
	"float64":    fixed(floats, 64, false),
	"varfloat16": {family: floats, format: wire.Format{Layout: wire.VarHalf, Width: 16}},
	"norm8":      {family: floats},
	"quat":       {family: rotations},
	"quat32":     {family: rotations, format: quant.NewRotation(10).Format()},
	"quat64":     {family: rotations, format: quant.NewRotation(20).Format()},
	"string":     {family: texts},
	"bytes":      {family: texts},
	"cstring":    {family: texts},
	"binary":     {family: marshalers},
	"text":       {family: marshalers},
}

// TypeNames returns every TYPE, sorted.
func TypeNames() []string { return slices.Sorted(maps.Keys(wireTypes)) }

func (s *Spec) family() family { return wireTypes[s.Type].family }

// prefixes are the values of len. Those that end in be are big-endian, and say
// nothing of the elements.
var prefixes = map[string]wire.Format{
	"uvarint":  wire.Count,
	"uint8":    {Layout: wire.Bytes, Width: 8},
	"uint16":   {Layout: wire.Bytes, Width: 16},
	"uint32":   {Layout: wire.Bytes, Width: 32},
	"uint16be": {Layout: wire.Bytes, Width: 16, BigEndian: true},
	"uint32be": {Layout: wire.Bytes, Width: 32, BigEndian: true},
}
