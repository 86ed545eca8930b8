package engine

import (
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/wire"
)

// decodeKernel is the twin of encodeKernel. A group is only peeked at until it
// closes, so the general path can take it again from its start.
func decodeKernel(d *Decoder, pr *program, c *cursor) bool {
	var (
		r       = &d.r
		s, p    = c.step, c.p
		in, pos = unsafe.Pointer(unsafe.SliceData(r.Data)), r.Pos
		bits, n uint64 // what is left of the open group, and how much of it was used
		v       uint64
	)
	for ; ; s = s.after(1) {
		switch s.op {
		case opEnd:
			if a := pr.absent; a != nil {
				if !a.settled(p) {
					goto stop
				}
				for i := range a.fills {
					a.fills[i].apply(p)
				}
			}
			if c.left == 0 {
				r.Pos = pos
				return true
			}
			c.left--
			s, p = &pr.steps[0], unsafe.Add(p, pr.size)
			fallthrough
		case opBegin:
			if s.width == 0 {
				continue
			}
			bits, n = r.Held|peek(in, pos, len(r.Data))<<(r.Free&7), uint64(s.width)
			if c.header = bits; s.size > 0 {
				s.unpackFlags(p, bits)
			}
			if bits >>= n & 63; !s.closes {
				continue
			}
			fallthrough
		case opClose:
			free := uint64(r.Free)
			if n > free {
				next := pos + int((n+7-free)/8)
				if next > len(r.Data) {
					goto stop
				}
				pos, r.Flag = next, next-1
			}
			free = (free - n) & 7
			r.Free, r.Held = uint(free), bits&(1<<free-1)
			if !s.reopens {
				continue
			}
			fallthrough
		case opOpen:
			bits, n = r.Held|peek(in, pos, len(r.Data))<<(r.Free&7), 0
		case opFlags:
			s.unpackFlags(p, c.header)
		case opInt1, opInt2, opInt4, opInt8:
			if v = s.value; ^c.header&s.bit == 0 {
				if v = (bits - s.bias) & s.mask; v > s.span {
					goto stop
				}
				v, bits, n = v+s.low, bits>>(s.width&63), n+uint64(s.width)
			}
			store(unsafe.Add(p, s.offset), uintptr(s.size), v)
		case opFloat:
			if v = bits & s.mask; v > s.num.Grid.Steps {
				goto stop
			}
			*(*float32)(unsafe.Add(p, s.offset)) = float32(s.num.Grid.Value(v))
			bits, n = bits>>(s.width&63), n+uint64(s.width)
		case opSkip:
			if at := unsafe.Add(p, s.offset); c.header&s.bit == 0 {
				put32(at, uint32(s.value))
				put32(unsafe.Add(at, s.shift), uint32(s.low))
				s = s.after(s.size)
			}
		case opCopy1:
			if pos == len(r.Data) {
				goto stop
			}
			*(*byte)(unsafe.Add(p, s.offset)) = *(*byte)(unsafe.Add(in, pos))
			pos++
		case opCopy2:
			if len(r.Data)-pos < s.size {
				goto stop
			}
			moveEnds[[2]byte](unsafe.Add(p, s.offset), unsafe.Add(in, pos), s.size)
			pos += s.size
		case opCopy4:
			if len(r.Data)-pos < s.size {
				goto stop
			}
			moveEnds[[4]byte](unsafe.Add(p, s.offset), unsafe.Add(in, pos), s.size)
			pos += s.size
		case opCopy8:
			if len(r.Data)-pos < s.size {
				goto stop
			}
			moveEnds[[8]byte](unsafe.Add(p, s.offset), unsafe.Add(in, pos), s.size)
			pos += s.size
		case opCopy16:
			if len(r.Data)-pos < s.size {
				goto stop
			}
			moveEnds[[16]byte](unsafe.Add(p, s.offset), unsafe.Add(in, pos), s.size)
			pos += s.size
		case opCopy:
			if len(r.Data)-pos < s.size {
				goto stop
			}
			moveLong(unsafe.Add(p, s.offset), unsafe.Add(in, pos), s.size)
			pos += s.size
		case opOption:
			sent := nonzero(c.header & s.bit)
			if len(r.Data)-pos < s.size&int(sent) {
				goto stop
			}
			store(unsafe.Add(p, s.offset), uintptr(s.size), peek(in, pos, len(r.Data))&sent|s.value&^sent)
			pos += s.size & int(sent)
		case opVarint:
			var size int
			if v, size = getUvarint(peek(in, pos, len(r.Data))); size == 0 || len(r.Data)-pos < size {
				goto stop
			}
			*(*uint64)(unsafe.Add(p, s.offset)) = wire.Unzigzag(v)
			pos += size
		case opString:
			text := (*string)(unsafe.Add(p, s.offset))
			if ^c.header&s.bit != 0 {
				if len(*text) != 0 {
					*text = ""
				}
				continue
			}
			if pos == len(r.Data) {
				goto stop
			}
			size := int(*(*byte)(unsafe.Add(in, pos)))
			if size == 0 {
				*text, pos = "", pos+1
				continue
			}
			if size > s.size || size >= len(r.Data)-pos || size >= len(d.arena)-d.arenaUsed || uint64(size) > d.budget {
				goto stop
			}
			src, dst := unsafe.Add(in, pos+1), unsafe.Add(unsafe.Pointer(unsafe.SliceData(d.arena)), d.arenaUsed)
			pos, d.budget = pos+1+size, d.budget-uint64(size)
			if len(*text) == size && holdsText(src, *text) {
				continue
			}
			switch d.arenaUsed += size; {
			case size >= 16:
				moveLong(dst, src, size)
			case size >= 8:
				moveEnds[[8]byte](dst, src, size)
			case size >= 4:
				moveEnds[[4]byte](dst, src, size)
			default:
				moveTiny(dst, src, size)
			}
			*text = unsafe.String((*byte)(dst), size)
		case opTime:
			flag, free, held, at := r.Flag, r.Free, r.Held, pos
			if free == 0 {
				flag, free, held, at = pos, 8, peek(in, pos, len(r.Data))&0xff, pos+1
			}
			seconds, size := getUvarint(peek(in, at, len(r.Data)))
			nanos := uint32(peek(in, at+size, len(r.Data)) & -(held & 1))
			if at += size + int(held&1)*4; size == 0 || at > len(r.Data) || nanos >= 1e9 {
				goto stop
			}
			r.Flag, r.Free, r.Held, pos = flag, free-1, held>>1, at
			*(*time.Time)(unsafe.Add(p, s.offset)) = time.Unix(int64(wire.Unzigzag(seconds)), int64(nanos)).UTC()
		default:
			goto stop
		}
	}

stop:
	r.Pos, c.step, c.p = pos, s.after(s.groupStart-s.index), p
	return false
}

// unpackFlags sets a run of bools from the header.
func (s *step) unpackFlags(p unsafe.Pointer, header uint64) {
	at, run := unsafe.Add(p, s.offset), byte((header^s.value)>>(s.shift&63))
	// With fewer than four, the first is written more than once, and last.
	*(*byte)(unsafe.Add(at, s.fourth)) = run >> 3 & 1
	*(*byte)(unsafe.Add(at, s.third)) = run >> 2 & 1
	*(*byte)(unsafe.Add(at, s.second)) = run >> 1 & 1
	*(*byte)(at) = run & 1
}

// peek returns the 8 bytes of the input at pos, with zeros for any past its end.
func peek(in unsafe.Pointer, pos, end int) (v uint64) {
	if end-pos >= 8 {
		return get64(unsafe.Add(in, pos))
	}
	for ; end > pos; end-- {
		v = v<<8 | uint64(*(*byte)(unsafe.Add(in, end-1)))
	}
	return v
}

// getUvarint decodes the uvarint at the start of 8 bytes. The size is 0 if it
// is longer than that, or not in its shortest form.
func getUvarint(bytes uint64) (v uint64, size int) {
	for ; bytes&0x80 != 0; bytes, size = bytes>>8, size+1 {
		v |= bytes & 0x7f << (7 * size & 63)
	}
	if size > 0 && bytes&0x7f == 0 {
		return 0, 0
	}
	return v | bytes&0x7f<<(7*size&63), size + 1
}

// holdsText reports whether the bytes at p are those of text.
func holdsText(p unsafe.Pointer, text string) bool {
	for i := range len(text) {
		if *(*byte)(unsafe.Add(p, i)) != text[i] {
			return false
		}
	}
	return true
}
