package corpus

import (
	"encoding"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/shapes"
)

// A speller writes a value as the tokens from which a client's test builds it:
//
//	true, false, nil
//	int N, big N           a number, and a bigint
//	float BITS             of a float64, in hexadecimal
//	text xHEX, bytes xHEX
//	time SECONDS NANOS
//	list N v…, map N k v…, pairs N k v…, struct N name v…
//	box v                  a pointer to what can itself be nil
//	case NAME v
type speller struct {
	strings.Builder
	model   *gen.Model
	bigInts bool
	unsafe  bool // an int or uint is past what a number of JavaScript's holds
}

func (s *speller) add(tokens ...any) {
	for _, token := range tokens {
		fmt.Fprint(s, " ", token)
	}
}

func (s *speller) value(t desc.Type, v reflect.Value) {
	v = shapes.StandIn(v)
	switch t := t.(type) {
	case *desc.Number:
		s.number(t, v)
	case *desc.Choice, *desc.String:
		s.text(v)
	case *desc.Marshaled:
		s.marshaled(t, v)
	case *desc.Const:
		s.value(gen.ConstType(t), v)
	case *desc.Time, *desc.SteppedTime:
		moment, _ := v.Interface().(time.Time)
		s.add("time", moment.Unix(), moment.Nanosecond())
	case *desc.Rotation:
		s.value(t.Shape, v)
	case *desc.Translated:
		s.translated(v)
	case *desc.Struct:
		s.record(t, v)
	case *desc.Array, *desc.Slice:
		s.add("list", v.Len())
		for i := range v.Len() {
			s.value(desc.Children(t)[0].Type, v.Index(i))
		}
	case *desc.Map:
		if gen.IsPrimitive(t.Key.Type) {
			s.add("map", v.Len())
		} else {
			s.add("pairs", v.Len())
		}
		for key, elem := range v.Seq2() {
			s.value(t.Key.Type, key)
			s.value(t.Elem.Type, elem)
		}
	case *desc.Pointer, *desc.Union:
		s.indirect(t, v)
	case *desc.Padding:
	}
}

var maxSafe = big.NewInt(1<<53 - 1)

func (s *speller) number(n *desc.Number, v reflect.Value) {
	switch n.Go.Family {
	case quant.Bool:
		s.add(v.Bool())
	case quant.Float:
		s.float(v)
	case quant.Signed, quant.Unsigned:
		exact := new(big.Int)
		if v.CanInt() {
			exact.SetInt64(v.Int())
		} else {
			exact.SetUint64(v.Uint())
		}
		low, high := gen.Range(n)
		isWide := low.CmpAbs(maxSafe) > 0 || high.CmpAbs(maxSafe) > 0 || s.model.InVector[n] || s.model.Decl(n) != nil
		if n.Go.Size == 8 && isWide && (s.bigInts || !n.Native) {
			s.add("big", exact)
		} else {
			s.unsafe = s.unsafe || exact.CmpAbs(maxSafe) > 0
			s.add("int", exact)
		}
	}
}

func (s *speller) text(v reflect.Value) {
	if v.Kind() == reflect.String {
		s.add("text", fmt.Sprintf("x%x", v.String()))
		return
	}
	data := make([]byte, v.Len())
	for i := range data {
		data[i] = byte(v.Index(i).Uint())
	}
	s.add("bytes", fmt.Sprintf("x%x", data))
}

func (s *speller) marshaled(t *desc.Marshaled, v reflect.Value) {
	p := reflect.New(v.Type())
	if p.Elem().Set(v); t.IsText {
		s.text(reflect.ValueOf(string(must(p.Interface().(encoding.TextMarshaler).MarshalText()))))
	} else {
		s.text(reflect.ValueOf(must(p.Interface().(encoding.BinaryMarshaler).MarshalBinary())))
	}
}

// translated spells a value that has no description, by its kind.
func (s *speller) translated(v reflect.Value) {
	switch {
	case v.CanUint():
		s.add("int", v.Uint())
	case v.CanFloat():
		s.float(v)
	case v.Kind() == reflect.Struct:
		s.add("struct", v.NumField())
		for field, value := range v.Fields() {
			s.add(gen.Camel(field.Name))
			s.translated(value)
		}
	case v.Kind() == reflect.String || v.Type().Elem().Kind() == reflect.Uint8:
		s.text(v)
	default:
		s.add("list", v.Len())
		for _, element := range v.Seq2() {
			s.translated(element)
		}
	}
}

func (s *speller) float(v reflect.Value) {
	s.add("float", fmt.Sprintf("%016x", math.Float64bits(v.Float())))
}

func (s *speller) record(t *desc.Struct, v reflect.Value) {
	switch {
	case gen.Unwrap(t) != nil:
		s.value(t.Fields[0].Type, v)
	case t.IsArray:
		s.add("list", v.Len())
		for i, f := range t.Fields {
			s.value(f.Type, v.Index(i))
		}
	default:
		s.add("struct", len(s.model.Decl(t).Members))
		for _, f := range s.model.Parts(t) {
			if gen.HasValue(t, f) {
				s.add(gen.Camel(s.model.Member(t, f)))
				s.value(f.Type, v.FieldByName(f.Name))
			}
		}
	}
}

func (s *speller) indirect(t desc.Type, v reflect.Value) {
	if v.IsNil() {
		s.add("nil")
		return
	}
	if p, ok := t.(*desc.Pointer); ok {
		if gen.IsNilable(p.Elem.Type) {
			s.add("box")
		}
		s.value(p.Elem.Type, v.Elem())
		return
	}
	held := reflect.Indirect(v.Elem())
	for _, f := range s.model.Parts(t) {
		if f.Type.Origin().Text == held.Type().String() {
			s.add("case", s.model.Member(t, f))
			s.value(f.Type, held)
		}
	}
}
