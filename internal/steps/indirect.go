package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// pointers is the op of a pointer's target. An item's node and size describe the target.
var pointers = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		target := mem.Target(unsafe.Add(p, it.offset))
		t := it.target
		at.depth--
		switch {
		case target == nil || at.depth < 0:
			return declinedOut()
		case w.lacks(t.room):
			return w.call(t, target, at)
		default:
			return t.put(w, t.first, target, at)
		}
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		pointer, t := unsafe.Add(p, it.offset), it.target
		if src.depth == 0 || uint64(it.size) > src.memory {
			return declinedIn()
		}
		src.memory -= uint64(it.size)
		if mem.Target(pointer) == nil {
			mem.SetTarget(pointer, it.node.Allocate(&src.arena))
		}
		src.depth--
		r = t.get(r, t.first, mem.Target(pointer), src)
		src.depth++
		return r
	},
}

// unions is the op of interfaces. Its room is enough for the code of a case.
var unions = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		union := unsafe.Add(p, it.offset)
		if mem.Target(union) == nil && it.nilable {
			return w.fixed(0, 1)
		}
		c, value := it.node.Open(union)
		if c == nil || value == nil || at.depth == 0 {
			return declinedOut()
		}
		if c.Code < it.short {
			w = w.fixed(c.Code, 1)
		} else {
			w = w.code(&it.format, c.Code)
		}
		return w.call(it.extra.cases[c.Index], value, scope{depth: at.depth - 1})
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		union := unsafe.Add(p, it.offset)
		first, short := r.shortLength(it)
		code := uint64(first)
		if short {
			r.pos++
		} else {
			r, code = r.code(&it.format, src.tail)
			if r.declined() {
				return r
			}
		}
		if code == 0 && it.nilable {
			*(*mem.Interface)(union) = mem.Interface{}
			return r
		}
		c := it.node.CaseWith(code)
		if c == nil || src.depth == 0 || !src.charge(1, c.Place.Size) {
			return declinedIn()
		}
		value := c.Prepare(union, &src.arena)
		t := it.extra.cases[c.Index]
		src.depth--
		r = t.get(r, t.first, value, src)
		if !r.declined() {
			src.depth++
			c.Store(union, value)
		}
		return r
	},
}

// mapEntries is the op of maps.
var mapEntries = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		m := it.node.At(unsafe.Add(p, it.offset))
		count := m.Len()
		w = w.length(it.node.Length, count, 0, at)
		if w.declined() || count > 0 && at.depth == 0 {
			return declinedOut()
		}
		if count > 0 {
			entries := it.node.EntriesOf(m)
			w = it.putEntries(w, entries, scope{depth: at.depth - 1})
			entries.Release()
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		r, count := r.length(it.node.Length, src)
		cost := it.node.MapCost(uint64(count))
		passesLimit := cost > src.memory || count > 0 && src.depth == 0
		if r.declined() || passesLimit || !src.promise(count, it.node.ElemBits) {
			return declinedIn()
		}
		src.memory -= cost
		src.depth--
		r = it.getEntries(r, unsafe.Add(p, it.offset), count, src)
		src.depth++
		return r
	},
}

func (it *item) putEntries(w out, entries *plan.Entries, at scope) out {
	if it.node.NeedsEncodings() {
		for i := range entries.Len() {
			key, _ := entries.At(i)
			var ok bool
			entries.Encodings, ok = it.program.Append(entries.Encodings, key, at.depth)
			if !ok {
				return declinedOut()
			}
			entries.EndEncoding()
		}
	}
	if entries.Sort() >= 0 {
		return declinedOut()
	}
	for i := range entries.Len() {
		key, value := entries.At(i)
		w = w.call(it.extra.key, key, at).call(it.target, value, at)
	}
	return w
}

func (it *item) getEntries(r in, p unsafe.Pointer, count int, src source) in {
	m := it.node.EmptyMap(p, count)
	if count == 0 {
		return r
	}
	entry := it.node.BorrowEntries(1)
	defer entry.Release()
	key, value := entry.First()
	keyValue, valueValue := entry.FirstValues()
	elem := it.node.Elem.Only().Node
	for range count {
		r = it.extra.key.get(r, it.extra.key.first, key, src)
		if r.declined() {
			return r
		}
		r = it.target.get(r, it.target.first, value, src)
		if r.declined() {
			return r
		}
		m.SetMapIndex(keyValue, valueValue)
		if !elem.Overwritten {
			elem.Wipe(value) // the map has its memory now
		}
	}
	if m.Len() != count { // a key was repeated
		return declinedIn()
	}
	return r
}

// conditions is the op of neighbouring fields that have the same if. An item's
// offset is where their struct lies.
var conditions = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		if frame := (plan.Frame{Struct: unsafe.Add(p, it.offset)}); it.due(frame) {
			return w.call(it.target, frame.Struct, at)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		frame := plan.Frame{Struct: unsafe.Add(p, it.offset)}
		if it.due(frame) {
			return it.target.get(r, it.target.first, frame.Struct, src)
		}
		h := &it.extra.otherwise
		fill(h.fills, frame.Struct, 0)
		h.empty(frame.Struct, 0)
		if len(h.resets) > 0 {
			h.reset(frame.Struct, 0)
		}
		return r
	},
}

// A subject is a condition that one load settles. The condition holds if
// (number&mask == value) == equal. The size is 0 for any other condition.
type subject struct {
	offset, size uintptr
	mask, value  uint64
	equal        bool
}

// due reports whether the condition of it holds.
func (it *item) due(frame plan.Frame) bool {
	t := &it.extra.subject
	if t.size == 0 {
		return frame.IsSent(it.field)
	}
	return (mem.Load(unsafe.Add(frame.Struct, t.offset), t.size)&t.mask == t.value) == t.equal
}

// counts is the op of a field whose length is in earlier ones. An item's offset
// is where the struct of those fields lies.
var counts = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		frame := plan.Frame{Struct: unsafe.Add(p, it.offset)}
		at.count = frame.Count(it.field)
		return w.call(it.target, frame.Struct, at)
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		frame := plan.Frame{Struct: unsafe.Add(p, it.offset)}
		src.count = frame.Count(it.field)
		return it.target.get(r, it.target.first, frame.Struct, src)
	},
}
