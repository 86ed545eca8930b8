package delta

import (
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// Carry does what a delta in place does with skipped fields, for a result that
// was made apart from the value that it is about to replace.
func (p *Coder) Carry(b *engine.Runner, result, replaced unsafe.Pointer) {
	x, _ := patchers.Get().(*patcher)
	x.Coder = p
	x.keys.start(p, b)
	x.carry(b.Root.Only(), result, replaced, false)
	x.keys.release()
	patchers.Put(x)
}

// carry gives a finished result the skipped fields of the value that it is about
// to replace, wherever it has a counterpart there. It comes after the delta has
// been read, so it does the same for a patch as for a whole value. Locks start
// anew, since a copy of one that is held would never be released.
//
// moved is false while dst stands for the target's own memory, whose skipped fields stay where
// they are. It is true behind a pointer or in a container, where the memory is new.
func (x *patcher) carry(f *plan.Field, dst, base unsafe.Pointer, moved bool) {
	if !x.skipping[f.ID] {
		return
	}
	n := f.Node
	switch t := n.Desc.(type) {
	case *desc.Struct:
		if moved {
			plan.AssignParts(n.Skipped, dst, base)
		}
		for _, inner := range n.Fields.Fields {
			x.carry(inner, unsafe.Add(dst, inner.Offset), unsafe.Add(base, inner.Offset), moved)
		}
	case *desc.Array:
		for i := range t.Len {
			x.carry(n.Elem.Only(), mem.Index(dst, i, n.Elem.Size), mem.Index(base, i, n.Elem.Size), moved)
		}
	case *desc.Slice:
		x.carryElements(n, mem.ElementsAt(dst), mem.ElementsAt(base))
	case *desc.Map:
		x.carryEntries(n, dst, base)
	case *desc.Pointer:
		if mem.Target(dst) != nil && mem.Target(base) != nil {
			x.carry(n.Elem.Only(), mem.Target(dst), mem.Target(base), true)
		}
	case *desc.Union:
		now, value := n.Open(dst) // which nothing shares yet, so it may be changed
		if old, held := n.Open(base); now != nil && now == old && held != nil {
			x.carry(now.Place.Only(), value, held, true)
		}
	case desc.Leaf:
	}
}

func (x *patcher) carryElements(n *plan.Node, now, old mem.Elements) {
	top := len(x.keys.matches)
	matches, _ := x.keys.match(n, old, now)
	for i := range now.Len {
		if j := sourceOf(i, matches, old); j >= 0 {
			x.carry(n.Elem.Only(), mem.Index(now.Data, i, n.Elem.Size), mem.Index(old.Data, j, n.Elem.Size), true)
		}
	}
	x.keys.matches = x.keys.matches[:top]
}

func (x *patcher) carryEntries(n *plan.Node, dst, base unsafe.Pointer) {
	now, old, elem := n.At(dst), n.At(base), n.Elem.Only().Node
	entries, previous := n.EntriesOf(now), elem.Borrow()
	defer entries.Release()
	defer elem.GiveBack(previous)
	for i := range entries.Len() {
		key, value := entries.At(i)
		if was := old.MapIndex(n.Key.Only().Node.At(key)); was.IsValid() {
			elem.At(previous).Set(was)
			x.carry(n.Elem.Only(), value, previous, true)
			now.SetMapIndex(n.Key.Only().Node.At(key), elem.At(value))
		}
	}
}
