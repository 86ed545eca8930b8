package steps

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// A listing finds the code of a value of oneof with no search: a product with
// factor sends each of the values to a slot of its own.
type listing struct {
	values []uint64 // by code
	factor uint64
	codes  [256]uint8 // by slot
}

func (l *listing) slot(value uint64) uint8 { return uint8(value * l.factor >> 56) }

// newListing returns the listing of values. It returns nil if no factor that it tries
// gives each value a slot of its own.
func newListing(values []uint64) *listing {
	const tries, odd = 256, 0x9e3779b97f4a7c15
	l := &listing{values: values, factor: 1}
	for range tries {
		l.factor *= odd
		for code, value := range values {
			l.codes[l.slot(value)] = uint8(code)
		}
		parted := true
		for code, value := range values {
			parted = parted && int(l.codes[l.slot(value)]) == code
		}
		if parted {
			return l
		}
	}
	return nil
}

// listed is the op of numbers with oneof.
var listed = listedOf[mixed]()

//go:noinline
func listedOf[W goSize]() op {
	return op{loops: true, touchesBits: true,
		put: func(w out, it *item, p unsafe.Pointer, _ scope) out {
			for run := uint64(0); ; it = it.next {
				l := it.listing
				value := mem.Load(unsafe.Add(p, it.offset), sizeOf[W](it))
				code := uint64(l.codes[l.slot(value)])
				if code >= uint64(len(l.values)) || l.values[code] != value {
					return putCodes(w.bits(run, it.shift), it, p, scope{})
				}
				run |= code * it.place
				if it.closes != 0 {
					w = w.bits(run, it.closes)
					run = 0
					if it.next == nil {
						return w
					}
				}
			}
		},
		get: func(r in, it *item, p unsafe.Pointer, src source) in {
			for ; ; it = it.next {
				for run := r.window(r.peek(src.tail)); ; it = it.next {
					code := run >> (it.shift & 63) & it.mask
					if code >= uint64(len(it.listing.values)) {
						return declinedIn()
					}
					mem.Store(unsafe.Add(p, it.offset), sizeOf[W](it), it.listing.values[code])
					if it.closes != 0 {
						break
					}
				}
				r = r.skip(it.closes)
				if it.next == nil || r.declined() {
					return r
				}
			}
		},
	}
}
