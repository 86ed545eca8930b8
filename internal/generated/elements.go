package generated

import (
	"encoding/binary"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
)

// This file moves many elements at once.

// LittleEndian reports whether numbers lie in memory as they do on the wire.
var LittleEndian = mem.LittleEndian

// Memory views the elements of s as bytes. They must hold no pointer.
func Memory[E any](s []E) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
}

// PutMemory copies memory to b at pos, and returns the position after it, or NoRoom.
func PutMemory(b []byte, pos int, memory []byte) int {
	if len(memory) > len(b)-pos {
		return NoRoom
	}
	if len(memory) > 0 {
		mem.Move(unsafe.Pointer(&b[pos]), unsafe.Pointer(&memory[0]), len(memory))
	}
	return pos + len(memory)
}

// GetMemory undoes PutMemory, or returns Declined.
func GetMemory(b []byte, pos int, memory []byte) int {
	if len(memory) > len(b)-pos {
		return Declined
	}
	if len(memory) > 0 {
		mem.Move(unsafe.Pointer(&memory[0]), unsafe.Pointer(&b[pos]), len(memory))
	}
	return pos + len(memory)
}

// MaxBools is the most bools that PackBools and UnpackBools take.
const MaxBools = 56

// PackBools returns the memory of 1 to MaxBools bools as bits, lowest first.
func PackBools(bools []byte) (packed uint64) {
	// The product gathers the lowest bit of each byte in the top byte.
	gather := func(word uint64) uint64 { return word * 0x0102040810204080 >> 56 }
	count := len(bools)
	switch {
	case count < 4:
		middle, last := count>>1, count-1
		return uint64(bools[0]) | uint64(bools[middle])<<(middle&63) | uint64(bools[last])<<(last&63)
	case count < 8: // the two loads overlap
		first, last := binary.LittleEndian.Uint32(bools), binary.LittleEndian.Uint32(bools[count-4:])
		return gather(uint64(first) | uint64(last)<<(8*(count-4)&63))
	}
	for i := 0; i < count-8; i += 8 {
		packed |= gather(binary.LittleEndian.Uint64(bools[i:])) << (i & 63)
	}
	return packed | gather(binary.LittleEndian.Uint64(bools[count-8:]))<<((count-8)&63)
}

// UnpackBools undoes PackBools. It ignores any further bits.
func UnpackBools(bools []byte, packed uint64) {
	// Each byte gets a copy of the eight bits and keeps its own. The sum carries that bit to the top.
	scatter := func(bits uint64) uint64 {
		return (bits&0xff*0x0101010101010101&0x8040201008040201 + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101
	}
	count := len(bools)
	switch {
	case count < 4:
		middle, last := count>>1, count-1
		bools[0] = byte(packed & 1)
		bools[middle] = byte(packed >> (middle & 63) & 1)
		bools[last] = byte(packed >> (last & 63) & 1)
	case count < 8:
		word := scatter(packed)
		binary.LittleEndian.PutUint32(bools, uint32(word))
		binary.LittleEndian.PutUint32(bools[count-4:], uint32(word>>(8*(count-4)&63)))
	default:
		for i := 0; i < count-8; i += 8 {
			binary.LittleEndian.PutUint64(bools[i:], scatter(packed>>(i&63)))
		}
		binary.LittleEndian.PutUint64(bools[count-8:], scatter(packed>>((count-8)&63)))
	}
}
