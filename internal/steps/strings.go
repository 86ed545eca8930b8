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
func (r in) length(l *desc.Length, src source) (_ in, length int) {
	n := l.Max
	switch l.Extent {
	case desc.Prefixed:
		r, n = r.code(&l.Format, src.tail)
	case desc.Counted:
		n = src.count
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

// shortLength returns the length that comes next, if that takes one byte. It does not pass the byte.
func (r in) shortLength(it *item) (length int, ok bool) {
	if r.pos >= r.end {
		return 0, false
	}
	length = int(*(*byte)(unsafe.Add(r.buf, r.pos)))
	return length, uint64(length) < it.short
}

// texts is the op of strings that have no end byte and no padding. It does strings of up to
// mem.MaxMove bytes itself, and hands longer ones to putLongTexts and getLongTexts. An item
// that has no field is a plain copy, which has been merged into the step to save a call.
var texts = op{put: putTexts, get: getTexts, loops: true}

// putTexts writes strings or byte slices, which start alike in memory.
func putTexts(w out, it *item, p unsafe.Pointer, at scope) out {
	for ; it != nil; it = it.next {
		from, size := unsafe.Add(p, it.offset), int(it.size)
		if it.field != nil {
			text := mem.ElementsAt(from)
			from = text.Data
			size = text.Len
			if uint64(size) >= it.short || w.lacks(1+size) {
				return putLongTexts(w, it, p, at)
			}
			*(*byte)(w.next()) = byte(size)
			w.pos++
		} else if w.lacks(size) {
			return putLongTexts(w, it, p, at)
		}
		switch {
		case uint(size-4) <= 16-4:
			mem.MoveShort(w.next(), from, size)
		case size > 16:
			mem.MoveLong(w.next(), from, size)
		case size > 0:
			mem.MoveTiny(w.next(), from, size)
		}
		w.pos += size
	}
	return w
}

func getTexts(r in, it *item, p unsafe.Pointer, src source) in {
	for ; it != nil; it = it.next {
		to, size := unsafe.Add(p, it.offset), int(it.size)
		if it.field != nil {
			var short bool
			size, short = r.shortLength(it)
			if !short || size >= r.end-r.pos || uint64(size) > src.memory || !src.arena.Has(size) {
				return getLongTexts(r, it, p, src)
			}
			text := (*string)(to)
			r.pos++
			src.memory -= uint64(size)
			if size == 0 {
				*text = ""
				continue
			}
			if len(*text) == size && mem.StartsWith(r.next(), *text) {
				r.pos += size
				continue // so a steady stream makes no garbage
			}
			to = src.arena.Take(size)
			*text = unsafe.String((*byte)(to), size)
		} else if size > r.end-r.pos {
			return declinedIn()
		}
		switch {
		case uint(size-4) <= 16-4:
			mem.MoveShort(to, r.next(), size)
		case size > 16:
			mem.MoveLong(to, r.next(), size)
		default:
			mem.MoveTiny(to, r.next(), size)
		}
		r.pos += size
	}
	return r
}

func putLongTexts(w out, it *item, p unsafe.Pointer, at scope) out {
	for ; it != nil; it = it.next {
		text := mem.Elements{Data: unsafe.Add(p, it.offset), Len: int(it.size)}
		if it.field != nil {
			text = mem.ElementsAt(text.Data)
			w = w.length(it.node.Length, text.Len, text.Len, at)
		} else if w.lacks(text.Len) {
			w = w.grow(text.Len)
		}
		if w.declined() {
			return w
		}
		if text.Len > 0 {
			mem.Move(w.next(), text.Data, text.Len)
		}
		w.pos += text.Len
	}
	return w
}

func getLongTexts(r in, it *item, p unsafe.Pointer, src source) in {
	for ; it != nil; it = it.next {
		to, size := unsafe.Add(p, it.offset), int(it.size)
		if it.field != nil {
			var short bool
			size, short = r.shortLength(it)
			if short {
				r.pos++
			} else {
				r, size = r.length(it.node.Length, src)
			}
		}
		switch {
		case size > r.end-r.pos || it.field != nil && !src.charge(uint64(size), 1):
			return declinedIn()
		case it.field == nil:
			mem.Move(to, r.next(), size)
		case size == 0:
			*(*string)(to) = ""
		case *(*string)(to) != unsafe.String((*byte)(r.next()), size):
			*(*string)(to) = src.arena.String(r.next(), size)
		}
		r.pos += size
	}
	return r
}

// byteSlices is texts for []byte.
var byteSlices = op{put: putTexts, loops: true,
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil; it = it.next {
			size, short := r.shortLength(it)
			if short {
				r.pos++
			} else {
				r, size = r.length(it.node.Length, src)
			}
			if size > r.end-r.pos || uint64(size) > src.memory {
				return declinedIn()
			}
			input := mem.Bytes(r.buf, uintptr(r.end))
			plan.SetBytes(unsafe.Add(p, it.offset), input[r.pos:r.pos+size], input, &src.arena)
			r.pos += size
			src.memory -= uint64(size)
		}
		return r
	},
}

// endedTexts is the op of strings and bytes that an end byte follows, or that
// zero bytes fill out.
var endedTexts = op{loops: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			text := mem.TextAt(unsafe.Add(p, it.offset))
			l := it.node.Length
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
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil; it = it.next {
			l, text := it.node.Length, r.rest()
			var size int
			if l.Extent == desc.Fixed {
				size = int(l.Max)
				if size > len(text) {
					return declinedIn()
				}
				text = text[:size]
			}
			if end := bytes.IndexByte(text, l.End); end >= 0 {
				text = text[:end]
				size = max(size, end+1)
			}
			if size == 0 || uint64(len(text)) > l.Max || !src.charge(uint64(len(text)), 1) {
				return declinedIn()
			}
			switch at := unsafe.Add(p, it.offset); {
			case !it.node.Overwritten:
				plan.SetBytes(at, text, mem.Bytes(r.buf, uintptr(r.end)), &src.arena)
			case len(text) == 0:
				*(*string)(at) = ""
			case *(*string)(at) != string(text):
				*(*string)(at) = src.arena.String(r.next(), len(text))
			}
			r.pos += size
		}
		return r
	},
}
