package steps

import (
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
)

// constTexts is the op of a const string or byte array.
var constTexts = op{loops: true,
	put: func(w out, it *item, _ unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			text := it.extra.text
			mem.Move(w.next(), unsafe.Pointer(unsafe.StringData(text)), len(text))
			w.pos += len(text)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, _ source) in {
		for ; it != nil; it = it.next {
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
var constInts = op{loops: true, touchesBits: true,
	put: func(w out, it *item, _ unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			w = w.code(&it.format, it.base)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil; it = it.next {
			var code uint64
			r, code = r.code(&it.format, src.tail)
			if r.declined() || code != it.base {
				return declinedIn()
			}
			if it.size > 0 {
				mem.Store(unsafe.Add(p, it.offset), it.size, it.low)
			}
		}
		return r
	},
}

// constWords is constInts for whole bytes. An item's base is the bytes in the order written.
var constWords = op{loops: true,
	put: func(w out, it *item, _ unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			w = w.fixed(it.base, it.bytes)
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, src source) in {
		for ; it != nil; it = it.next {
			if r.peek(src.tail)&it.mask != it.base {
				return declinedIn()
			}
			r.pos += it.bytes
			if it.size > 0 {
				mem.Store(unsafe.Add(p, it.offset), it.size, it.low)
			}
		}
		return r
	},
}

// paddings is the op of pad. An item's size is the number of zero bytes.
var paddings = op{loops: true,
	put: func(w out, it *item, _ unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			clear(mem.Bytes(w.next(), it.size))
			w.pos += int(it.size)
		}
		return w
	},
	get: func(r in, it *item, _ unsafe.Pointer, _ source) in {
		for ; it != nil; it = it.next {
			if int(it.size) > r.end-r.pos {
				return declinedIn()
			}
			r.pos += int(it.size)
		}
		return r
	},
}
