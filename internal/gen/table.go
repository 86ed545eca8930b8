package gen

import (
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A client applies deltas to codes, and not to values, since a value cannot always
// give back its code: the bits of a NaN, or a string that is not UTF-8. Its runtime
// does that for any type, from a table. The table has a shape for each type, and each
// shape has a place for each field. PkShape in the runtimes explains the properties.

// A Record is a shape or a place. It lists the properties that differ from zero, in order.
type Record []Property

// A Property is one named value of a record.
type Property struct {
	Name  string
	Value Value
}

// A Value is what a property holds.
//
//sumtype:decl
type Value interface{ isValue() }

type (
	// A Word is a member of the runtime's enumeration that has the property's name.
	Word string
	// A Flag is the value true. A false property is left out.
	Flag struct{}
	// An Int is a small number.
	Int int
	// A Code has 64 bits.
	Code uint64
	// Ints are positions of fields.
	Ints []int
	// Codes are a list of raw values.
	Codes []uint64
	// Bytes are the text of a default.
	Bytes []byte
	// Places are the fields of a shape.
	Places []Record
	// A Reading is the user's function that reads a translated type.
	Reading struct{ *desc.Translated }
)

func (Word) isValue()    {}
func (Flag) isValue()    {}
func (Int) isValue()     {}
func (Code) isValue()    {}
func (Ints) isValue()    {}
func (Codes) isValue()   {}
func (Bytes) isValue()   {}
func (Places) isValue()  {}
func (Reading) isValue() {}

func (r Record) with(name string, v Value) Record { return append(r, Property{name, v}) }

func (r Record) flag(name string, set bool) Record {
	if set {
		return r.with(name, Flag{})
	}
	return r
}

// Table returns the shapes of a message. The first shape is a struct whose one place is the root.
func Table(root *desc.Field) []Record {
	b := tabulator{index: map[desc.Type]int{}}
	b.add(&desc.Struct{Fields: []*desc.Field{root}})
	return b.shapes
}

type tabulator struct {
	shapes []Record
	index  map[desc.Type]int
}

// add returns the index of the shape of t, and adds the shape if it is new.
func (b *tabulator) add(t desc.Type) int {
	if i, isKnown := b.index[t]; isKnown {
		return i
	}
	// The index is taken first, so that a type that holds itself can refer to it.
	i := len(b.shapes)
	b.index[t] = i
	b.shapes = append(b.shapes, nil)
	shape := b.shape(t) // this may move b.shapes
	b.shapes[i] = shape
	return i
}

func kind(name string) Record { return Record{{"kind", Word(name)}} }

func (r Record) format(f wire.Format) Record {
	return r.with("form", Word(Form(f))).with("width", Int(f.Width))
}

func (r Record) length(l *desc.Length) Record {
	extents := map[desc.Extent]Word{desc.Prefixed: "prefixed", desc.Terminated: "terminated", desc.Counted: "counted", desc.Fixed: "fixed", desc.Rest: "rest"}
	r = r.with("extent", extents[l.Extent]).with("most", Int(MaxLength(l)))
	if l.Extent == desc.Prefixed {
		return r.format(l.Format)
	}
	return r
}

func (r Record) count(c *desc.Count) Record {
	r = r.with("count", positions(c.Factors))
	if c.IsProduct() {
		return r
	}
	return r.with("times", Int(c.Times)).with("plus", Int(c.Plus))
}

func positions(fields []*desc.Field) (list Ints) {
	for _, f := range fields {
		list = append(list, f.Position)
	}
	return list
}

// timeShape is the struct that a time is written and patched as.
var timeShape = &desc.Struct{Fields: []*desc.Field{
	{Type: &desc.Number{Number: quant.Number{Format: desc.SecondsFormat}}},
	{Type: &desc.Number{Number: quant.Number{Format: desc.NanosFormat}, Default: new(desc.Default)}, Presence: desc.NotDefault},
}}

func (b *tabulator) shape(t desc.Type) Record {
	switch t := t.(type) {
	case *desc.Number:
		return number(t).with("difference", Int(t.DeltaWidth()))
	case *desc.Choice, *desc.Rotation:
		coded, _ := t.(desc.Coded)
		return withUsual(kind("code").format(coded.CodeFormat()), desc.DefaultOf(t))
	case *desc.String:
		r := kind("text").length(&t.Length).flag("padded", t.Padded())
		if t.Default != nil {
			return r.with("usualText", Bytes(t.Default.Text))
		}
		return r
	case *desc.Marshaled:
		return kind("text").length(&t.Length).flag("whole", true)
	case *desc.Time:
		return b.shape(timeShape)
	case *desc.SteppedTime:
		return b.shape(t.Steps)
	case *desc.Const:
		if t.Number != nil {
			return number(t.Number).flag("constant", true)
		}
		return kind("text").length(&desc.Length{Extent: desc.Fixed, Max: uint64(len(t.Text))}).flag("constant", true)
	case *desc.Padding:
		return kind("text").length(&desc.Length{Extent: desc.Fixed, Max: uint64(t.Bytes)}).flag("constant", true)
	case *desc.Translated:
		return kind("translated").with("read", Reading{t})
	case *desc.Struct:
		if key := desc.KeyOf(t); key != nil {
			return b.holding("struct", t).with("key", positions(key))
		}
		return b.holding("struct", t)
	case *desc.Array:
		return b.holding("fixed", t).length(&desc.Length{Extent: desc.Fixed, Max: uint64(t.Len)})
	case *desc.Slice:
		return b.holding("slice", t).length(&t.Length).flag("unique", t.ElementKey() != nil)
	case *desc.Map:
		return b.holding("map", t).length(&t.Length)
	case *desc.Pointer:
		return b.holding("pointer", t)
	case *desc.Union:
		var codes Codes
		for _, c := range t.Cases {
			codes = append(codes, c.Code)
		}
		return b.holding("union", t).format(t.Format).with("list", codes)
	}
	return nil
}

func withUsual(r Record, d *desc.Default) Record {
	if d != nil {
		return r.with("usual", Code(d.Code))
	}
	return r
}

// number returns the shape of n. An integer's shape also says how a code gives its value,
// which a condition or a count needs.
func number(n *desc.Number) Record {
	name := "code"
	if n.Widened() {
		name = "widened"
	}
	r := withUsual(kind(name).format(n.Format), n.Default)
	if n.Mode == quant.Stepped {
		r = r.with("step", Code(n.Step))
	}
	switch {
	case n.Go.Family == quant.Float:
		return r
	case n.Mode == quant.Listed:
		return r.with("list", Codes(n.List))
	case n.Bias != 0:
		return r.with("bias", Code(n.Bias))
	default:
		return r.flag("signed", n.SignedCode)
	}
}

// holding returns the shape of a type that has fields inside it.
func (b *tabulator) holding(name string, t desc.Type) Record {
	presences := map[desc.Presence]Word{desc.Flag: "flag", desc.NotNil: "optional", desc.NotZero: "optional", desc.NotDefault: "unusual"}
	tests := map[desc.Test]Word{desc.OneOf: "oneOf", desc.NoneOf: "noneOf", desc.AnyBit: "anyBit"}
	places := Places{}
	for _, f := range desc.Children(t) {
		place := Record{{"shape", Int(b.add(f.Type))}}.flag("align", f.Align)
		if f.Presence != desc.Always {
			place = place.with("presence", presences[f.Presence])
		}
		if c := f.If; c != nil {
			place = place.with("test", tests[c.Test]).with("subject", Int(c.Field.Position)).with("values", Codes(c.Values))
		}
		if f.Count != nil {
			place = place.count(f.Count)
		}
		places = append(places, place)
	}
	if len(places) == 0 {
		return kind(name)
	}
	return kind(name).with("places", places)
}
