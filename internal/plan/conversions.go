package plan

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
)

// This file is values that are converted to a stand-in, which is what gets encoded.
//
// A description has only the stand-in, since a conversion decides no byte. A plan has a node
// for the converted value too. That node passes for a translated value, so code that knows
// nothing of conversions leaves it to the general path, and never takes its memory for the
// stand-in's. Code that walks a description beside a plan must ask each node for its StandIn.

// A Converter is the two functions of a conversion, for values at an address.
type Converter struct {
	to   func(standIn, p unsafe.Pointer)
	from func(p, standIn unsafe.Pointer) error
}

// NewConverter returns the Converter that must be registered for T.
func NewConverter[T, S any](to func(T) S, from func(S) (T, error)) *Converter {
	return &Converter{
		to: func(standIn, p unsafe.Pointer) { *(*S)(standIn) = to(*(*T)(p)) },
		from: func(p, standIn unsafe.Pointer) error {
			v, err := from(*(*S)(standIn))
			if err == nil {
				*(*T)(p) = v
			}
			return err
		},
	}
}

// A conversion is what the node of a converted value has.
type conversion struct {
	*Converter
	standIn   *Record
	described *desc.Field // whose type is the last stand-in
}

// convert gives f the node of the first of types. Each of types is converted to the
// next, and the last to the type that f describes.
func (c *compiler) convert(f *Field, types []reflect.Type) {
	described, t := f.Field, types[0]
	opaque := *described
	opaque.Type = &desc.Translated{
		GoName:     desc.GoName{Name: t.Name(), Package: t.PkgPath(), Text: t.String()},
		Translator: desc.Translator{MaxBits: desc.Unbounded},
	}
	f.Field = &opaque
	f.Node = &Node{Type: c.typeOf(t), ID: len(c.Nodes), Desc: opaque.Type}
	c.Nodes = append(c.Nodes, f.Node)

	// The stand-in takes the field's header bit with it. Its condition and count stay behind.
	inner := c.field(&desc.Field{Type: described.Type, Presence: described.Presence, Align: described.Align}, types[1:])
	standIn := &Record{ID: len(c.Records), Size: inner.Node.Size, Fields: []*Field{inner}}
	if inner.InHeader() {
		standIn.HeaderBits = 1
	}
	c.Records = append(c.Records, standIn)
	f.Node.conversion = &conversion{c.converters[t], standIn, described}
}

// StandIn returns the field that is encoded in place of n, or nil if n is not converted.
func (n *Node) StandIn() *Field {
	if n.conversion == nil {
		return nil
	}
	return n.conversion.standIn.Only()
}

// Described returns f as the description has it, where a stand-in takes the place of a converted value.
func (f *Field) Described() *desc.Field {
	if c := f.Node.conversion; c != nil {
		return c.described
	}
	return f.Field
}

// Unconverted returns the last stand-in of f, or f itself if it is not converted.
func (f *Field) Unconverted() *Field {
	for f.Node.conversion != nil {
		f = f.Node.StandIn()
	}
	return f
}

// ToStandIn returns the stand-in of the value at p, which may share memory with that value.
// The stand-in is borrowed from its node. It is zero if the conversion fails.
func (n *Node) ToStandIn(p unsafe.Pointer) (standIn unsafe.Pointer, err error) {
	defer catch(&err)
	standIn = n.StandIn().Node.Borrow()
	n.conversion.to(standIn, p)
	return standIn, nil
}

// LastStandIn returns the value at p as the description has it, in new memory if it is converted.
// The value must be one that can be encoded, so that no conversion fails.
func (n *Node) LastStandIn(p unsafe.Pointer) unsafe.Pointer {
	for ; n.conversion != nil; n = n.StandIn().Node {
		p, _ = n.ToStandIn(p)
	}
	return p
}

// FromStandIn stores the value of a stand-in at p. That value may keep what the stand-in points to.
func (n *Node) FromStandIn(p, standIn unsafe.Pointer) (err error) {
	defer catch(&err)
	return n.conversion.from(p, standIn)
}

// catch turns a panic into an error, since a conversion is given strangers' values.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it panicked: %s", fault.Quote(fmt.Sprint(cause)))
	}
}

// standInIsZero is IsZero for a converted value. One that cannot be converted is not
// zero, so that it is not left out, and encoding it reports the error.
func (n *Node) standInIsZero(p unsafe.Pointer) bool {
	inner := n.StandIn().Node
	standIn, err := n.ToStandIn(p)
	isZero := err == nil && inner.IsZero(standIn)
	inner.GiveBack(standIn)
	return isZero
}

// resetByStandIn is Reset for a converted value. Nothing was sent, so there is no input
// to refuse: if the conversion refuses the stand-in, the value is zero.
func (n *Node) resetByStandIn(p unsafe.Pointer, mode ResetMode) {
	inner := n.StandIn().Node
	standIn := inner.Borrow()
	inner.Reset(standIn, mode)
	if n.FromStandIn(p, standIn) != nil {
		n.Wipe(p)
	}
	inner.GiveBack(standIn)
}
