package engine

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A numberRun is the fast path of a delta through neighbouring fields that are
// numbers, or structs of them. It compares them all first, then visits only
// those that changed, so it writes no bit that it must take back.
type numberRun struct {
	fields  int // of the record
	numbers []runNumber
	probes  [4][]probe // of the numbers of 1, 2, 4 and 8 bytes
	tokens  []runToken
	widths  [maxRunTokens]uint8 // of the numbers' codes

	// gaps[i][j] is the changed bits that lead to number j, if the last number
	// to change was i-1. A j past the last number is the end of the run.
	gaps [][maxRunTokens + 1]gap
}

// maxRunTokens keeps a gap within 32 bits, and the table of them small.
const maxRunTokens = 32

type runNumber struct {
	offset uintptr
	num    *quant.Number
}

// A probe tells whether a number changed.
type probe struct {
	offset     uintptr
	index, bit uint32 // its place in the run

	// The value less low serves as its code, if that is below count.
	low, count uint64
}

// A runToken is a field, at any depth, in the order of its changed bit.
type runToken struct {
	first, end int // the numbers that it is or holds
	inner      int // how many tokens follow from inside it
}

type gap struct {
	bits  uint32
	width uint8
}

// findRuns gives each field that starts a run of numbers that run.
func (r *record) findRuns() {
	var run *numberRun
	for i := range r.fields {
		f := &r.fields[i]
		count := countRunTokens(f)
		if count > maxRunTokens {
			run = nil
			continue
		}
		if run == nil || len(run.tokens)+count > maxRunTokens {
			run = new(numberRun)
			f.run = run
		}
		run.fields++
		run.add(f, 0)
	}
	for i := range r.fields {
		if run := r.fields[i].run; run != nil {
			run.fillGaps()
		}
	}
}

// countRunTokens returns more than maxRunTokens if f cannot be in a run.
func countRunTokens(f *field) int {
	switch n := f.node; {
	case f.Presence == schema.NotZero:
	case n.Kind == schema.Number:
		return 1
	case n.Kind == schema.Struct && len(n.fields.fields) > 0:
		count := 1
		for i := 0; i < len(n.fields.fields) && count <= maxRunTokens; i++ {
			count += countRunTokens(&n.fields.fields[i])
		}
		return count
	}
	return maxRunTokens + 1
}

func (run *numberRun) add(f *field, offset uintptr) {
	n, first, at := f.node, len(run.numbers), len(run.tokens)
	run.tokens = append(run.tokens, runToken{})
	if offset += f.Offset; n.Kind == schema.Struct {
		for i := range n.fields.fields {
			run.add(&n.fields.fields[i], offset)
		}
	} else {
		num, p, mask := n.Number, probe{offset: offset, index: uint32(first), bit: 1 << first}, wire.Mask(uint(n.size)*8)
		if num.Mode == quant.Integer || num.Verbatim() {
			p.low, p.count = num.Low, max(num.Span, num.Span+1)
			if num.Mode == quant.IEEE {
				p.count = max(mask, mask+1)
			}
		}
		class := bits.TrailingZeros(uint(n.size))
		run.probes[class] = append(run.probes[class], p)
		run.numbers, run.widths[first] = append(run.numbers, runNumber{offset, num}), uint8(n.deltaWidth())
	}
	run.tokens[at] = runToken{first, len(run.numbers), len(run.tokens) - at - 1}
}

func (run *numberRun) fillGaps() {
	count := len(run.numbers)
	for from := range count + 1 {
		var row [maxRunTokens + 1]gap
		for to := from; to <= count; to++ {
			g := &row[to]
			for i := 0; i < len(run.tokens) && run.tokens[i].first <= to; i++ {
				switch t := run.tokens[i]; {
				case t.first < from: // written already
				case t.end > to:
					g.bits, g.width = g.bits|1<<g.width, g.width+1
				default:
					g.width, i = g.width+1, i+t.inner
				}
			}
		}
		run.gaps = append(run.gaps, row)
	}
}

func (x *differ) numbers(run *numberRun, base, v unsafe.Pointer) outcome {
	found := compare[uint8](comparison{}, run.probes[0], base, v, &x.differences)
	found = compare[uint32](found, run.probes[2], base, v, &x.differences)
	if len(run.probes[1]) > 0 {
		found = compare[uint16](found, run.probes[1], base, v, &x.differences)
	}
	if len(run.probes[3]) > 0 {
		found = compare[uint64](found, run.probes[3], base, v, &x.differences)
	}
	moved := found.moved &^ found.odd
	for odd := found.odd; odd != 0; odd &= odd - 1 {
		i := bits.TrailingZeros32(odd)
		from, to, ok := run.numbers[i].codes(base, v)
		if !ok {
			return failed
		}
		if x.differences[i] = to - from; from != to {
			moved |= 1 << i
		}
	}
	if moved == 0 {
		x.put(0, uint(run.gaps[0][len(run.numbers)].width))
		return same
	}
	x.flush()
	left, next := x.stream(run, moved)
	for ; left != 0; left &= left - 1 {
		i := bits.TrailingZeros32(left)
		g := run.gaps[next][i]
		x.difference(uint64(g.bits), uint(g.width), x.differences[i], uint(run.widths[i]))
		next = i + 1
	}
	x.put(0, uint(run.gaps[next][len(run.numbers)].width))
	return changed
}

// stream writes the numbers in left as difference does, for as long as it can
// store whole words at the end of the buffer, which needs no branch. It returns
// those that remain, and the number after the last that it wrote.
func (x *differ) stream(run *numberRun, left uint32) (_ uint32, next int) {
	w := &x.e.w
	buf, at, used := w.Buf[:cap(w.Buf)], len(w.Buf), -w.Free&7
	var word uint64
	if used > 0 {
		if at--; at != w.Flag {
			return left, 0
		}
		word = uint64(buf[at])
	}
	for ; left != 0; left &= left - 1 {
		i := bits.TrailingZeros32(left) & (maxRunTokens - 1)
		g := run.gaps[next][i]
		code, codeWidth, low, size := differenceCode(x.differences[i], uint(run.widths[i]))
		lowAt := used + uint(g.width) + codeWidth
		if lowAt+size > 63 || len(buf)-at < 8 {
			break
		}
		word |= (uint64(g.bits)|code<<(g.width&63))<<(used&7) | low<<(lowAt&63)
		binary.LittleEndian.PutUint64(buf[at:], word)
		used, next = lowAt+size, i+1
		word, at, used = word>>(used&56), at+int(used/8), used%8
	}
	w.Buf, w.Flag, w.Free = buf[:at+int(used+7)/8], at, -used&7
	return left, next
}

// A comparison has a bit for each number that differs in memory, and for each
// that is not its own code.
type comparison struct{ moved, odd uint32 }

func compare[T uint8 | uint16 | uint32 | uint64](found comparison, probes []probe, base, v unsafe.Pointer, differences *[maxRunTokens]uint64) comparison {
	for i := range probes {
		p := &probes[i]
		from, to := uint64(*(*T)(unsafe.Add(base, p.offset))-T(p.low)), uint64(*(*T)(unsafe.Add(v, p.offset))-T(p.low))
		bit := p.bit
		if from >= p.count || to >= p.count {
			found.odd |= bit
		}
		if differences[p.index%maxRunTokens] = to - from; from == to {
			bit = 0
		}
		found.moved |= bit
	}
	return found
}

func (n *runNumber) codes(base, v unsafe.Pointer) (from, to uint64, ok bool) {
	old, now := loadRaw(unsafe.Add(base, n.offset), n.num.Go), loadRaw(unsafe.Add(v, n.offset), n.num.Go)
	if to, ok = n.num.StableCode(now, false); ok && old != now {
		from, ok = n.num.StableCode(old, false)
		return from, to, ok
	}
	return to, to, ok
}
