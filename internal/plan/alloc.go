package plan

import (
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// MaxSharedValue is the size below which a value may lie inside a shared block.
// Go's own allocator packs such values together, so runtime.SetFinalizer accepts
// a pointer to one. For a larger value in a block, it would end the process.
const MaxSharedValue = 16

// mayShareBlock reports whether a value of n may be allocated from an arena.
func (n *Node) mayShareBlock() bool { return n.PointerFree && n.Size > 0 && n.Size < MaxSharedValue }

// Allocate returns a new zero value. A small one comes from arena, if that is not nil.
func (n *Node) Allocate(arena *mem.Arena) unsafe.Pointer {
	if arena != nil && n.mayShareBlock() {
		return arena.Zeros(n.Size)
	}
	return n.New()
}

// Resize gives the slice at p a new length, and returns its elements. Those
// past its old length are zero, or will be wholly overwritten. A small slice
// may come from arena, if that is not nil.
func (n *Node) Resize(p unsafe.Pointer, length int, arena *mem.Arena) unsafe.Pointer {
	elem := n.Elem.Only().Node
	old := mem.ElementsAt(p)
	capacity := mem.Capacity(p)
	if !elem.Overwritten {
		for i := old.Len; i < min(length, capacity); i++ {
			elem.Wipe(mem.Index(old.Data, i, elem.Size))
		}
	}
	if length > capacity {
		size := uintptr(length) * elem.Size
		isShareable := elem.Overwritten && elem.mayShareBlock() && size <= mem.MaxShared
		if arena != nil && isShareable {
			mem.SetElements(p, mem.Elements{Data: arena.Zeros(size), Len: length})
		} else {
			n.At(p).Grow(length - old.Len)
		}
	}
	mem.SetLength(p, length)
	return mem.ElementsAt(p).Data
}

// SetBytes makes the []byte at p a copy of text, which is part of input. It
// reuses the slice's memory, unless that is the input's too.
func SetBytes(p unsafe.Pointer, text, input []byte, arena *mem.Arena) {
	b := (*[]byte)(p)
	if mem.Overlap((*b)[:cap(*b)], input) {
		*b = nil
	}
	if size := uintptr(len(text)); arena != nil && len(text) > cap(*b) && size <= mem.MaxShared {
		*b = mem.Bytes(arena.Zeros(size), size)
	}
	*b = append((*b)[:0], text...)
}

// GrowthCost is how many times its size an element is charged in a slice whose
// count is not known in advance. Such a slice is copied as it grows, by a quarter or more each time.
const GrowthCost = 6

// RestCount returns how many elements of a slice with RestElemBytes begin in so many
// bytes. The last may be cut off.
func (n *Node) RestCount(bytes int) uint64 {
	count := uint64(bytes) / n.RestElemBytes
	if uint64(bytes)%n.RestElemBytes != 0 {
		count++
	}
	return count
}
