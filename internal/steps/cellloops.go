package steps

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/wire"
)

// Each loop here is one function that calls nothing but what is inlined: one call
// would make the compiler save its registers at every cell. What changes rarely
// stays behind a pointer, for the same reason.

// A cellPut is a cursor with the records that are left to write.
type cellPut struct {
	out
	left int

	last  uint64 // as out has it, but within the record in hand
	flags byte   // the open flag byte before that record
}

// put writes records from p on. It leaves k after the last that it has finished.
func (run *cellRun) put(k *cellPut, p unsafe.Pointer) {
	buf, pos := k.buf, k.pos
	k.last = k.out.last
	for k.end-pos >= run.room {
		k.flags = *(*byte)(unsafe.Add(buf, k.last/8))
		var marks uint64
		for i := range run.probes {
			t := &run.probes[i]
			differs := mem.Get64(unsafe.Add(p, t.window))&t.mask ^ t.usual
			marks |= t.bit & uint64(int64(differs|-differs)>>63) // a branch here would be hard to predict
		}
		for i := range run.bools {
			g := &run.bools[i]
			four := uint64(*(*byte)(unsafe.Add(p, g.offsets[0]))) | uint64(*(*byte)(unsafe.Add(p, g.offsets[1])))<<1 |
				uint64(*(*byte)(unsafe.Add(p, g.offsets[2])))<<2 | uint64(*(*byte)(unsafe.Add(p, g.offsets[3])))<<3
			marks |= four<<(g.first&63)&g.mask ^ g.flip
		}
		pending, c := marks, run.puts[marks&run.chooser]
		if c.kind == closeCell { // as after most headers, and this spares a jump through the switch
			w := out{buf: buf, pos: pos, last: k.last}.bits(pending, c.width)
			pos = w.pos
			pending = 0
			c = c.next()
			k.last = w.last
		}
	cells:
		for ; ; c = c.next() {
			var v uint64
			switch c.kind {
			case endCell:
				break cells
			case openCell, fillCell, emptyCell: // which only a get has
				continue
			case closeCell:
				w := out{buf: buf, pos: pos, last: k.last}.bits(pending, c.width)
				pos = w.pos
				k.last = w.last
				pending = 0
				continue
			case bits8Cell:
				v = uint64(*(*uint8)(unsafe.Add(p, c.offset)) - uint8(c.low))
				goto rank
			case bits16Cell:
				v = uint64(*(*uint16)(unsafe.Add(p, c.offset)) - uint16(c.low))
				goto rank
			case bits32Cell:
				v = uint64(*(*uint32)(unsafe.Add(p, c.offset)) - uint32(c.low))
				goto rank
			case bits64Cell:
				v = *(*uint64)(unsafe.Add(p, c.offset)) - c.low
				goto rank
			case copy1Cell:
				mem.MoveTiny(unsafe.Add(buf, pos), unsafe.Add(p, c.offset), int(c.size))
				pos += int(c.size)
				continue
			case copy4Cell:
				mem.MoveEnds[[4]byte](unsafe.Add(buf, pos), unsafe.Add(p, c.offset), int(c.size))
				pos += int(c.size)
				continue
			case copy8Cell:
				mem.MoveEnds[[8]byte](unsafe.Add(buf, pos), unsafe.Add(p, c.offset), int(c.size))
				pos += int(c.size)
				continue
			case copy16Cell:
				mem.MoveEnds[[16]byte](unsafe.Add(buf, pos), unsafe.Add(p, c.offset), int(c.size))
				pos += int(c.size)
				continue
			case copy33Cell:
				mem.MoveLong(unsafe.Add(buf, pos), unsafe.Add(p, c.offset), int(c.size))
				pos += int(c.size)
				continue
			case optionCell:
				mem.Put64(unsafe.Add(buf, pos), c.load(p))
				pos += int(uint64(c.size) & c.ifMarked(marks))
				continue
			case textCell:
				if c.guard&^marks == 0 {
					text := mem.ElementsAt(unsafe.Add(p, c.offset))
					if uint64(text.Len) >= c.span || k.end-pos-text.Len < run.room {
						goto stop
					}
					*(*byte)(unsafe.Add(buf, pos)) = byte(text.Len)
					switch to := unsafe.Add(buf, pos+1); {
					case text.Len > 16:
						mem.MoveLong(to, text.Data, text.Len)
					case text.Len >= 4:
						mem.MoveShort(to, text.Data, text.Len)
					case text.Len > 0:
						mem.MoveTiny(to, text.Data, text.Len)
					}
					pos += 1 + text.Len
				}
				continue
			case varintCell:
				v = (c.load(p) - c.low) & c.goMask
				if v > c.span {
					goto stop
				}
				v += c.low
				if c.zigzag {
					v = wire.Zigzag(v)
				}
				if v < 0x80 {
					*(*byte)(unsafe.Add(buf, pos)) = byte(v)
					pos++
				} else if size := uvarintSize(v); size <= storeSize {
					mem.Put64(unsafe.Add(buf, pos), spread(v)|continuing(size))
					pos += size
				} else {
					goto stop
				}
			}
			continue
		rank:
			if v > c.span {
				goto stop
			}
			pending |= (v + c.base) & c.mask << (c.shift & 63)
		}
		k.pos = pos
		k.out.last = k.last
		k.left--
		if k.left == 0 {
			return
		}
		p = unsafe.Add(p, run.size)
	}
	return
stop:
	*(*byte)(unsafe.Add(buf, k.out.last/8)) = k.flags
}

// A cellGet is a cursor with the records that are left to read.
type cellGet struct {
	in
	left int
	st   *state
	tail tail

	last uint64 // as in has it, but within the record in hand
	text uint64 // the bytes of that record's strings
}

// get reads records to p on. It leaves k after the last that it has finished.
func (run *cellRun) get(k *cellGet, p unsafe.Pointer) {
	buf, pos := k.buf, k.pos
	for k.last = k.in.last; ; p = unsafe.Add(p, run.size) {
		var marks, pending uint64
		if run.width != 0 {
			r := in{buf, pos, k.end, k.last}
			pending = r.window(r.peek(k.tail))
			marks = pending
			for i, bools := 0, run.bools; i < len(bools); i++ {
				g := &bools[i]
				four := byte((marks ^ g.flip) >> (g.first & 63))
				// The first goes last, since it is repeated where there are fewer than four.
				*(*byte)(unsafe.Add(p, g.offsets[3])) = four >> 3 & 1
				*(*byte)(unsafe.Add(p, g.offsets[2])) = four >> 2 & 1
				*(*byte)(unsafe.Add(p, g.offsets[1])) = four >> 1 & 1
				*(*byte)(unsafe.Add(p, g.offsets[0])) = four & 1
			}
		}
		c := run.gets[marks&run.chooser]
		if c.kind == closeCell { // as in put
			r := in{pos: pos, last: k.last}.skip(c.width)
			pos = r.pos
			c = c.next()
			k.last = r.last
			if pos > k.end {
				return
			}
		}
	cells:
		for ; ; c = c.next() {
			var v uint64
			switch c.kind {
			case endCell:
				break cells
			case openCell:
				r := in{buf, pos, k.end, k.last}.skip(c.width)
				pos = r.pos
				k.last = r.last
				if r.declined() {
					return
				}
				pending = r.window(r.peek(k.tail))
			case closeCell:
				r := in{pos: pos, last: k.last}.skip(c.width)
				pos = r.pos
				k.last = r.last
				if pos > k.end {
					return
				}
			case bits8Cell:
				v = c.rank(pending)
				if v > c.span {
					return
				}
				*(*uint8)(unsafe.Add(p, c.offset)) = uint8(v + c.low)
			case bits16Cell:
				v = c.rank(pending)
				if v > c.span {
					return
				}
				*(*uint16)(unsafe.Add(p, c.offset)) = uint16(v + c.low)
			case bits32Cell:
				v = c.rank(pending)
				if v > c.span {
					return
				}
				*(*uint32)(unsafe.Add(p, c.offset)) = uint32(v + c.low)
			case bits64Cell:
				v = c.rank(pending)
				if v > c.span {
					return
				}
				*(*uint64)(unsafe.Add(p, c.offset)) = v + c.low
			case emptyCell:
				if *(*uintptr)(unsafe.Add(p, c.offset)) != 0 {
					return
				}
			case fillCell:
				mem.Store(unsafe.Add(p, c.offset), c.size, c.missing)
			case copy1Cell:
				pos += int(c.size)
				if pos > k.end {
					return
				}
				mem.MoveTiny(unsafe.Add(p, c.offset), unsafe.Add(buf, pos-int(c.size)), int(c.size))
			case copy4Cell:
				pos += int(c.size)
				if pos > k.end {
					return
				}
				mem.MoveEnds[[4]byte](unsafe.Add(p, c.offset), unsafe.Add(buf, pos-int(c.size)), int(c.size))
			case copy8Cell:
				pos += int(c.size)
				if pos > k.end {
					return
				}
				mem.MoveEnds[[8]byte](unsafe.Add(p, c.offset), unsafe.Add(buf, pos-int(c.size)), int(c.size))
			case copy16Cell:
				pos += int(c.size)
				if pos > k.end {
					return
				}
				mem.MoveEnds[[16]byte](unsafe.Add(p, c.offset), unsafe.Add(buf, pos-int(c.size)), int(c.size))
			case copy33Cell:
				pos += int(c.size)
				if pos > k.end {
					return
				}
				mem.MoveLong(unsafe.Add(p, c.offset), unsafe.Add(buf, pos-int(c.size)), int(c.size))
			case optionCell:
				sent := c.ifMarked(marks)
				mem.Store(unsafe.Add(p, c.offset), c.size, in{buf: buf, pos: pos, end: k.end}.peek(k.tail)&sent|c.missing&^sent)
				pos += int(uint64(c.size) & sent)
				if pos > k.end {
					return
				}
			case varintCell:
				v = in{buf: buf, pos: pos, end: k.end}.peek(k.tail)
				stops := ^v & continued
				top := bits.TrailingZeros64(stops) & 56 // the first bit of the last byte
				v &= stops ^ (stops - 1)
				if stops == 0 || (v|1)>>top == 0 {
					return // it is long, or not in its shortest form
				}
				pos += top/8 + 1
				v = gather(v)
				if c.zigzag {
					v = wire.Unzigzag(v)
				}
				mem.Store(unsafe.Add(p, c.offset), c.size, v)
				if v-c.low > c.span || pos > k.end {
					return
				}
			case textCell:
				text, size := (*string)(unsafe.Add(p, c.offset)), 0
				if c.guard&^marks == 0 {
					if pos == k.end {
						return
					}
					size = int(*(*byte)(unsafe.Add(buf, pos)))
					pos++
				}
				if size == 0 {
					if len(*text) != 0 {
						*text = ""
					}
					continue
				}
				k.text += uint64(size)
				if uint64(size) >= c.span || size > k.end-pos || k.text > k.st.memory {
					return
				}
				from := unsafe.Add(buf, pos)
				pos += size
				if len(*text) == size && mem.StartsWith(from, *text) {
					continue // so a steady stream makes no garbage
				}
				if !k.st.arena.Has(size) {
					return
				}
				to := k.st.arena.Take(size)
				switch {
				case size > 16:
					mem.MoveLong(to, from, size)
				case size >= 4:
					mem.MoveShort(to, from, size)
				default:
					mem.MoveTiny(to, from, size)
				}
				*text = unsafe.String((*byte)(to), size)
			}
		}
		k.pos = pos
		k.in.last = k.last
		if k.text != 0 {
			k.st.memory -= k.text
			k.text = 0
		}
		k.left--
		if k.left == 0 {
			return
		}
	}
}
