package engine

import (
	"cmp"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
)

// A keyTable is scratch space for the keys of slices. It is a stack, since
// keyed slices nest.
type keyTable struct {
	ids     []keyID
	matches []int
	encoded []byte
}

// A keyID stands for the key of one element.
type keyID struct {
	// The key's code, or else a hash of its encoding. The seed is secret, so
	// two keys pass for equal with a chance of 2^-64, whoever chose them.
	id    uint64
	index int
}

var keySeed = maphash.MakeSeed()

// push adds the ids of the elements that are not nil, sorted, and returns them.
func (t *keyTable) push(n *node, data unsafe.Pointer, count int, env *Env) ([]keyID, *fault.Fault) {
	start, key, sorted := len(t.ids), n.identity, true
	indirect := n.Elem.Node.Kind == schema.Pointer
	for i := range count {
		p := index(data, i, n.elem.size)
		if indirect {
			if p = target(p); p == nil {
				continue
			}
		}
		p = unsafe.Add(p, key.offset)
		var id uint64
		if num := key.node.Number; num != nil && num.Mode == quant.Integer && !num.Clamp {
			id = load(p, key.node.size) // as good as its code, and quicker
		} else if key.node.Kind.Coded() {
			var ok bool
			if id, ok = key.node.code(p); !ok {
				id = ^uint64(0) // only a zero under omitzero has no code and is still sent
			}
		} else {
			e := Encoder{env: env}
			var ok bool
			if t.encoded, ok = e.aside(t.encoded[:0], key.field, p); !ok {
				return nil, e.fault.In(key.path).In(indexStep(i))
			}
			id = maphash.Bytes(keySeed, t.encoded)
		}
		sorted = sorted && (len(t.ids) == start || t.ids[len(t.ids)-1].id < id)
		t.ids = append(t.ids, keyID{id, i})
	}
	ids := t.ids[start:]
	if !sorted {
		slices.SortFunc(ids, func(a, b keyID) int { return cmp.Or(cmp.Compare(a.id, b.id), a.index-b.index) })
	}
	return ids, nil
}

// repeated returns the first element that has the key of an earlier one.
func repeated(ids []keyID) (first, second int, found bool) {
	for i := 1; i < len(ids); i++ {
		if ids[i].id == ids[i-1].id && (!found || ids[i].index < second) {
			first, second, found = ids[i-1].index, ids[i].index, true
		}
	}
	return first, second, found
}

// unique returns a fault of the given kind if two elements have the same key.
func (t *keyTable) unique(n *node, data unsafe.Pointer, count int, env *Env, kind error, offset int) *fault.Fault {
	start := len(t.ids)
	ids, f := t.push(n, data, count, env)
	if first, second, found := repeated(ids); found {
		f = fault.New(kind, offset, "element %d has this key too", first).In(n.identity.path).In(indexStep(second))
	}
	t.ids = t.ids[:start]
	return f
}

func (d *Decoder) unique(n *node, data unsafe.Pointer, count int) bool {
	if n.identity != nil {
		d.fault = d.keys.unique(n, data, count, d.env, fault.ErrInvalid, d.r.Pos)
	}
	return d.fault == nil
}

// match pushes, for each element of a slice, the index of the element of the
// base that has its key, or -1. It fails on a repeated key.
func (t *keyTable) match(n *node, base unsafe.Pointer, baseCount int, data unsafe.Pointer, count int, env *Env) ([]int, bool) {
	start := len(t.ids)
	old, f := t.push(n, base, baseCount, env)
	ids, g := t.push(n, data, count, env)
	t.ids = t.ids[:start] // old and ids stay valid until the next push
	if _, _, found := repeated(ids); found || f != nil || g != nil {
		return nil, false
	}
	first := len(t.matches)
	for i := range count {
		// A nil element has no key, and matches a nil in its own place.
		if len(ids) < count && i < baseCount && target(index(data, i, n.elem.size)) == nil && target(index(base, i, n.elem.size)) == nil {
			t.matches = append(t.matches, i)
		} else {
			t.matches = append(t.matches, -1)
		}
	}
	matches := t.matches[first:]
	for _, id := range ids {
		for len(old) > 0 && old[0].id < id.id {
			old = old[1:]
		}
		if len(old) > 0 && old[0].id == id.id {
			matches[id.index] = old[0].index
		}
	}
	return matches, true
}
