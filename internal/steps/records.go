package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// sequences is the op that runs the program of an item, if that has no
// header. The item's offset is 0.
var sequences = op{touchesBits: true,
	put: func(w out, it *item, p unsafe.Pointer, at scope) out {
		for s := it.program.first; s != nil; s = s.next {
			if w.lacks(s.room) {
				w = w.grow(s.room)
				if w.declined() {
					break
				}
			}
			w = s.put(w, s.first, p, at)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for s := it.program.first; s != nil && !r.declined(); s = s.next {
			r = s.get(r, s.first, p, src)
		}
		return r
	},
}

// records is the op that runs the program of an item, with its header.
var records = op{put: putRecord, get: getRecord, touchesBits: true}

func putRecord(w out, it *item, p unsafe.Pointer, at scope) out {
	pr, record := it.program, unsafe.Add(p, it.offset)
	var marks uint64
	if h := &pr.header; h.width > 0 {
		marks = h.packBools(record) | h.probe(record)
		if len(h.tests) > 0 {
			var ok bool
			marks, ok = h.test(record, marks)
			if !ok {
				return declinedOut()
			}
		}
		if !pr.detached {
			w = w.bits(marks, h.width)
		}
	}
	for s, unmarked := pr.first, ^marks; s != nil; s = s.next {
		if w.lacks(s.room) {
			w = w.grow(s.room)
			if w.declined() {
				return w
			}
		}
		if s.guard != 0 {
			if s.word != 0 {
				// The number is always stored, and the cursor passes it only if it is marked.
				mem.Put64(w.next(), mem.Load(unsafe.Add(record, s.offset), s.word))
				w.pos += int(s.word) & s.due(unmarked)
				continue
			}
			if s.guard&unmarked != 0 {
				continue
			}
		}
		w = s.put(w, s.first, record, at)
	}
	return w
}

func getRecord(r in, it *item, p unsafe.Pointer, src source) in {
	pr, record := it.program, unsafe.Add(p, it.offset)
	var marks uint64
	if h := &pr.header; h.active {
		if pr.detached {
			marks = src.header
		} else {
			marks = r.window(r.peek(src.tail))
			r = r.skip(h.width)
			if r.declined() {
				return r
			}
		}
		h.unpackBools(record, marks)
		fill(h.presets, record, marks)
		h.empty(record, marks)
		if len(h.resets) > 0 && !h.reset(record, marks) {
			return declinedIn()
		}
	}
	for s, unmarked := pr.first, ^marks; s != nil && !r.declined(); s = s.next {
		if s.guard != 0 {
			if s.word != 0 {
				due := s.due(unmarked)
				mem.Store(unsafe.Add(record, s.offset), s.word, r.peek(src.tail)&uint64(due)|s.unmarked&^uint64(due))
				r.pos += int(s.word) & due
				continue
			}
			if s.guard&unmarked != 0 {
				continue
			}
		}
		r = s.get(r, s.first, record, src)
	}
	return r
}

// due returns zero if the guard of s is unmarked, and else all ones.
func (s *step) due(unmarked uint64) int { return int(int64(s.guard&unmarked-1) >> 63) }

// call is put for a step that is not run by a program.
func (w out) call(s *step, p unsafe.Pointer, at scope) out {
	if w.lacks(s.room) {
		w = w.grow(s.room)
		if w.declined() {
			return w
		}
	}
	return s.put(w, s.first, p, at)
}
