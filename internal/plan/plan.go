// Package plan pairs a description with the memory of its Go type, and does to
// one value what the fast path, the general path and deltas all need: find its
// code, tell whether it is zero, reset it, open its union, sort its map.
//
// Invariants: a plan never changes once it is compiled, so any goroutine may use
// it. A pointer is only given to the Node that was compiled from its type.
// Nothing here loads from or stores to a skipped field, but for Node.Skipped's
// users. Nothing here reads or writes the wire.
package plan

import (
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
)

// A MemoryMap says where the things of a description lie in memory, in bytes.
type MemoryMap interface {
	GoType(desc.Type) reflect.Type
	Offset(*desc.Field) uintptr
	Part(r *desc.Rotation, i int) (offset, size uintptr)
	Appends(*desc.Marshaled) bool
	CaseType(union *desc.Union, i int) reflect.Type
	Converted(*desc.Field) []reflect.Type
}

// A Plan is all the nodes, records and fields of one message. The ID of each is
// its index here, so that other packages can keep tables beside them.
type Plan struct {
	Message *desc.Message
	Root    *Record
	Nodes   []*Node
	Records []*Record
	Fields  []*Field
}

// A Node is a type of the description, with its Go type.
type Node struct {
	*mem.Type
	ID      int
	Desc    desc.Type
	Default *desc.Default
	Length  *desc.Length

	Fields    *Record // of a struct
	Elem, Key *Record // of one field each
	Cases     []Case  // by rising code
	ElemBits  uint64  // the least that an element or entry takes

	// RestElemBytes is the size of each element of a slice with count=rest, if that is
	// always the same whole number of bytes. The length of the input then gives their count.
	RestElemBytes uint64

	// Overwritten reports that decoding overwrites all of the value, and that it holds
	// no memory to reuse.
	Overwritten bool

	// HasSkipped reports that the value's own memory has a part that is never stored to: a
	// skipped field, or the lock of a marshaled value.
	HasSkipped bool

	// Appends reports that a marshaled value has the Append form of its method.
	Appends bool

	// Skipped is a struct's own fields that are never sent, less any locks in them.
	Skipped []Part

	state    []Part // of a marshaled value that has locks: all of it but the locks
	content  []Part // the same, but without any sync.Once
	rotation [4]struct{ offset, size uintptr }
	byWord   map[unsafe.Pointer]*Case
	entries  sync.Pool // of *Entries, for a map

	conversion *conversion // nil unless the value is converted
}

// A Part is a value at an offset in another.
type Part struct {
	*mem.Type
	Offset uintptr
}

// A Record is a header and a body: a struct, or a place for one value.
type Record struct {
	ID         int
	Size       uintptr
	HeaderBits uint
	Fields     []*Field
	Absent     []*Field // in other versions
}

// Only returns the field of a record that is a place for one value.
func (r *Record) Only() *Field { return r.Fields[0] }

// A Field is a field of the description in its record.
type Field struct {
	*desc.Field
	ID     int
	Node   *Node
	Offset uintptr
	Bit    uint // its place in the header, if it has one

	subject *Field   // that If tests
	factors []*Field // that Count names

	// plainCount is the only factor of a count with no constant, if that is unsigned and decodes to what it holds.
	plainCount *Field
}

// Compile returns the plan of m. Each converted type of m must be in converters.
func Compile(m *desc.Message, memory MemoryMap, converters map[reflect.Type]*Converter) *Plan {
	c := compiler{Plan: &Plan{Message: m}, memory: memory, converters: converters, nodes: map[desc.Type]*Node{}, types: map[reflect.Type]*mem.Type{}}
	c.Root = c.place(m.Root)
	settled := map[*Node]bool{}
	for _, n := range c.Nodes {
		c.settle(n, settled)
	}
	return c.Plan
}

type compiler struct {
	*Plan
	memory     MemoryMap
	converters map[reflect.Type]*Converter
	nodes      map[desc.Type]*Node
	types      map[reflect.Type]*mem.Type
	sizes      desc.Sizer
}

func (c *compiler) typeOf(t reflect.Type) *mem.Type {
	if c.types[t] == nil {
		c.types[t] = mem.TypeOf(t)
		if t == reflect.TypeFor[time.Time]() {
			c.types[t].Immutable = true // its pointer is to a location, which never changes
		}
	}
	return c.types[t]
}

func (c *compiler) node(t desc.Type) *Node {
	if n := c.nodes[t]; n != nil {
		return n
	}
	n := &Node{Type: c.typeOf(c.memory.GoType(t)), ID: len(c.Nodes), Desc: t, Default: desc.DefaultOf(t), Length: desc.LengthOf(t)}
	c.nodes[t] = n
	c.Nodes = append(c.Nodes, n)
	switch t := t.(type) {
	case *desc.Struct:
		n.Fields = c.record(n.Size, t.Fields, t.Absent)
	case *desc.Map:
		n.Key, n.Elem, n.ElemBits = c.place(t.Key), c.place(t.Elem), c.sizes.ElemBits(t)
	case *desc.Slice:
		n.Elem, n.ElemBits = c.place(t.Elem), c.sizes.ElemBits(t)
		if t.Length.Extent == desc.Rest {
			n.RestElemBytes = c.sizes.FixedElemBytes(t)
		}
	case *desc.Array:
		n.Elem = c.place(t.Elem)
	case *desc.Pointer:
		n.Elem = c.place(t.Elem)
	case *desc.Union:
		c.union(n, t)
	case *desc.Rotation:
		for i := range n.rotation {
			n.rotation[i].offset, n.rotation[i].size = c.memory.Part(t, i)
		}
	case *desc.Number, *desc.Choice, *desc.String, *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque:
	}
	return n
}

func (c *compiler) place(f *desc.Field) *Record {
	r := c.record(0, []*desc.Field{f}, nil)
	r.Size = r.Only().Node.Size
	return r
}

func (c *compiler) record(size uintptr, fields, absent []*desc.Field) *Record {
	r := &Record{ID: len(c.Records), Size: size}
	c.Records = append(c.Records, r)
	for _, d := range fields {
		f := c.field(d, c.memory.Converted(d))
		f.Bit = r.HeaderBits
		if d.InHeader() {
			r.HeaderBits++
		}
		if d.If != nil {
			f.subject = r.Fields[d.If.Field.Position]
		}
		if d.Count != nil {
			f.findFactors(r)
		}
		r.Fields = append(r.Fields, f)
	}
	for _, d := range absent {
		r.Absent = append(r.Absent, c.field(d, c.memory.Converted(d)))
	}
	return r
}

// findFactors links f to the earlier fields of r that its count names.
func (f *Field) findFactors(r *Record) {
	for _, factor := range f.Count.Factors {
		f.factors = append(f.factors, r.Fields[factor.Position])
	}
	if only := f.factors[0]; len(f.factors) == 1 && f.Count.IsProduct() && only.If == nil {
		if n, ok := only.Type.(*desc.Number); ok && !n.Alters() && n.Go.Family == quant.Unsigned {
			f.plainCount = only
		}
	}
}

func (c *compiler) field(d *desc.Field, converted []reflect.Type) *Field {
	f := &Field{Field: d, ID: len(c.Fields), Offset: c.memory.Offset(d)}
	c.Fields = append(c.Fields, f)
	if len(converted) > 0 {
		c.convert(f, converted)
	} else {
		f.Node = c.node(d.Type)
	}
	return f
}

// settle works out what depends on the values that lie inside n's own memory.
// No type holds itself in that way, so the recursion ends.
func (c *compiler) settle(n *Node, settled map[*Node]bool) {
	if settled[n] {
		return
	}
	settled[n] = true
	switch t := n.Desc.(type) {
	case *desc.Struct:
		n.Overwritten = n.Fields.Absent == nil
		stored := map[string]bool{}
		for _, f := range slices.Concat(n.Fields.Fields, n.Fields.Absent) {
			stored[f.Name] = !f.Blank()
			if !f.Blank() {
				c.settle(f.Node, settled)
				n.Overwritten = n.Overwritten && f.Node.Overwritten
				n.HasSkipped = n.HasSkipped || f.Node.HasSkipped
			}
		}
		// The other kinds of Struct are arrays, the wrappers of their elements, and placeholders.
		hasGoFields := !t.Vector && !n.isPlaceholder(t)
		for i := 0; hasGoFields && i < n.Go.NumField(); i++ {
			if sf := n.Go.Field(i); !stored[sf.Name] && sf.Type.Size() > 0 {
				n.Overwritten = false
				n.HasSkipped = true
				n.Skipped = c.partsWithout(IsLock, n.Skipped, sf.Type, sf.Offset)
			}
		}
	case *desc.Array:
		elem := n.Elem.Only().Node
		c.settle(elem, settled)
		n.Overwritten = elem.Overwritten
		n.HasSkipped = elem.HasSkipped
	case *desc.Marshaled:
		n.HasSkipped = mem.Holds(n.Go, IsLock)
		if n.HasSkipped {
			n.state = c.partsWithout(IsLock, nil, n.Go, 0)
			n.content = c.partsWithout(isOfSync, nil, n.Go, 0)
		}
		n.Appends = c.memory.Appends(t)
		n.Overwritten = !n.HasSkipped
	case *desc.String:
		n.Overwritten = !t.IsBytes
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding:
		n.Overwritten = true
	case *desc.Translated:
		// To reset a converted value is not to zero it, so it takes none of the shortcuts.
		n.Overwritten = n.conversion == nil
	case *desc.Slice, *desc.Map, *desc.Pointer, *desc.Union:
	}
}

// isPlaceholder reports whether t is the empty struct that describes a type with no encoding, such
// as a union that is not registered yet. A plan has one only where its version sends nothing.
func (n *Node) isPlaceholder(t *desc.Struct) bool { return !t.Vector && n.Go.Kind() != reflect.Struct }

// IsLock reports whether t is a type of package sync that other goroutines may
// be waiting on, and that must therefore never be copied or cleared.
//
// A sync.Once and a sync.Map are not locks. They are state, which belongs with
// the fields beside them: a Once that outlived the value it computed would
// never compute it again.
func IsLock(t reflect.Type) bool {
	return isOfSync(t) && t.Name() != "Once"
}

// isOfSync reports whether t is a lock or a sync.Once. Neither is part of a value's content.
func isOfSync(t reflect.Type) bool {
	return t.PkgPath() == "sync" && t.Name() != "Map" && t.Kind() == reflect.Struct
}

// partsWithout appends the parts of a t at offset, leaving out every type that excluded accepts.
func (c *compiler) partsWithout(excluded func(reflect.Type) bool, parts []Part, t reflect.Type, offset uintptr) []Part {
	switch {
	case excluded(t) || t.Size() == 0:
	case !mem.Holds(t, excluded):
		parts = append(parts, Part{c.typeOf(t), offset})
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			parts = c.partsWithout(excluded, parts, t.Elem(), offset+i*t.Elem().Size())
		}
	default:
		for i := range t.NumField() {
			parts = c.partsWithout(excluded, parts, t.Field(i).Type, offset+t.Field(i).Offset)
		}
	}
	return parts
}

// Records returns the records directly inside n.
func (n *Node) Records() (records []*Record) {
	for _, r := range []*Record{n.Fields, n.Key, n.Elem} {
		if r != nil {
			records = append(records, r)
		}
	}
	for i := range n.Cases {
		records = append(records, n.Cases[i].Place)
	}
	if n.conversion != nil {
		records = append(records, n.conversion.standIn)
	}
	return records
}

// Reaching reports, by the ID of each field, whether match accepts that field
// or one that is sent inside it, at any depth.
func (p *Plan) Reaching(match func(*Field) bool) FieldSet {
	holders := make([][]*Field, len(p.Nodes)) // the fields that hold each node
	owners := make([]*Node, len(p.Fields))    // the node that sends each field
	for _, f := range p.Fields {
		holders[f.Node.ID] = append(holders[f.Node.ID], f)
	}
	for _, n := range p.Nodes {
		for _, r := range n.Records() {
			for _, f := range r.Fields {
				owners[f.ID] = n
			}
		}
	}
	set := make(FieldSet, len(p.Fields))
	var add func(*Field)
	add = func(f *Field) {
		if set[f.ID] {
			return
		}
		set[f.ID] = true
		if owner := owners[f.ID]; owner != nil {
			for _, holder := range holders[owner.ID] {
				add(holder)
			}
		}
	}
	for _, f := range p.Fields {
		if match(f) {
			add(f)
		}
	}
	return set
}

// A FieldSet says which fields of a plan are in it, by ID.
type FieldSet []bool

// HasAny reports whether one of fields is in s.
func (s FieldSet) HasAny(fields []*Field) bool {
	for _, f := range fields {
		if s[f.ID] {
			return true
		}
	}
	return false
}
