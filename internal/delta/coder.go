// Package delta writes what turns one value, its base, into another, applies
// that, and makes copies. docs/formats/deltas.md specifies the format.
//
// The sender's base is as the game left it, and the receiver's is as it was
// decoded. So the receiver derives from its base only what both agree on:
// lengths, cases, map keys, conditions, and the codes of numbers. Whether the
// base is zero is not agreed on, since rounding can make a value zero.
//
// Invariants: a base is only read. A result is built in new memory, and reaches
// its target only on success. No skipped field of a target is stored to.
package delta

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/plan"
)

// A Coder writes and applies the deltas of one plan. It never changes.
type Coder struct {
	nodes     []nodeFacts  // by ID
	runs      []*numberRun // by the ID of the field that starts each
	skipping  plan.FieldSet
	leastBits uint64
	noCodes   bool // The paths of codes.go are off.
}

type nodeFacts struct {
	likeness *likeness
	holder   *plan.Field // any field that holds the node

	// A self-contained value is copied by assignment, and then patched where it lies.
	selfContained bool

	key    *keyPlace // of a struct
	keyed  bool      // a slice whose elements are matched by key
	unique bool      // and may not repeat one

	// hasUsersKeys is for a map whose keys hold pointers, and are made by a user's code.
	hasUsersKeys bool
}

// A keyPlace is where the key of a struct lies.
type keyPlace struct {
	field  *plan.Field
	offset uintptr
	path   string
}

// Options turn special paths off, so that tests and benchmarks can compare them
// with the plain walk. They change no byte and no error.
type Options struct {
	NoLikeness   bool // see likeness.go
	NoNumberRuns bool // see numbers.go
	NoCopyFirst  bool // see nodeFacts.selfContained
	NoCodes      bool // see codes.go
}

// Compile returns the Coder of p.
func Compile(p *plan.Plan, options Options) *Coder {
	d := &Coder{
		nodes: make([]nodeFacts, len(p.Nodes)), runs: make([]*numberRun, len(p.Fields)),
		skipping:  p.Reaching(func(f *plan.Field) bool { return f.Node.Skipped != nil }),
		leastBits: new(desc.Sizer).MinBits(p.Message.Root),
		noCodes:   options.NoCodes,
	}
	dependent := p.Reaching(func(f *plan.Field) bool { return f.If != nil || f.Count != nil })
	callsUser := p.Reaching(func(f *plan.Field) bool { return desc.Is[desc.Opaque](f.Type) })
	for _, f := range p.Fields {
		d.nodes[f.Node.ID].holder = f
	}
	for _, n := range p.Nodes {
		facts := &d.nodes[n.ID]
		facts.key = findKey(n)
		if s, ok := n.Desc.(*desc.Slice); ok {
			facts.keyed, facts.unique = leadsToKey(s.Elem.Type, map[desc.Type]bool{}), s.ElementKey() != nil
		}
		facts.hasUsersKeys = n.Key != nil && !n.Key.Only().Node.Immutable && callsUser.HasAny(n.Key.Fields)
		if !options.NoLikeness {
			facts.likeness = newLikeness(n)
		}
		facts.selfContained = !options.NoCopyFirst && n.Overwritten && n.Immutable
		for _, r := range n.Records() {
			facts.selfContained = facts.selfContained && !dependent.HasAny(r.Fields)
		}
		if n.Fields != nil && !options.NoNumberRuns {
			d.findRuns(n.Fields)
		}
	}
	return d
}

func findKey(n *plan.Node) *keyPlace {
	var key *keyPlace
	for _, step := range desc.KeyOf(n.Desc) {
		if key == nil {
			key = new(keyPlace)
		}
		f := n.Fields.Fields[step.Position]
		key.field = f
		key.offset += f.Offset
		key.path += f.Step
		n = f.Node
	}
	return key
}

// leadsToKey reports whether t is a struct with a key, or holds one through
// pointers and unions.
func leadsToKey(t desc.Type, seen map[desc.Type]bool) bool {
	if seen[t] || !desc.Is[*desc.Pointer](t) && !desc.Is[*desc.Union](t) {
		return desc.KeyOf(t) != nil
	}
	seen[t] = true
	for _, f := range desc.Children(t) {
		if leadsToKey(f.Type, seen) {
			return true
		}
	}
	return false
}

// targets returns what base and v point to.
func targets(b *engine.Runner, base, v any) (from, to unsafe.Pointer, err error) {
	if from, err = b.Target(base); err == nil {
		to, err = b.Target(v)
	}
	return from, to, err
}
