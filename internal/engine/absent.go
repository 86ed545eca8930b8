package engine

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
)

// An absence is the fields of a program that its version does not have, which
// decoding must reset. It has a fast form, so that an old version costs little
// more than the struct that it once was.
type absence struct {
	leaves []leaf

	fills   []fill    // for fields of numbers
	empties []uintptr // lengths and pointers: where each is zero, its field is reset already
	slow    bool      // some field has neither
}

// A fill is 1, 2, 4 or 8 bytes of a reset field.
type fill struct {
	offset, size uintptr
	value        uint64
}

const maxFilled = 64 // bytes of one field

func newAbsence(leaves []leaf) *absence {
	if leaves == nil {
		return nil
	}
	a := &absence{leaves: leaves}
	for _, l := range leaves {
		switch n, kind := l.node, l.node.Type.Kind(); {
		case n.solid && n.pointerFree && n.size <= maxFilled:
			a.addFills(l)
		case kind == reflect.Pointer || kind == reflect.Map:
			a.empties = append(a.empties, l.offset)
		case n.Kind == schema.Slice || n.Kind == schema.String && n.Default == nil:
			a.empties = append(a.empties, l.offset+unsafe.Sizeof(uintptr(0)))
		default:
			a.slow = true
		}
	}
	return a
}

func (a *absence) addFills(l leaf) {
	n := l.node
	blank := n.allocate()
	n.reset(blank, toDefault)
	for done := uintptr(0); done < n.size; {
		size := min(uintptr(1)<<(bits.Len(uint(n.size-done))-1), uintptr(n.Type.Align()))
		a.fills = append(a.fills, fill{l.offset + done, size, load(unsafe.Add(blank, done), size)})
		done += size
	}
}

// settled reports whether fill is all that it takes to reset the fields.
func (a *absence) settled(p unsafe.Pointer) bool {
	for _, offset := range a.empties {
		if *(*uintptr)(unsafe.Add(p, offset)) != 0 {
			return false
		}
	}
	return !a.slow
}

func (f *fill) apply(p unsafe.Pointer) { store(unsafe.Add(p, f.offset), f.size, f.value) }

func (a *absence) reset(p unsafe.Pointer) {
	if !a.settled(p) {
		resetAbsent(a.leaves, p)
		return
	}
	for i := range a.fills {
		a.fills[i].apply(p)
	}
}

func resetAbsent(absent []leaf, p unsafe.Pointer) {
	for i := range absent {
		l := &absent[i]
		l.node.reset(unsafe.Add(p, l.offset), toDefault)
	}
}
