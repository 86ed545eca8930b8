package bind

import (
	"encoding"
	"reflect"

	"github.com/pkwire/pk/internal/desc"
)

// A Catalog answers what a generator cannot learn from a description alone: how the same
// Go type is described in another version, and what a marshaled type's zero value is.
type Catalog struct {
	// Zeros has what the zero value of each marshaled type is sent as. That is
	// nothing for a zero value that cannot be marshaled.
	Zeros map[*desc.Marshaled][]byte

	sources map[desc.Type]*Binding
}

// NewCatalog returns a catalog of no types.
func NewCatalog() *Catalog {
	return &Catalog{Zeros: map[*desc.Marshaled][]byte{}, sources: map[desc.Type]*Binding{}}
}

// Add enters each type within b.
func (c *Catalog) Add(b *Binding) {
	for _, t := range desc.ReachableBy(b.Schema.Root.Type, desc.ChildrenInAnyVersion) {
		c.sources[t] = b
		if m, ok := t.(*desc.Marshaled); ok {
			c.Zeros[m] = marshalZero(m, reflect.New(b.Schema.GoType(m)).Interface())
		}
	}
}

// Describe returns the message that a value of t's Go type is by itself in a version, and
// enters the types within that message. It returns nil if the type has no encoding in that
// version. t must have been entered.
func (c *Catalog) Describe(t desc.Type, version int) *desc.Message {
	source := c.sources[t]
	b, err := source.scope.At(version).Bind(source.Schema.GoType(t), Alone)
	if err != nil {
		return nil
	}
	c.Add(b)
	return &b.Schema.Message
}

func marshalZero(m *desc.Marshaled, zero any) (data []byte) {
	// A zero value may hold a nil pointer that its method does not expect.
	defer func() { _ = recover() }()
	if m.IsText {
		data, _ = zero.(encoding.TextMarshaler).MarshalText()
	} else {
		data, _ = zero.(encoding.BinaryMarshaler).MarshalBinary()
	}
	return data
}
