package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// A Member is what a union holds, at an address.
type Member struct {
	*plan.Case // nil if the union is nil
	Value      unsafe.Pointer
	copied     bool
}

// Open returns what the union at p holds, or why that cannot be sent. The
// caller closes the Member.
func (e *Encoder) Open(n *plan.Node, p unsafe.Pointer) (Member, *fault.Fault) { return e.open(n, p) }

// Open is Encoder.Open, for the base of a delta.
func (d *Decoder) Open(n *plan.Node, p unsafe.Pointer) (Member, *fault.Fault) { return d.open(n, p) }

func (w *walk) open(n *plan.Node, p unsafe.Pointer) (Member, *fault.Fault) {
	t, _ := n.Desc.(*desc.Union)
	c, value := n.Open(p)
	switch isNil := mem.Target(p) == nil; {
	case isNil && t.Nilable:
		return Member{}, nil
	case isNil:
		return Member{}, fault.New(fault.ErrRange, 0, "a union with a TYPE has no code for nil; give it a value, or an if")
	case c == nil:
		return Member{}, fault.New(fault.ErrRange, 0, "%s is not a case of %s in this version; "+
			"add it with pk.RegisterUnion or, if it is there with a Since or Until, do not send it in this version", n.HeldType(p), n.Go)
	case value == nil:
		return Member{}, fault.New(fault.ErrRange, 0, "the %s holds a nil %s; leave the interface itself nil", n.Go, n.HeldType(p))
	case c.Indirect || !w.running.CallsUser:
		return Member{Case: c, Value: value}, nil
	}
	// A marshal method could change what an interface holds, which others may share.
	held := c.Place.Only().Node
	own := held.Borrow()
	held.Assign(own, value)
	return Member{c, own, true}, nil
}

// Close ends the use of m.
func (m Member) Close() {
	if m.copied {
		m.Place.Only().Node.GiveBack(m.Value)
	}
}

func (e *Encoder) union(t *desc.Union, n *plan.Node, p unsafe.Pointer) bool {
	m, f := e.Open(n, p)
	if f != nil {
		e.fault, f.Offset = f, e.offset()
		return false
	}
	if m.Case == nil {
		e.w.Code(t.Format, 0)
		return true
	}
	e.w.Code(t.Format, m.Code)
	ok := e.nested(m.Place, m.Value)
	m.Close()
	return ok
}

func (d *Decoder) union(t *desc.Union, n *plan.Node, p unsafe.Pointer) bool {
	at := d.r.Pos
	code, ok := d.code(t.Format)
	if !ok {
		return false
	}
	c := n.CaseWith(code)
	if c == nil && (code != 0 || !t.Nilable) {
		return d.Fail(fault.ErrInvalid, at, "%s has no case with code %d in this version", n.Go, code)
	}
	d.trace.count(Case, d.r.Mark(), code)
	if c == nil {
		n.Wipe(p)
		return true
	}
	if !d.Charge(1, c.Place.Size) {
		return false
	}
	value := c.Prepare(p, nil)
	ok = d.nested(c.Place, value)
	if ok {
		c.Store(p, value)
	}
	return ok
}
