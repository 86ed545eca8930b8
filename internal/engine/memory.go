package engine

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// littleEndian reports whether numbers lie in memory as they do on the wire.
var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

func bytesAt(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

// index returns the i-th element of the array at p.
func index(p unsafe.Pointer, i int, size uintptr) unsafe.Pointer {
	return unsafe.Add(p, uintptr(i)*size)
}

// sliceAt returns the elements and the length of the slice at p.
func sliceAt(p unsafe.Pointer) (unsafe.Pointer, int) {
	s := *(*[]byte)(p)
	return unsafe.Pointer(unsafe.SliceData(s)), len(s)
}

// textAt views the string or []byte at p as a string, which must not be kept.
func (n *node) textAt(p unsafe.Pointer) string {
	if n.isBytes {
		b := *(*[]byte)(p)
		return unsafe.String(unsafe.SliceData(b), len(b))
	}
	return *(*string)(p)
}

func target(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

func overlap(a, b []byte) bool {
	x, y := uintptr(unsafe.Pointer(unsafe.SliceData(a))), uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return x < y+uintptr(len(b)) && y < x+uintptr(len(a))
}

// load returns the size bytes at p as an unsigned number.
func load(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 4:
		return uint64(*(*uint32)(p))
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	default:
		return *(*uint64)(p)
	}
}

// store undoes load.
func store(p unsafe.Pointer, size uintptr, v uint64) {
	switch size {
	case 4:
		*(*uint32)(p) = uint32(v)
	case 1:
		*(*uint8)(p) = uint8(v)
	case 2:
		*(*uint16)(p) = uint16(v)
	default:
		*(*uint64)(p) = v
	}
}

// loadRaw returns the number at p in the raw form of package quant.
func loadRaw(p unsafe.Pointer, t quant.GoType) uint64 {
	v := load(p, t.Size)
	if t.Family == quant.Signed {
		return wire.SignExtend(v, uint(t.Size)*8)
	}
	return v
}

// These reach little-endian numbers at any alignment.

func get16(p unsafe.Pointer) uint16    { return binary.LittleEndian.Uint16((*[2]byte)(p)[:]) }
func get32(p unsafe.Pointer) uint32    { return binary.LittleEndian.Uint32((*[4]byte)(p)[:]) }
func get64(p unsafe.Pointer) uint64    { return binary.LittleEndian.Uint64((*[8]byte)(p)[:]) }
func put16(p unsafe.Pointer, v uint16) { binary.LittleEndian.PutUint16((*[2]byte)(p)[:], v) }
func put32(p unsafe.Pointer, v uint32) { binary.LittleEndian.PutUint32((*[4]byte)(p)[:], v) }
func put64(p unsafe.Pointer, v uint64) { binary.LittleEndian.PutUint64((*[8]byte)(p)[:], v) }

// moveEnds copies n bytes, where n is one to two times the size of the byte
// array B, as one B from each end. It costs a fraction of a call to copy.
func moveEnds[B [2]byte | [4]byte | [8]byte | [16]byte](dst, src unsafe.Pointer, n int) {
	tail := n - int(unsafe.Sizeof(*(*B)(src)))
	*(*B)(dst) = *(*B)(src)
	*(*B)(unsafe.Add(dst, tail)) = *(*B)(unsafe.Add(src, tail))
}

// moveLong copies 16 bytes or more. Up to 64 it takes no branch, since the
// lengths of strings are hard to predict.
func moveLong(dst, src unsafe.Pointer, n int) {
	type block = [16]byte
	for n -= 16; n > 48; n -= 16 {
		*(*block)(unsafe.Add(dst, n)) = *(*block)(unsafe.Add(src, n))
	}
	*(*block)(unsafe.Add(dst, n)) = *(*block)(unsafe.Add(src, n))
	n = min(n, 32)
	*(*block)(unsafe.Add(dst, n)) = *(*block)(unsafe.Add(src, n))
	n = min(n, 16)
	*(*block)(unsafe.Add(dst, n)) = *(*block)(unsafe.Add(src, n))
	*(*block)(dst) = *(*block)(src)
}

// moveShort copies 1 to 15 bytes.
func moveShort(dst, src unsafe.Pointer, n int) {
	switch {
	case n >= 8:
		moveEnds[[8]byte](dst, src, n)
	case n >= 4:
		moveEnds[[4]byte](dst, src, n)
	default:
		moveTiny(dst, src, n)
	}
}

// moveTiny copies 1 to 3 bytes.
func moveTiny(dst, src unsafe.Pointer, n int) {
	*(*byte)(dst) = *(*byte)(src)
	*(*byte)(unsafe.Add(dst, n>>1)) = *(*byte)(unsafe.Add(src, n>>1))
	*(*byte)(unsafe.Add(dst, n-1)) = *(*byte)(unsafe.Add(src, n-1))
}

// A words is an interface value of type any.
type words struct {
	typ  uintptr // the same for two values exactly if their types are
	data unsafe.Pointer
}

func wordsOf(v any) words { return *(*words)(unsafe.Pointer(&v)) }

// TypeID returns a number that identifies the dynamic type of v, and is 0 for nil.
func TypeID(v any) uintptr { return wordsOf(v).typ }

// at returns the value at p, which reflect can set.
func (n *node) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(n.Type, p).Elem() }

func (n *node) allocate() unsafe.Pointer { return reflect.New(n.Type).UnsafePointer() }

// borrow returns a zero value, to stand in for one that has no address.
func (n *node) borrow() unsafe.Pointer {
	if p, ok := n.spare.Get().(unsafe.Pointer); ok {
		return p
	}
	return n.allocate()
}

// borrowCopy returns a shallow copy of v.
func (n *node) borrowCopy(v reflect.Value) unsafe.Pointer {
	p := n.borrow()
	n.at(p).Set(v)
	return p
}

// giveBack takes what borrow returned.
func (n *node) giveBack(p unsafe.Pointer) {
	n.wipe(p)
	n.spare.Put(p)
}

// wipe zeroes all of a value, skipped fields too.
func (n *node) wipe(p unsafe.Pointer) {
	if n.pointerFree {
		clear(bytesAt(p, n.size))
	} else {
		n.at(p).SetZero()
	}
}

// assign copies all of a value, as Go's = does.
func (n *node) assign(dst, src unsafe.Pointer) {
	if n.pointerFree {
		copy(bytesAt(dst, n.size), bytesAt(src, n.size))
	} else {
		n.at(dst).Set(n.at(src))
	}
}

// holds reports whether t, or an array element or struct field in it, is of a
// kind that match accepts.
func holds(t reflect.Type, match func(reflect.Kind) bool) bool {
	switch t.Kind() {
	case reflect.Array:
		return holds(t.Elem(), match)
	case reflect.Struct:
		for i := range t.NumField() {
			if holds(t.Field(i).Type, match) {
				return true
			}
		}
		return false
	default:
		return match(t.Kind())
	}
}

func isPointerKind(k reflect.Kind) bool { return k > reflect.Complex128 }
func isMutableKind(k reflect.Kind) bool { return isPointerKind(k) && k != reflect.String }
