package engine

import (
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/wire"
)

// encodeKernel runs pr from c, and reports whether it reached the end. If not,
// c is at a step for the general path to take.
//
// It is one function, and calls nothing that is not inlined: a single call
// would make the compiler save the registers at every step.
func encodeKernel(w *wire.Writer, pr *program, c *cursor) bool {
	var (
		s, p     = c.step, c.p
		out, pos = unsafe.Pointer(unsafe.SliceData(w.Buf)), len(w.Buf)
		bits, n  uint64 // the open group
		v        uint64
	)
	if cap(w.Buf)-pos < pr.room {
		return false
	}
	for ; ; s = s.after(1) {
		switch s.op {
		case opEnd:
			if c.header != 0 {
				w.Buf = w.Buf[:pos]
				w.Fill(c.mark, c.header)
			}
			if c.left == 0 {
				w.Buf = w.Buf[:pos]
				return true
			}
			c.left--
			s, p = &pr.steps[0], unsafe.Add(p, pr.size)
			if cap(w.Buf)-pos < pr.room {
				goto stop
			}
			fallthrough
		case opBegin:
			c.header = 0
			if s.width == 0 {
				continue
			}
			c.mark = wire.Mark{Pos: pos, Flag: w.Flag, Free: w.Free}
			if bits, n = 0, uint64(s.width); s.size > 0 {
				bits = s.packFlags(p)
			}
			if !s.closes {
				continue
			}
			fallthrough
		case opClose:
			free := uint64(w.Free)
			if free != 0 {
				*(*byte)(unsafe.Add(out, w.Flag)) |= byte(bits << 8 >> (free & 7))
			}
			if n > free {
				put64(unsafe.Add(out, pos), bits>>(free&7))
				pos += int((n + 7 - free) / 8)
				w.Flag = pos - 1
			}
			w.Free, bits, n = uint(free-n)&7, 0, 0
		case opFlags:
			bits |= s.packFlags(p)
		case opInt1:
			raw := *(*uint8)(unsafe.Add(p, s.offset))
			if v = uint64(raw - uint8(s.low)); uint64(raw) != s.value {
				goto integer
			}
		case opInt2:
			raw := *(*uint16)(unsafe.Add(p, s.offset))
			if v = uint64(raw - uint16(s.low)); uint64(raw) != s.value {
				goto integer
			}
		case opInt4:
			raw := *(*uint32)(unsafe.Add(p, s.offset))
			if v = uint64(raw - uint32(s.low)); uint64(raw) != s.value {
				goto integer
			}
		case opInt8:
			raw := *(*uint64)(unsafe.Add(p, s.offset))
			if v = raw - s.low; raw != s.value || s.bit == 0 {
				goto integer
			}
		case opFloat:
			f := float64(*(*float32)(unsafe.Add(p, s.offset)))
			if !(f >= s.num.Min && f <= s.num.Max) {
				goto stop
			}
			bits |= s.num.Grid.Code(f) << (n & 63)
			n += uint64(s.width)
		case opSkip:
			if at := unsafe.Add(p, s.offset); get32(at) == uint32(s.value) && get32(unsafe.Add(at, s.shift)) == uint32(s.low) {
				s = s.after(s.size)
			}
		case opOpen:
		case opCopy1:
			*(*byte)(unsafe.Add(out, pos)) = *(*byte)(unsafe.Add(p, s.offset))
			pos++
		case opCopy2:
			moveEnds[[2]byte](unsafe.Add(out, pos), unsafe.Add(p, s.offset), s.size)
			pos += s.size
		case opCopy4:
			moveEnds[[4]byte](unsafe.Add(out, pos), unsafe.Add(p, s.offset), s.size)
			pos += s.size
		case opCopy8:
			moveEnds[[8]byte](unsafe.Add(out, pos), unsafe.Add(p, s.offset), s.size)
			pos += s.size
		case opCopy16:
			moveEnds[[16]byte](unsafe.Add(out, pos), unsafe.Add(p, s.offset), s.size)
			pos += s.size
		case opCopy:
			moveLong(unsafe.Add(out, pos), unsafe.Add(p, s.offset), s.size)
			pos += s.size
		case opOption:
			v = load(unsafe.Add(p, s.offset), uintptr(s.size))
			put64(unsafe.Add(out, pos), v)
			sent := nonzero(v ^ s.value)
			c.header |= s.bit & sent
			pos += s.size & int(sent)
		case opVarint:
			pos += putUvarint(unsafe.Add(out, pos), wire.Zigzag(*(*uint64)(unsafe.Add(p, s.offset))))
		case opString:
			text := *(*string)(unsafe.Add(p, s.offset))
			if len(text) == 0 && s.bit != 0 {
				continue
			}
			src, size := unsafe.Pointer(unsafe.StringData(text)), len(text)
			if size > s.size || cap(w.Buf)-pos-size < pr.room {
				goto stop
			}
			c.header |= s.bit
			*(*byte)(unsafe.Add(out, pos)) = byte(size)
			dst := unsafe.Add(out, pos+1)
			switch pos += 1 + size; {
			case size >= 16:
				moveLong(dst, src, size)
			case size >= 8:
				moveEnds[[8]byte](dst, src, size)
			case size >= 4:
				moveEnds[[4]byte](dst, src, size)
			case size > 0:
				moveTiny(dst, src, size)
			}
		case opTime:
			t := (*time.Time)(unsafe.Add(p, s.offset))
			if w.Free == 0 {
				*(*byte)(unsafe.Add(out, pos)) = 0
				w.Flag, w.Free, pos = pos, 8, pos+1
			}
			pos += putUvarint(unsafe.Add(out, pos), wire.Zigzag(uint64(t.Unix())))
			if nanos := t.Nanosecond(); nanos != 0 {
				*(*byte)(unsafe.Add(out, w.Flag)) |= 1 << (-w.Free & 7)
				put32(unsafe.Add(out, pos), uint32(nanos))
				pos += 4
			}
			w.Free--
		default:
			goto stop
		}
		continue

	integer:
		if v > s.span {
			goto stop
		}
		if s.bit != 0 {
			c.header |= s.bit
		}
		bits |= (v + s.bias) & s.mask << (n & 63)
		n += uint64(s.width)
	}

stop:
	w.Buf, c.step, c.p, c.bits, c.width = w.Buf[:pos], s, p, bits, uint(n)
	return false
}

// packFlags returns the header bits of a run of bools.
func (s *step) packFlags(p unsafe.Pointer) uint64 {
	at := unsafe.Add(p, s.offset)
	// With fewer than four, some are read twice, and masked out.
	run := uint32(*(*byte)(at)) | uint32(*(*byte)(unsafe.Add(at, s.second)))<<1 |
		uint32(*(*byte)(unsafe.Add(at, s.third)))<<2 | uint32(*(*byte)(unsafe.Add(at, s.fourth)))<<3
	return uint64(run)<<(s.shift&63)&s.bit ^ s.value
}

// nonzero returns all ones if v is not zero, and else zero, without a branch.
func nonzero(v uint64) uint64 { return uint64(int64(v|-v) >> 63) }

func putUvarint(out unsafe.Pointer, v uint64) (size int) {
	for ; v >= 0x80; size, v = size+1, v>>7 {
		*(*byte)(unsafe.Add(out, size)) = byte(v) | 0x80
	}
	*(*byte)(unsafe.Add(out, size)) = byte(v)
	return size + 1
}
