package delta

import (
	"cmp"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// A keyTable is scratch space for the keys of slices. It is a stack, since
// keyed slices nest.
type keyTable struct {
	coder   *Coder
	runner  *engine.Runner
	ids     []keyID
	matches []int
	encoded []byte

	longest int // the most elements or entries that one container has had since start
}

// A keyID stands for the key of one element.
type keyID struct {
	// The key's code, or else a hash of its encoding. The seed is secret, so
	// two keys pass for equal with a chance of 2^-64, whoever chose them.
	id    uint64
	index int
}

var keySeed = maphash.MakeSeed()

func (t *keyTable) start(p *Coder, b *engine.Runner) {
	t.coder = p
	t.runner = b
	t.longest = 0
}

// release empties the table for its next use.
func (t *keyTable) release() {
	t.ids = mem.Recycle(t.ids, 2*t.longest)
	t.matches = mem.Recycle(t.matches, 2*t.longest)
	t.encoded = mem.Recycle(t.encoded, len(t.encoded))
}

// maxHops bounds the pointers and unions on the way to a key, which may form a cycle.
const maxHops = 8

// find returns the key of the element n at p, where that lies, and a number for
// the union cases on the way. The key is nil if the element has none.
func (t *keyTable) find(n *plan.Node, p unsafe.Pointer) (key *keyPlace, at unsafe.Pointer, cases uint64) {
	for range maxHops {
		if key := t.coder.nodes[n.ID].key; key != nil {
			return key, unsafe.Add(p, key.offset), cases
		}
		if standIn := n.StandIn(); standIn != nil {
			p, _ = n.ToStandIn(p) // a failure is reported when the element is encoded
			n = standIn.Node
		} else if desc.Is[*desc.Pointer](n.Desc) {
			n = n.Elem.Only().Node
			p = mem.Target(p)
		} else if n.Cases == nil {
			break
		} else if c, value := n.Open(p); c != nil {
			const scatter = 0x9e3779b97f4a7c15 // so that the keys of two cases seldom meet
			n = c.Place.Only().Node
			p = value
			cases = (cases + c.Code + 1) * scatter
		} else {
			break
		}
		if p == nil {
			break
		}
	}
	return nil, nil, 0
}

// isInteger reports whether the memory of a key is as good as its code.
func (key *keyPlace) isInteger() bool {
	num, ok := key.field.Node.Desc.(*desc.Number)
	return ok && num.Mode == quant.Integer && !num.Clamp
}

// identify returns the id of the key at p.
func (t *keyTable) identify(key *keyPlace, p unsafe.Pointer) (uint64, *fault.Fault) {
	n := key.field.Node
	if key.isInteger() {
		return mem.Load(p, n.Size), nil
	}
	if desc.Is[desc.Coded](n.Desc) {
		if code, ok := n.Code(p); ok {
			return code, nil
		}
		return ^uint64(0), nil // only a zero under omitzero has no code and is still sent
	}
	e := t.runner.NewEncoder(t.encoded[:0], nil)
	defer e.Release()
	e.AsOwnStruct(key.field, p)
	t.encoded = e.Wire().Buf
	return maphash.Bytes(keySeed, t.encoded), e.Fault()
}

// push adds the ids of the elements that have keys, sorted, and returns them.
func (t *keyTable) push(n *plan.Node, list mem.Elements) ([]keyID, *fault.Fault) {
	t.longest = max(t.longest, list.Len)
	start, elem, sorted := len(t.ids), n.Elem.Only().Node, true
	if key := t.coder.nodes[elem.ID].key; key != nil && key.isInteger() { // as most are, which needs no call
		for i, size := 0, key.field.Node.Size; i < list.Len; i++ {
			t.ids = append(t.ids, keyID{mem.Load(unsafe.Add(mem.Index(list.Data, i, elem.Size), key.offset), size), i})
		}
	} else if f := t.pushEach(elem, list); f != nil {
		return nil, f
	}
	ids := t.ids[start:]
	for i := 1; i < len(ids) && sorted; i++ {
		sorted = ids[i-1].id < ids[i].id
	}
	if !sorted {
		slices.SortFunc(ids, func(a, b keyID) int { return cmp.Or(cmp.Compare(a.id, b.id), a.index-b.index) })
	}
	return ids, nil
}

func (t *keyTable) pushEach(elem *plan.Node, list mem.Elements) *fault.Fault {
	for i := range list.Len {
		key, at, cases := t.find(elem, mem.Index(list.Data, i, elem.Size))
		if key == nil {
			continue
		}
		id, f := t.identify(key, at)
		if f != nil {
			return f.In(key.path).In(fault.Index(i))
		}
		t.ids = append(t.ids, keyID{id + cases, i})
	}
	return nil
}

// repeated returns the first element that has the key of an earlier one.
func repeated(ids []keyID) (first, second int, found bool) {
	for i := 1; i < len(ids); i++ {
		if ids[i].id == ids[i-1].id && (!found || ids[i].index < second) {
			first = ids[i-1].index
			second = ids[i].index
			found = true
		}
	}
	return first, second, found
}

// Unique implements engine.KeyChecker.
func (t *keyTable) Unique(n *plan.Node, list mem.Elements, kind error, offset int) *fault.Fault {
	if !t.coder.nodes[n.ID].unique {
		return nil
	}
	start := len(t.ids)
	ids, f := t.push(n, list)
	if first, second, found := repeated(ids); found {
		key, _, _ := t.find(n.Elem.Only().Node, mem.Index(list.Data, second, n.Elem.Size))
		f = fault.New(kind, offset, "element %d has this key too", first).In(key.path).In(fault.Index(second))
	}
	t.ids = t.ids[:start]
	return f
}

// match pushes, for each element of now, the index of the element of old that
// it comes from, or -1. It returns nil if elements are matched by index: when
// they have no keys, or repeat one. It fails if they may not repeat one.
func (t *keyTable) match(n *plan.Node, old, now mem.Elements) (matches []int, ok bool) {
	facts := &t.coder.nodes[n.ID]
	if !facts.keyed {
		return nil, true
	}
	start := len(t.ids)
	oldIDs, f := t.push(n, old)
	ids, g := t.push(n, now)
	t.ids = t.ids[:start] // both stay valid until the next push
	if _, _, found := repeated(ids); found || f != nil || g != nil {
		return nil, !facts.unique
	}
	first := len(t.matches)
	for range now.Len {
		t.matches = append(t.matches, -1)
	}
	matches = t.matches[first:]
	for rest := oldIDs; len(ids) > 0 && len(rest) > 0; {
		switch {
		case rest[0].id < ids[0].id:
			rest = rest[1:]
		case rest[0].id == ids[0].id:
			matches[ids[0].index] = rest[0].index
			fallthrough
		default:
			ids = ids[1:]
		}
	}
	if len(oldIDs) < old.Len {
		t.matchKeyless(n, old, now, matches)
	}
	return matches, true
}

// sourceOf returns the element of old that element i comes from, or -1.
func sourceOf(i int, matches []int, old mem.Elements) int {
	switch {
	case matches != nil:
		return matches[i]
	case i < old.Len:
		return i
	default:
		return -1
	}
}
