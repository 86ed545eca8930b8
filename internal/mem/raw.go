package mem

import (
	"encoding/binary"
	"runtime"
	"unsafe"
)

// LittleEndian reports whether numbers lie in memory as they do on the wire.
var LittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Unaligned reports whether a number can be stored at any address.
const Unaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" || runtime.GOARCH == "386"

// WordSize is the size of a pointer or a length, in bytes.
const WordSize = unsafe.Sizeof(uintptr(0))

// LengthOffset is where the length lies in a string or a slice, in bytes.
const LengthOffset = WordSize

// Bytes views the size bytes at p.
func Bytes(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// Index returns the i-th element of the array at p.
func Index(p unsafe.Pointer, i int, size uintptr) unsafe.Pointer {
	return unsafe.Add(p, uintptr(i)*size)
}

// Elements are values that lie one after another.
type Elements struct {
	Data unsafe.Pointer
	Len  int
}

// ElementsAt returns the elements of the slice or string at p.
func ElementsAt(p unsafe.Pointer) Elements { return *(*Elements)(p) }

// TextAt views the string or []byte at p as a string, which must not be kept.
func TextAt(p unsafe.Pointer) string { return *(*string)(p) }

// View returns b as a string, without a copy. b must not change while that is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Target returns the pointer that is stored at p.
func Target(p unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(p) }

// SetTarget stores a pointer at p.
func SetTarget(p, target unsafe.Pointer) { *(*unsafe.Pointer)(p) = target }

// SetElements makes the slice at p hold e, with no spare capacity.
func SetElements(p unsafe.Pointer, e Elements) {
	type header struct {
		Elements
		capacity int
	}
	*(*header)(p) = header{e, e.Len}
}

// Capacity returns the capacity of the slice at p.
func Capacity(p unsafe.Pointer) int { return cap(*(*[]byte)(p)) }

// SetLength sets the length of the slice at p, within its capacity.
func SetLength(p unsafe.Pointer, length int) { *(*[]byte)(p) = (*(*[]byte)(p))[:length] }

// Overlap reports whether a and b share a byte.
func Overlap(a, b []byte) bool {
	x := uintptr(unsafe.Pointer(unsafe.SliceData(a)))
	y := uintptr(unsafe.Pointer(unsafe.SliceData(b)))
	return x < y+uintptr(len(b)) && y < x+uintptr(len(a))
}

// Load returns the number of 1, 2, 4 or 8 bytes at p, as an unsigned one.
func Load(p unsafe.Pointer, size uintptr) uint64 {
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

// Store undoes Load.
func Store(p unsafe.Pointer, size uintptr, v uint64) {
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

// Get64 returns the little-endian number at p, at any alignment.
func Get64(p unsafe.Pointer) uint64 { return binary.LittleEndian.Uint64((*[8]byte)(p)[:]) }

// Put64 undoes Get64.
func Put64(p unsafe.Pointer, v uint64) { binary.LittleEndian.PutUint64((*[8]byte)(p)[:], v) }

// A Block is what one instruction moves.
type Block interface {
	[1]byte | [2]byte | [4]byte | [8]byte | [16]byte
}

// MoveEnds copies n bytes, where n is one to two times the size of B, as one B
// from each end. It costs a fraction of a call to copy.
func MoveEnds[B Block](dst, src unsafe.Pointer, n int) {
	tail := n - int(unsafe.Sizeof(*(*B)(src)))
	*(*B)(dst) = *(*B)(src)
	*(*B)(unsafe.Add(dst, tail)) = *(*B)(unsafe.Add(src, tail))
}

// MaxMove is the most bytes that MoveLong copies.
const MaxMove = 64

// MoveLong copies 16 to MaxMove bytes, as two blocks from each end. It takes no
// branch, since the lengths of strings are hard to predict. A min would compile to one.
func MoveLong(dst, src unsafe.Pointer, n int) {
	type block = [16]byte
	inward := n >> 1 & 48
	*(*block)(dst) = *(*block)(src)
	*(*block)(unsafe.Add(dst, inward)) = *(*block)(unsafe.Add(src, inward))
	*(*block)(unsafe.Add(dst, n-16)) = *(*block)(unsafe.Add(src, n-16))
	*(*block)(unsafe.Add(dst, n-16-inward)) = *(*block)(unsafe.Add(src, n-16-inward))
}

// MoveShort is MoveLong for 4 to 16 bytes.
func MoveShort(dst, src unsafe.Pointer, n int) {
	type block = [4]byte
	inward := n >> 1 & 12
	*(*block)(dst) = *(*block)(src)
	*(*block)(unsafe.Add(dst, inward)) = *(*block)(unsafe.Add(src, inward))
	*(*block)(unsafe.Add(dst, n-4)) = *(*block)(unsafe.Add(src, n-4))
	*(*block)(unsafe.Add(dst, n-4-inward)) = *(*block)(unsafe.Add(src, n-4-inward))
}

// MoveTiny copies 1 to 3 bytes.
func MoveTiny(dst, src unsafe.Pointer, n int) {
	*(*byte)(dst) = *(*byte)(src)
	*(*byte)(unsafe.Add(dst, n>>1)) = *(*byte)(unsafe.Add(src, n>>1))
	*(*byte)(unsafe.Add(dst, n-1)) = *(*byte)(unsafe.Add(src, n-1))
}

// Move copies n bytes between places that do not overlap. n must not be 0.
func Move(dst, src unsafe.Pointer, n int) {
	switch {
	case n > MaxMove:
		copy(Bytes(dst, uintptr(n)), Bytes(src, uintptr(n)))
	case n > 16:
		MoveLong(dst, src, n)
	case n >= 4:
		MoveShort(dst, src, n)
	default:
		MoveTiny(dst, src, n)
	}
}

// StartsWith reports whether the bytes at p start with text. Unlike ==, it makes no call.
func StartsWith(p unsafe.Pointer, text string) bool {
	for i := range len(text) {
		if *(*byte)(unsafe.Add(p, i)) != text[i] {
			return false
		}
	}
	return true
}

// Swap copies 1, 2, 4 or 8 bytes, last first.
func Swap(dst, src unsafe.Pointer, size uintptr) {
	switch size {
	case 4:
		binary.BigEndian.PutUint32((*[4]byte)(dst)[:], binary.LittleEndian.Uint32((*[4]byte)(src)[:]))
	case 2:
		binary.BigEndian.PutUint16((*[2]byte)(dst)[:], binary.LittleEndian.Uint16((*[2]byte)(src)[:]))
	case 1:
		*(*byte)(dst) = *(*byte)(src)
	default:
		binary.BigEndian.PutUint64((*[8]byte)(dst)[:], binary.LittleEndian.Uint64((*[8]byte)(src)[:]))
	}
}
