package pkrt

import (
	"encoding/binary"

	"github.com/pkwire/pk/internal/generated"
)

// An Out is a place in the output.
type Out struct {
	Pos  int  // the index of the next byte; negative once the put has stopped
	Flag int  // the index of the open flag byte, or of any byte up to Pos if Free is 0
	Free uint // the bits that are left in the flag byte
}

// An In is a place in the input.
type In struct {
	Pos  int    // the index of the next byte; negative once the get has declined
	Flag int    // the index of the open flag byte, if Free is not 0
	Free uint   // the bits that are left in the flag byte
	Held uint64 // those bits, lowest first
}

// Package generated calls puts and gets with its own types, which must be laid out alike.
var (
	_ = generated.Out(Out{})
	_ = generated.In(In{})
)

// Decline returns the cursor of a put that leaves its value to pk.
func (Out) Decline() Out { return Out{Pos: generated.Declined} }

// NoRoom returns the cursor of a put that needs a larger buffer.
func (Out) NoRoom() Out { return Out{Pos: generated.NoRoom} }

// Decline returns the cursor of a get that leaves its input to pk.
func (In) Decline() In { return In{Pos: generated.Declined} }

// StoreBits writes up to 56 bits, which Pass must then pass. b must have 8 bytes of room.
func (at Out) StoreBits(b []byte, bits uint64) {
	b[at.Flag] |= byte(bits << 8 >> (at.Free & 7))
	binary.LittleEndian.PutUint64(b[at.Pos:at.Pos+8:at.Pos+8], bits>>(at.Free&7))
}

// Pass returns the place after width more bits.
func (at Out) Pass(width uint) Out {
	opened := int((width + 7 - at.Free) >> 3)
	end := at.Pos + opened

	// The mask stands for a branch on whether a byte was opened, which is hard to predict.
	return Out{end, at.Flag + (end-1-at.Flag)&(-opened>>8), (at.Free - width) & 7}
}

// PeekByte returns the next 8 bits or more, with zeros past the end of b.
func (at In) PeekByte(b []byte) uint64 {
	if uint(at.Pos) < uint(len(b)) {
		return at.Held | uint64(b[at.Pos])<<(at.Free&7)
	}
	return at.Held
}

// Peek is PeekByte for 56 bits.
func (at In) Peek(b []byte) (bits uint64) {
	b = b[at.Pos:]
	if len(b) >= 8 {
		bits = binary.LittleEndian.Uint64(b)
	} else {
		for i, c := range b {
			bits |= uint64(c) << (8 * i & 63)
		}
	}
	return at.Held | bits<<(at.Free&7)
}

// Word returns the next 8 bytes for [Gather], with zeros past the end of b. Where
// that cannot be done with one load, it returns a word that Gather refuses.
func (at In) Word(b []byte) uint64 {
	if uint(at.Pos+8) <= uint(len(b)) {
		return binary.LittleEndian.Uint64(b[at.Pos : at.Pos+8 : at.Pos+8])
	}
	if len(b) < 8 || at.Pos >= len(b) {
		return 1<<64 - 1
	}
	return binary.LittleEndian.Uint64(b[len(b)-8:]) >> ((at.Pos - len(b)) * 8 & 63)
}

// Pass returns the place after the first width bits of those that were just
// peeked. The caller checks that the place is within the input.
func (at In) Pass(peeked uint64, width uint) In {
	end := at.Pos + int((width+7-at.Free)>>3)
	if at.Free < width {
		at.Flag = end - 1
	}
	free := (at.Free - width) & 7
	return In{end, at.Flag, free, peeked >> (width & 63) & (1<<free - 1)}
}

// Bit returns 1 for true, and 0 for false.
func Bit(b bool) (bit uint64) {
	if b {
		bit = 1
	}
	return bit
}
