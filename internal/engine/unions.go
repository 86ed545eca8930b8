package engine

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A member is what a union holds, at an address.
type member struct {
	*schema.Case // nil if the union is nil
	place        *record
	p            unsafe.Pointer
}

// open returns what the union at p holds, or why that cannot be sent.
func (n *node) open(p unsafe.Pointer) (member, *fault.Fault) {
	v := n.at(p).Elem()
	if !v.IsValid() {
		return member{}, nil
	}
	i, ok := n.caseOf[v.Type()]
	if !ok {
		return member{}, fault.New(fault.ErrRange, 0, "%s is not a case of %s in this version; add it with pk.RegisterUnion", v.Type(), n.Type)
	}
	m := member{Case: &n.Cases[i], place: n.cases[i]}
	switch {
	case !m.Indirect:
		m.p = m.node().borrowCopy(v)
	case v.IsNil():
		return member{}, fault.New(fault.ErrRange, 0, "the %s holds a nil %s; leave the interface itself nil", n.Type, v.Type())
	default:
		m.p = v.UnsafePointer()
	}
	return m, nil
}

// prepare returns a member to decode the i-th case into. It is the target that
// the union at p has already, if that fits.
func (n *node) prepare(i int, p unsafe.Pointer) member {
	m := member{Case: &n.Cases[i], place: n.cases[i]}
	switch old := n.at(p).Elem(); {
	case !m.Indirect:
		m.p = m.node().borrow()
	case old.IsValid() && old.Type() == m.Type && !old.IsNil():
		m.p = old.UnsafePointer()
	default:
		m.p = m.node().allocate()
	}
	return m
}

func (m member) node() *node { return m.place.only().node }

// storeIn makes the union at p hold m.
func (m member) storeIn(n *node, p unsafe.Pointer) {
	v := m.node().at(m.p)
	if m.Indirect {
		v = reflect.NewAt(m.node().Type, m.p).Convert(m.Type)
	}
	n.at(p).Set(v)
}

// close ends the use of a member from open or prepare.
func (m member) close() {
	if m.Case != nil && !m.Indirect {
		m.node().giveBack(m.p)
	}
}

func (e *Encoder) union(n *node, p unsafe.Pointer) bool {
	m, f := n.open(p)
	if f != nil {
		e.fault, f.Offset = f, e.offset()
		return false
	}
	if m.Case == nil {
		e.w.Uvarint(0)
		return true
	}
	e.w.Uvarint(m.Code)
	ok := e.nested(m.place, m.p)
	m.close()
	return ok
}

func (d *Decoder) union(n *node, p unsafe.Pointer) bool {
	at := d.r.Pos
	code, ok := d.code(wire.Count)
	if !ok {
		return false
	}
	i, known := slices.BinarySearchFunc(n.Cases, code, func(c schema.Case, code uint64) int { return cmp.Compare(c.Code, code) })
	if !known && code != 0 {
		return d.fail(fault.ErrInvalid, at, "%s has no case with code %d in this version", n.Type, code)
	}
	d.trace.count(Case, d.r.Mark(), code)
	if code == 0 {
		n.wipe(p)
		return true
	}
	if !d.charge(1, n.cases[i].size) {
		return false
	}
	m := n.prepare(i, p)
	if ok = d.nested(m.place, m.p); ok {
		m.storeIn(n, p)
	}
	m.close()
	return ok
}
