package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// copies is the op of memory that is its own encoding. An item's size is that
// of all the neighbours that were merged into it, and is mem.MaxMove at most.
var copies = op{loops: true,
	put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
		for ; it != nil; it = it.next {
			dst := w.next()
			from := unsafe.Add(p, it.offset)
			size := int(it.size)
			w.pos += size
			switch {
			case size < 4:
				mem.MoveTiny(dst, from, size)
			case size <= 16:
				mem.MoveShort(dst, from, size)
			default:
				mem.MoveLong(dst, from, size)
			}
		}
		return w
	},
	get: func(r in, it *item, p unsafe.Pointer, _ source) in {
		for ; it != nil; it = it.next {
			size := int(it.size)
			if size > r.end-r.pos {
				return declinedIn()
			}
			dst, from := unsafe.Add(p, it.offset), r.next()
			r.pos += size
			switch {
			case size < 4:
				mem.MoveTiny(dst, from, size)
			case size <= 16:
				mem.MoveShort(dst, from, size)
			default:
				mem.MoveLong(dst, from, size)
			}
		}
		return r
	},
}

// copiesOf returns copies for items of one to two times the size of B.
//
//go:noinline
func copiesOf[B mem.Block]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				size := int(it.size)
				mem.MoveEnds[B](w.next(), unsafe.Add(p, it.offset), size)
				w.pos += size
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, _ source) in {
			for ; it != nil; it = it.next {
				size := int(it.size)
				r.pos += size
				if r.declined() {
					break
				}
				mem.MoveEnds[B](unsafe.Add(p, it.offset), unsafe.Add(r.buf, r.pos-size), size)
			}
			return r
		},
	}
}

// swaps is the op of numbers that lie in memory as they are written, but for the order of their bytes.
var swaps = swapsOf[mixed]()

//go:noinline
func swapsOf[W goSize]() op {
	return op{loops: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for ; it != nil; it = it.next {
				size := sizeOf[W](it)
				mem.Swap(w.next(), unsafe.Add(p, it.offset), size)
				w.pos += int(size)
			}
			return w
		},
		get: func(r in, it *item, p unsafe.Pointer, _ source) in {
			for ; it != nil; it = it.next {
				size := sizeOf[W](it)
				r.pos += int(size)
				if r.declined() {
					break
				}
				mem.Swap(unsafe.Add(p, it.offset), unsafe.Add(r.buf, r.pos-int(size)), size)
			}
			return r
		},
	}
}
