package engine

import (
	"reflect"
	"slices"
	"sync"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A Plan is a compiled schema. It never changes, so any goroutine may run it.
type Plan struct {
	root       *record
	flat       *flat    // not nil if the whole type has that shape
	flatText   flatText // likewise
	absent     *absence // of the root, for those two to reset
	callsOut   bool     // to a translator
	hasStrings bool
	leastBits  uint64

	Schema      *schema.Schema
	Fingerprint func() uint64
	general     func() *Plan
	word        func() *wordLayout
}

// A node is a schema node with what running it needs.
type node struct {
	schema.Node
	size uintptr

	fields    *record // of a Struct
	elem, key *record // of one field each
	cases     []*record
	caseOf    map[reflect.Type]int
	hooks     *hooks
	identity  *leaf // the key field of a Slice's elements
	likeness  *likeness
	elemBits  uint64 // the least that an element or entry takes

	isBytes     bool // a String that is a []byte
	pointerFree bool
	immutable   bool // a copy by assignment shares nothing that can change
	solid       bool // all of it is sent, and it holds no memory to reuse
	verbatim    bool // its memory is its encoding

	spare sync.Pool // of zero values
}

// A field is a schema field in its record.
type field struct {
	schema.Field
	node *node
	bit  uint       // in the header, unless Presence is Always
	run  *numberRun // that starts here, if any
}

// A record is a header and a body: a struct, or a place for one value.
type record struct {
	program *program // nil where only the general path runs
	header  uint     // its width in bits
	size    uintptr
	fields  []field
	absent  []field
}

// A leaf is a field seen from a struct that holds it at some depth.
type leaf struct {
	*field
	offset uintptr
	path   string
}

// only returns the field of a record that is a place for one value.
func (r *record) only() *field { return &r.fields[0] }

// Compile returns the plan of s.
func Compile(s *schema.Schema) *Plan { return compile(s, littleEndian) }

// General returns a plan of the same schema that takes no fast path.
func (p *Plan) General() *Plan { return p.general() }

func compile(s *schema.Schema, fast bool) *Plan {
	p := &Plan{Schema: s, Fingerprint: sync.OnceValue(s.Fingerprint)}
	p.general = sync.OnceValue(func() *Plan { return compile(s, false) })
	p.word = sync.OnceValue(p.layOutWord)
	if s.Unusable != nil {
		return p
	}
	c := compiler{nodes: map[*schema.Node]*node{}}
	p.root, p.leastBits = c.place(s.Root), s.Root.MinBits()
	for _, n := range s.Root.Node.Reachable() {
		c.nodes[n].link(fast)
		p.callsOut = p.callsOut || n.Kind == schema.Translated
		p.hasStrings = p.hasStrings || n.Kind == schema.String
	}
	if fast {
		for _, r := range c.records {
			r.program = newProgram(r)
			r.findRuns()
		}
		p.flat, p.flatText = newFlat(p.root), newFlatText(p.root)
		if pr := p.root.program; pr != nil {
			p.absent = pr.absent
		}
	}
	return p
}

type compiler struct {
	nodes   map[*schema.Node]*node
	records []*record
}

func (c *compiler) node(s *schema.Node) *node {
	if n := c.nodes[s]; n != nil {
		return n
	}
	n := &node{
		Node: *s, size: s.Type.Size(), solid: isSolid(s),
		isBytes:     s.Kind == schema.String && s.Type.Kind() == reflect.Slice,
		pointerFree: !holds(s.Type, isPointerKind),
		immutable:   s.Kind == schema.Time || !holds(s.Type, isMutableKind),
	}
	c.nodes[s] = n
	switch s.Kind {
	case schema.Struct:
		n.fields = c.record(n.size, s.Fields, s.Absent)
	case schema.Map:
		n.key, n.elem = c.place(s.Key), c.place(s.Elem)
	case schema.Array, schema.Slice, schema.Pointer:
		n.elem = c.place(s.Elem)
	case schema.Union:
		n.caseOf = map[reflect.Type]int{}
		for i, member := range s.Cases {
			n.cases, n.caseOf[member.Type] = append(n.cases, c.place(member.Field)), i
		}
	case schema.Translated:
		n.hooks, _ = s.Translator.Hooks.(*hooks)
	}
	return n
}

func (c *compiler) place(f *schema.Field) *record {
	return c.record(f.Node.Type.Size(), []*schema.Field{f}, nil)
}

func (c *compiler) record(size uintptr, fields, absent []*schema.Field) *record {
	r := &record{size: size}
	for _, f := range fields {
		r.fields = append(r.fields, field{Field: *f, node: c.node(f.Node), bit: r.header})
		if f.Presence != schema.Always {
			r.header++
		}
	}
	for _, f := range absent {
		r.absent = append(r.absent, field{Field: *f, node: c.node(f.Node)})
	}
	c.records = append(c.records, r)
	return r
}

// link fills in what can only be known once every node exists.
func (n *node) link(fast bool) {
	n.verbatim = fast && isVerbatim(&n.Node)
	if n.Kind == schema.Slice || n.Kind == schema.Map {
		n.elemBits = n.ElemBits()
	}
	if fast {
		n.likeness = newLikeness(&n.Node)
	}
	if n.Kind == schema.Slice {
		elem := n.elem.only().node
		if elem.Kind == schema.Pointer {
			elem = elem.elem.only().node
		}
		n.identity = elem.findKey()
	}
}

// findKey returns the key field of a struct, which may be a promoted one.
func (n *node) findKey() *leaf {
	if n.Kind != schema.Struct {
		return nil
	}
	var promoted *leaf
	for i := range n.fields.fields {
		f := &n.fields.fields[i]
		if f.Key {
			return &leaf{f, f.Offset, f.Step}
		}
		if f.Embedded && promoted == nil {
			if key := f.node.findKey(); key != nil {
				promoted = &leaf{key.field, f.Offset + key.offset, f.Step + key.path}
			}
		}
	}
	return promoted
}

func isSolid(n *schema.Node) bool {
	switch n.Kind {
	case schema.Struct, schema.Array:
		return !n.Skipped && n.Absent == nil &&
			!slices.ContainsFunc(n.Children(), func(f *schema.Field) bool { return !isSolid(f.Node) })
	case schema.Slice, schema.Map, schema.Pointer, schema.Union:
		return false
	default:
		return n.Kind != schema.String || n.Type.Kind() == reflect.String
	}
}

// isLittleEndian reports whether n is a number that is written as it lies in
// memory, on a little-endian machine.
func isLittleEndian(n *schema.Node) bool {
	return n.Kind == schema.Number && n.Format.Layout == wire.Bytes && !n.Format.BigEndian && n.Number.Verbatim()
}

func isVerbatim(n *schema.Node) bool {
	if n.Kind != schema.Struct && n.Kind != schema.Array {
		return isLittleEndian(n)
	}
	var size uintptr
	for _, f := range n.Children() {
		if f.Presence != schema.Always || f.Align || !isVerbatim(f.Node) {
			return false
		}
		size += f.Node.Type.Size()
	}
	return n.Absent == nil && (n.Kind == schema.Array || size == n.Type.Size())
}
