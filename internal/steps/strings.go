package steps

import (
	"bytes"
	"math"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// length writes a length that no end byte tells, and leaves extra bytes of room.
func (w out) length(l *desc.Length, length, extra int, at scope) out {
	if w.lacks(maxCodeRoom + extra) {
		w = w.grow(maxCodeRoom + extra)
	}
	n := uint64(length)
	if w.declined() || n > l.Max {
		return declinedOut()
	}
	switch l.Extent {
	case desc.Prefixed:
		return w.code(&l.Format, n)
	case desc.Counted:
		if n == at.count {
			return w
		}
	case desc.Fixed:
		if n == l.Max {
			return w
		}
	case desc.Rest:
		return w
	case desc.Terminated:
	}
	return declinedOut()
}

// length undoes out.length.
func (r in) length(l *desc.Length, st *state) (_ in, length int) {
	n := l.Max
	switch l.Extent {
	case desc.Prefixed:
		r, n = r.code(&l.Format)
	case desc.Counted:
		n = st.count
	case desc.Fixed:
	case desc.Rest:
		n = uint64(r.end - r.pos)
	case desc.Terminated:
		return declinedIn(), 0
	}
	if r.declined() || n > l.Max || n > math.MaxInt {
		return declinedIn(), 0
	}
	return r, int(n)
}

// shortLength returns the length that comes next, if it is one of one byte.
func (r in) shortLength(it *item) (length int, ok bool) {
	if r.pos >= r.end {
		return 0, false
	}
	length = int(*(*byte)(unsafe.Add(r.buf, r.pos)))
	return length, uint64(length) < it.short
}

// putTexts writes strings or byte slices, which start alike in memory.
func putTexts(s *step, w out, p unsafe.Pointer, at scope) out {
	for i := range s.items {
		it := &s.items[i]
		text := mem.ElementsAt(unsafe.Add(p, it.offset))
		if uint64(text.Len) < it.short && !w.lacks(1+text.Len) {
			*(*byte)(w.next()) = byte(text.Len)
			w.pos++
		} else if w = w.length(it.node.Length, text.Len, text.Len, at); w.declined() {
			return w
		}
		switch size := text.Len; {
		case size > mem.MaxMove:
			mem.Move(w.next(), text.Data, size)
		case size >= 16:
			mem.MoveLong(w.next(), text.Data, size)
		case size >= 8:
			mem.MoveEnds[[8]byte](w.next(), text.Data, size)
		case size >= 4:
			mem.MoveEnds[[4]byte](w.next(), text.Data, size)
		case size > 0:
			mem.MoveTiny(w.next(), text.Data, size)
		}
		w.pos += text.Len
	}
	return w
}

// texts is the op of strings that have no end byte and no padding.
var texts = op{put: putTexts,
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it := &s.items[i]
			size, short := r.shortLength(it)
			if short {
				r.pos++
			} else {
				r, size = r.length(it.node.Length, st)
			}
			if size > r.end-r.pos || uint64(size) > st.memory {
				return declinedIn()
			}
			st.setString((*string)(unsafe.Add(p, it.offset)), r, size)
			r.pos, st.memory = r.pos+size, st.memory-uint64(size)
		}
		return r
	},
}

// byteSlices is texts for []byte.
var byteSlices = op{put: putTexts,
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it := &s.items[i]
			size, short := r.shortLength(it)
			if short {
				r.pos++
			} else {
				r, size = r.length(it.node.Length, st)
			}
			if size > r.end-r.pos || uint64(size) > st.memory {
				return declinedIn()
			}
			input := mem.Bytes(r.buf, uintptr(r.end))
			plan.SetBytes(unsafe.Add(p, it.offset), input[r.pos:r.pos+size], input, &st.arena)
			r.pos, st.memory = r.pos+size, st.memory-uint64(size)
		}
		return r
	},
}

// endedTexts is the op of strings and bytes that an end byte follows, or that
// zero bytes fill out.
var endedTexts = op{
	put: func(s *step, w out, p unsafe.Pointer, _ scope) out {
		for i := range s.items {
			it := &s.items[i]
			text, l := mem.TextAt(unsafe.Add(p, it.offset)), it.node.Length
			size := len(text) + 1
			if l.Extent == desc.Fixed {
				size = int(l.Max)
			}
			if w.lacks(size) {
				w = w.grow(size)
			}
			if w.declined() || uint64(len(text)) > l.Max || strings.IndexByte(text, l.End) >= 0 {
				return declinedOut()
			}
			place := mem.Bytes(w.next(), uintptr(size))
			if filler := place[copy(place, text):]; l.Extent == desc.Fixed {
				clear(filler)
			} else {
				filler[0] = l.End
			}
			w.pos += size
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, st *state) in {
		for i := range s.items {
			it := &s.items[i]
			l, text := it.node.Length, r.rest()
			var size int
			if l.Extent == desc.Fixed {
				if size = int(l.Max); size > len(text) {
					return declinedIn()
				}
				text = text[:size]
			}
			if end := bytes.IndexByte(text, l.End); end >= 0 {
				text, size = text[:end], max(size, end+1)
			}
			if size == 0 || uint64(len(text)) > l.Max || !st.charge(uint64(len(text)), 1) {
				return declinedIn()
			}
			switch at := unsafe.Add(p, it.offset); {
			case !it.node.Solid:
				plan.SetBytes(at, text, mem.Bytes(r.buf, uintptr(r.end)), &st.arena)
			case len(text) == 0:
				*(*string)(at) = ""
			case *(*string)(at) != string(text):
				*(*string)(at) = st.arena.String(r.next(), len(text))
			}
			r.pos += size
		}
		return r
	},
}

// constTexts is the op of a const string or byte array.
var constTexts = op{
	put: func(s *step, w out, _ unsafe.Pointer, _ scope) out {
		for i := range s.items {
			text := s.items[i].extra.text
			mem.Move(w.next(), unsafe.Pointer(unsafe.StringData(text)), len(text))
			w.pos += len(text)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			c, _ := it.node.Desc.(*desc.Const)
			if !strings.HasPrefix(mem.View(r.rest()), c.Text) {
				return declinedIn()
			}
			it.field.SetConst(unsafe.Add(p, it.offset), c)
			r.pos += len(c.Text)
		}
		return r
	},
}

// constInts is the op of a const integer, whose code is an item's base and whose
// value is its low. An item of no size is blank.
var constInts = op{touchesBits: true,
	put: func(s *step, w out, _ unsafe.Pointer, _ scope) out {
		for i := range s.items {
			w = w.code(&s.items[i].format, s.items[i].base)
		}
		return w
	},
	get: func(s *step, r in, p unsafe.Pointer, _ *state) in {
		for i := range s.items {
			it := &s.items[i]
			var code uint64
			if r, code = r.code(&it.format); r.declined() || code != it.base {
				return declinedIn()
			}
			if it.size > 0 {
				mem.Store(unsafe.Add(p, it.offset), it.size, it.low)
			}
		}
		return r
	},
}

// paddings is the op of pad. An item's size is that of the padding.
var paddings = op{
	put: func(s *step, w out, _ unsafe.Pointer, _ scope) out {
		for i := range s.items {
			clear(mem.Bytes(w.next(), s.items[i].size))
			w.pos += int(s.items[i].size)
		}
		return w
	},
	get: func(s *step, r in, _ unsafe.Pointer, _ *state) in {
		for i := range s.items {
			if int(s.items[i].size) > r.end-r.pos {
				return declinedIn()
			}
			r.pos += int(s.items[i].size)
		}
		return r
	},
}

// setString stores the next size bytes. A string that is there already is kept,
// so that a steady stream makes no garbage.
func (st *state) setString(text *string, r in, size int) {
	if size == 0 {
		*text = ""
	} else if len(*text) != size || (*text)[0] != *(*byte)(r.next()) || *text != unsafe.String((*byte)(r.next()), size) {
		*text = st.arena.String(r.next(), size)
	}
}
