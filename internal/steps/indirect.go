package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// pointers is the op of a pointer's target. An item's node and size are those of the target.
var pointers = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		at.depth--
		for i := range s.items {
			it := &s.items[i]
			target, t := mem.Target(unsafe.Add(p, it.offset)), it.target
			if w.lacks(t.room) {
				w = w.grow(t.room)
			}
			if target == nil || at.depth < 0 || w.declined() {
				return declinedOut()
			}
			w = t.put(t, w, target, at)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		st.depth--
		for i := range s.items {
			it, pointer := &s.items[i], unsafe.Add(p, s.items[i].offset)
			if r.declined() || st.depth < 0 || uint64(it.size) > st.memory {
				return declinedIn()
			}
			if st.memory -= uint64(it.size); mem.Target(pointer) == nil {
				mem.SetTarget(pointer, it.node.Allocate(&st.arena))
			}
			r = it.target.get(it.target, r, mem.Target(pointer), st)
		}
		st.depth++
		return r
	},
}

// unions is the op of interfaces.
var unions = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it, union := &s.items[i], unsafe.Add(p, s.items[i].offset)
			if w.lacks(maxCodeRoom) {
				if w = w.grow(maxCodeRoom); w.declined() {
					return w
				}
			}
			if mem.Target(union) == nil && it.nilable {
				w = w.fixed(0, 1)
				continue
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
			w = it.extra.cases[c.Index].call(w, value, scope{depth: at.depth - 1})
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it, union := &s.items[i], unsafe.Add(p, s.items[i].offset)
			first, short := r.shortLength(it)
			code := uint64(first)
			if short {
				r.pos++
			} else if r, code = r.code(&it.format); r.declined() {
				return r
			}
			if code == 0 && it.nilable {
				*(*mem.Interface)(union) = mem.Interface{}
				continue
			}
			c := it.node.CaseWith(code)
			if c == nil || st.depth == 0 || !st.charge(1, c.Place.Size) {
				return declinedIn()
			}
			value, t := c.Prepare(union, &st.arena), it.extra.cases[c.Index]
			st.depth--
			if r = t.get(t, r, value, st); r.declined() {
				return r
			}
			st.depth++
			c.Store(union, value)
		}
		return r
	},
}

// tables is the op of maps.
var tables = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			m := it.node.At(unsafe.Add(p, it.offset))
			count := m.Len()
			if w = w.length(it.node.Length, count, 0, at); w.declined() || count > 0 && at.depth == 0 {
				return declinedOut()
			}
			if count > 0 {
				entries := it.node.EntriesOf(m)
				w = it.putEntries(w, entries, scope{depth: at.depth - 1})
				entries.Release()
			}
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it := &s.items[i]
			var count int
			r, count = r.length(it.node.Length, st)
			if r.declined() || !st.promise(count, it.node.ElemBits) || it.node.MapCost(uint64(count)) > st.memory || count > 0 && st.depth == 0 {
				return declinedIn()
			}
			st.memory -= it.node.MapCost(uint64(count))
			st.depth--
			if r = it.getEntries(r, unsafe.Add(p, it.offset), count, st); r.declined() {
				return r
			}
			st.depth++
		}
		return r
	},
}

func (it *item) putEntries(w out, entries *plan.Entries, at scope) out {
	if it.node.NeedsEncodings() {
		for i := range entries.Len() {
			key, _ := entries.At(i)
			var ok bool
			if entries.Encodings, ok = it.program.Append(entries.Encodings, key, at.depth); !ok {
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
		w = it.target.call(it.extra.key.call(w, key, at), value, at)
	}
	return w
}

func (it *item) getEntries(r in, p unsafe.Pointer, count int, st *state) in {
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
		if r = it.extra.key.get(it.extra.key, r, key, st); r.declined() {
			return r
		}
		if r = it.target.get(it.target, r, value, st); r.declined() {
			return r
		}
		m.SetMapIndex(keyValue, valueValue)
		if !elem.Solid {
			elem.Wipe(value) // the map has its memory now
		}
	}
	if m.Len() != count { // a key was repeated
		return declinedIn()
	}
	return r
}

// conditions is the op of neighbouring fields that have the same if. An item's
// offset is that of their struct.
var conditions = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			if frame := (plan.Frame{Struct: unsafe.Add(p, it.offset)}); it.due(frame) {
				t := it.target
				if w.lacks(t.room) {
					if w = w.grow(t.room); w.declined() {
						return w
					}
				}
				w = t.put(t, w, frame.Struct, at)
			}
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := 0; i < len(s.items) && !r.declined(); i++ {
			it := &s.items[i]
			if frame := (plan.Frame{Struct: unsafe.Add(p, it.offset)}); it.due(frame) {
				r = it.target.get(it.target, r, frame.Struct, st)
			} else if h := &it.extra.otherwise; len(h.resets) == 0 || h.reset(frame.Struct, 0) {
				h.fill(frame.Struct, 0)
			}
		}
		return r
	},
}

// A subject is a condition that one load settles: the bits of mask in a number
// are value, or are not. Its size is 0 for any other condition.
type subject struct {
	offset, size uintptr
	mask, value  uint64
	equal        bool
}

// due reports whether the condition of it holds.
func (it *item) due(frame plan.Frame) bool {
	t := &it.extra.subject
	if t.size == 0 {
		return frame.Due(it.field)
	}
	return (mem.Load(unsafe.Add(frame.Struct, t.offset), t.size)&t.mask == t.value) == t.equal
}

// counts is the op of a field whose length is in earlier ones. An item's offset
// is that of their struct.
var counts = op{touchesBits: true,
	put: func(s *step, w out, p unsafe.Pointer, at scope) out {
		for i := range s.items {
			it := &s.items[i]
			frame := plan.Frame{Struct: unsafe.Add(p, it.offset)}
			var ok bool
			if at.count, ok = frame.Count(it.field); !ok {
				return declinedOut()
			}
			w = it.target.call(w, frame.Struct, at)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it := &s.items[i]
			frame := plan.Frame{Struct: unsafe.Add(p, it.offset)}
			var ok bool
			if st.count, ok = frame.Count(it.field); !ok || r.declined() {
				return declinedIn()
			}
			r = it.target.get(it.target, r, frame.Struct, st)
		}
		return r
	},
}
