package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// run writes count records that lie one after another, and returns how many it
// finished.
func (e *Encoder) run(pr *program, first unsafe.Pointer, count int) int {
	w := &e.w
	for i := range count {
		p := index(first, i, pr.size)
		var header uint64
		at := w.Mark()
		if pr.header > 0 {
			w.Bits(gatherFlags(pr.flags, p), pr.header)
		}
		for j := range pr.steps {
			s := &pr.steps[j]
			if used := len(w.Buf); cap(w.Buf)-used > s.room {
				src, out := unsafe.Add(p, s.offset), end(w.Buf)
				size := s.size
				switch s.op {
				case opCopy1:
					*(*byte)(out) = *(*byte)(src)
				case opCopy2:
					moveEnds[[2]byte](out, src, size)
				case opCopy4:
					moveEnds[[4]byte](out, src, size)
				case opCopy8:
					moveEnds[[8]byte](out, src, size)
				case opCopy16:
					moveEnds[[16]byte](out, src, size)
				case opCopy:
					copy(bytesAt(out, uintptr(size)), bytesAt(src, uintptr(size)))
				case opOption:
					v := load(src, uintptr(size))
					put64(out, v)
					sent := nonzero(v ^ s.value)
					header |= s.bit & sent
					size &= int(sent)
				case opString:
					text := *(*string)(src)
					if len(text) == 0 && s.bit != 0 {
						continue
					}
					if len(text) > size || len(text) >= cap(w.Buf)-used {
						goto general
					}
					header |= s.bit
					*(*byte)(out) = byte(len(text))
					size = 1 + len(text)
					if len(text) > 0 {
						copy(w.Buf[used+1:used+size], text)
					}
				case opVarint:
					w.Uvarint(wire.Zigzag(*(*uint64)(src)))
					continue
				case opBits:
					codes, ok := gather(s.parts, p)
					if !ok {
						goto general
					}
					w.Bits(codes, uint(size))
					continue
				default:
					goto general
				}
				w.Buf = w.Buf[:used+size]
				continue
			}
		general:
			for k := range s.leaves {
				l := &s.leaves[k]
				bit, ok := e.field(l.field, unsafe.Add(p, l.offset))
				if !ok {
					e.in(l.path)
					return i
				}
				if bit {
					header |= s.bit
				}
			}
		}
		if header != 0 {
			w.Fill(at, header)
		}
	}
	return count
}

// run reads count records, paying off owed bits for each, and returns how many
// it finished.
func (d *Decoder) run(pr *program, first unsafe.Pointer, count int, owed uint64) int {
	r := &d.r
	for i := range count {
		p := index(first, i, pr.size)
		d.owed -= owed
		var header uint64
		if pr.header > 0 {
			var ok bool
			if header, ok = r.Bits(pr.header); !ok {
				d.short(r.Pos)
				d.in(pr.path)
				return i
			}
			scatterFlags(pr.flags, p, header)
		}
		for j := range pr.steps {
			s := &pr.steps[j]
			dst, size := unsafe.Add(p, s.offset), s.size
			left := len(r.Data) - r.Pos
			if s.op <= opCopy {
				if s.op == opGeneral || left < size {
					goto general
				}
				in := unsafe.Add(unsafe.Pointer(unsafe.SliceData(r.Data)), r.Pos)
				r.Pos += size
				switch s.op {
				case opCopy1:
					*(*byte)(dst) = *(*byte)(in)
				case opCopy2:
					moveEnds[[2]byte](dst, in, size)
				case opCopy4:
					moveEnds[[4]byte](dst, in, size)
				case opCopy8:
					moveEnds[[8]byte](dst, in, size)
				case opCopy16:
					moveEnds[[16]byte](dst, in, size)
				default:
					copy(bytesAt(dst, uintptr(size)), bytesAt(in, uintptr(size)))
				}
				continue
			}
			switch s.op {
			case opOption:
				if left >= 8 {
					sent := nonzero(header & s.bit)
					v := get64(unsafe.Add(unsafe.Pointer(unsafe.SliceData(r.Data)), r.Pos))
					store(dst, uintptr(size), v&sent|s.value&^sent)
					r.Pos += size & int(sent)
					continue
				}
			case opString:
				if ^header&s.bit != 0 {
					if len(*(*string)(dst)) != 0 {
						*(*string)(dst) = ""
					}
					continue
				}
				if left > 0 {
					if length := int(r.Data[r.Pos]); length <= size && length < left && uint64(length) <= d.budget {
						text := r.Data[r.Pos+1:][:length]
						r.Pos += 1 + length
						d.budget -= uint64(length)
						if *(*string)(dst) != string(text) {
							*(*string)(dst) = d.newString(text)
						}
						continue
					}
				}
			case opVarint:
				if v, status := r.Uvarint(); status == wire.OK {
					*(*uint64)(dst) = wire.Unzigzag(v)
					continue
				}
			case opBits:
				pos, flag, free, held := r.Pos, r.Flag, r.Free, r.Held
				if codes, ok := r.Bits(uint(size)); ok && scatter(s.parts, p, codes) {
					continue
				}
				r.Pos, r.Flag, r.Free, r.Held = pos, flag, free, held
			}
		general:
			for k := range s.leaves {
				l := &s.leaves[k]
				if !d.field(l.field, unsafe.Add(p, l.offset), l.Presence == schema.Always || header&s.bit != 0) {
					d.in(l.path)
					return i
				}
			}
		}
		for k := range pr.absent {
			l := &pr.absent[k]
			l.node.reset(unsafe.Add(p, l.offset), toDefault)
		}
	}
	return count
}

// nonzero returns all ones if v is not zero, and else zero, without a branch.
func nonzero(v uint64) uint64 { return uint64(int64(v|-v) >> 63) }

func gatherFlags(flags []flag, p unsafe.Pointer) (header uint64) {
	for _, f := range flags {
		header |= uint64(*(*uint8)(unsafe.Add(p, f.offset))^f.fallback) << (f.bit & 63)
	}
	return header
}

func scatterFlags(flags []flag, p unsafe.Pointer, header uint64) {
	for _, f := range flags {
		*(*uint8)(unsafe.Add(p, f.offset)) = uint8(header>>(f.bit&63))&1 ^ f.fallback
	}
}

// gather returns the codes of several bit fields side by side.
func gather(parts []part, p unsafe.Pointer) (codes uint64, ok bool) {
	for i := range parts {
		pt := &parts[i]
		src, num := unsafe.Add(p, pt.offset), pt.num
		switch pt.kind {
		case partInteger:
			if raw := loadRaw(src, num.Go); raw-num.Low <= num.Span {
				codes |= (raw - num.Bias) & pt.mask << (pt.shift & 63)
				continue
			}
		case partFloat32:
			if v := float64(*(*float32)(src)); v >= num.Min && v <= num.Max {
				codes |= num.Grid.Code(v) << (pt.shift & 63)
				continue
			}
		}
		code, ok := pt.node.code(src)
		if !ok {
			return 0, false
		}
		codes |= code << pt.shift
	}
	return codes, true
}

// scatter undoes gather.
func scatter(parts []part, p unsafe.Pointer, codes uint64) bool {
	for i := range parts {
		pt := &parts[i]
		dst, num, code := unsafe.Add(p, pt.offset), pt.num, codes>>(pt.shift&63)&pt.mask
		switch {
		case pt.kind == partInteger && !num.SignedCode && code+num.Bias-num.Low <= num.Span:
			store(dst, num.Go.Size, code+num.Bias)
		case pt.kind == partFloat32 && code <= num.Grid.Steps:
			*(*float32)(dst) = float32(num.Grid.Value(code))
		case !pt.node.setCode(dst, code):
			return false
		}
	}
	return true
}
