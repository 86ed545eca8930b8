package ts

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
)

// This file is how zero values are made and recognised.

// Zero always makes a new value, since TypeScript reuses no old value.
func (p *printer) Zero(t desc.Type, withDefaults bool, _ string) string {
	var usual desc.Default
	if own := desc.DefaultOf(t); withDefaults && own != nil {
		usual = *own
	}
	switch t := t.(type) {
	case *desc.Number:
		return p.Literal(t, usual.Raw)
	case *desc.Choice, *desc.String:
		if gen.IsBytes(t) {
			return "new Uint8Array(0)"
		}
		return gen.Quote(usual.Text)
	case *desc.Marshaled:
		if t.IsText {
			return gen.Quote(string(p.Zeros[t]))
		}
		return bytesOf(p.Zeros[t])
	case *desc.Rotation:
		if isIdentity := usual.Text != ""; isIdentity {
			return p.rotationOf(t, [4]string{"0", "0", "0", "1"})
		}
		return p.rotationOf(t, [4]string{"0", "0", "0", "0"})
	case *desc.Time, *desc.SteppedTime:
		return "{ seconds: yearOne, nanos: 0 }"
	case *desc.Const:
		if t.IsArray {
			return fmt.Sprintf("new Uint8Array(%d)", len(t.Text))
		}
		return p.Zero(gen.ConstType(t), false, "")
	case *desc.Translated:
		p.needsZero[p.Decl(t)] = true
		return p.translator(t) + ".zero()"
	case *desc.Struct:
		// The tag of the field that holds a struct reaches inside only if the struct is a vector.
		return p.compose(t, func(f *desc.Field) string { return p.Zero(f.Type, withDefaults && t.Vector, "") })
	case *desc.Array:
		return fmt.Sprintf("Array.from({ length: %d }, (): %s => (%s))", t.Len, p.typeOf(t.Elem.Type), p.Zero(t.Elem.Type, withDefaults, ""))
	case *desc.Map:
		if isNativeMap(t) {
			return "new " + p.typeOf(t) + "()"
		}
		return "[]"
	case *desc.Slice:
		return "[]"
	case *desc.Pointer, *desc.Union, *desc.Padding:
	}
	return "null"
}

func (p *printer) IsZero(t desc.Type, x string) string {
	switch t := t.(type) {
	case *desc.Number:
		if t.Go.Family == quant.Float {
			return "Object.is(" + asGo(t, x) + ", 0)" // which is false for −0
		}
		return x + " === " + p.Literal(t, 0)
	case *desc.Choice, *desc.String, *desc.Slice:
		return x + ".length === 0"
	case *desc.Marshaled:
		if t.IsText {
			return x + " === " + p.Zero(t, false, "")
		}
		return fmt.Sprintf("compareBytes(%s, [%s]) === 0", x, gen.Join(p.Zeros[t], gen.Decimal))
	case *desc.Rotation:
		return p.IsZero(t.Shape, x)
	case *desc.Time, *desc.SteppedTime:
		return fmt.Sprintf("%s.seconds === yearOne && %[1]s.nanos === 0", x)
	case *desc.Translated:
		p.needsZero[p.Decl(t)] = true
		return p.translator(t) + ".isZero(" + x + ")"
	case *desc.Struct:
		return p.call("isZero", t, p.printIsZero) + "(" + x + ")"
	case *desc.Array:
		if test := p.IsZero(t.Elem.Type, "e"); test != "true" {
			return x + ".every((e) => " + test + ")"
		}
	case *desc.Map:
		if isNativeMap(t) {
			return x + ".size === 0"
		}
		return x + ".length === 0"
	case *desc.Pointer, *desc.Union:
		return x + " === null"
	case *desc.Const, *desc.Padding:
	}
	return "true"
}

func (p *printer) printIsZero(name string, t desc.Type) {
	s, _ := t.(*desc.Struct)
	writer := structWriter{body{p, s}}
	p.function(name, []string{"v: " + p.typeOf(t)}, "boolean", func() {
		test := p.walker.IsZeroStruct(s, writer.place, writer.Subject)
		p.out.Line("return %s;", test)
	})
}

// compose returns a struct that has the given value for each field, and the default for each
// field that its version lacks.
func (p *printer) compose(s *desc.Struct, valueOf func(*desc.Field) string) string {
	if inner := gen.Unwrap(s); inner != nil {
		return valueOf(inner)
	}
	if s.IsArray {
		return "[" + gen.Join(s.Fields, valueOf) + "]"
	}
	var properties []string
	for _, f := range s.Fields {
		if !gen.HasValue(s, f) {
			continue
		}
		property := gen.Camel(p.Member(s, f))
		if value := valueOf(f); value != property {
			property += ": " + value
		}
		properties = append(properties, property)
	}
	for _, f := range p.AbsentFields(s) {
		properties = append(properties, gen.Camel(p.Member(s, f))+": "+p.Zero(f.Type, true, ""))
	}
	if properties == nil {
		return "{}"
	}
	return "{ " + strings.Join(properties, ", ") + " }"
}
