package engine

import (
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

	// gaps[i][j] is the changed bits that lead to number j, if the last number
	// to change was i-1. A j past the last number is the end of the run.
	gaps [][]gap
}

// maxRunTokens keeps a gap within 32 bits, and the table of them small.
const maxRunTokens = 32

type runNumber struct {
	probe
	size  uintptr
	mask  uint64
	width uint
	num   *quant.Number
}

// A probe tells whether a number changed.
type probe struct {
	offset uintptr
	bit    uint64 // its place in the run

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
		num, p, mask := n.Number, probe{offset: offset, bit: 1 << first}, wire.Mask(uint(n.size)*8)
		if num.Mode == quant.Integer || num.Verbatim() {
			p.low, p.count = num.Low, max(num.Span, num.Span+1)
			if num.Mode == quant.IEEE {
				p.count = max(mask, mask+1)
			}
		}
		class := bits.TrailingZeros(uint(n.size))
		run.probes[class] = append(run.probes[class], p)
		run.numbers = append(run.numbers, runNumber{p, n.size, mask, n.deltaWidth(), num})
	}
	run.tokens[at] = runToken{first, len(run.numbers), len(run.tokens) - at - 1}
}

func (run *numberRun) fillGaps() {
	count := len(run.numbers)
	for from := range count + 1 {
		row := make([]gap, count+1)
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
	moved1, odd1 := compare[uint8](run.probes[0], base, v)
	moved2, odd2 := compare[uint16](run.probes[1], base, v)
	moved4, odd4 := compare[uint32](run.probes[2], base, v)
	moved8, odd8 := compare[uint64](run.probes[3], base, v)
	next := 0
	for left := moved1 | moved2 | moved4 | moved8 | odd1 | odd2 | odd4 | odd8; left != 0; left &= left - 1 {
		i := bits.TrailingZeros64(left)
		n := &run.numbers[i]
		from, to := (load(unsafe.Add(base, n.offset), n.size)-n.low)&n.mask, (load(unsafe.Add(v, n.offset), n.size)-n.low)&n.mask
		if max(from, to) >= n.count {
			var ok bool
			if from, to, ok = n.codes(base, v); !ok {
				return failed
			}
			if from == to {
				continue
			}
		}
		g := run.gaps[next][i]
		x.difference(uint64(g.bits), uint(g.width), to-from, n.width)
		next = i + 1
	}
	x.put(0, uint(run.gaps[next][len(run.numbers)].width))
	if next == 0 {
		return same
	}
	return changed
}

// compare returns the bits of the numbers that differ in memory, and of those
// that are not their own codes.
func compare[T uint8 | uint16 | uint32 | uint64](probes []probe, base, v unsafe.Pointer) (moved, odd uint64) {
	for i := range probes {
		p := &probes[i]
		now, bit := *(*T)(unsafe.Add(v, p.offset)), p.bit
		if uint64(now-T(p.low)) >= p.count {
			odd |= p.bit
		}
		if now == *(*T)(unsafe.Add(base, p.offset)) {
			bit = 0
		}
		moved |= bit
	}
	return moved, odd
}

func (n *runNumber) codes(base, v unsafe.Pointer) (from, to uint64, ok bool) {
	old, now := loadRaw(unsafe.Add(base, n.offset), n.num.Go), loadRaw(unsafe.Add(v, n.offset), n.num.Go)
	if to, ok = n.num.StableCode(now, false); ok && old != now {
		from, ok = n.num.StableCode(old, false)
		return from, to, ok
	}
	return to, to, ok
}
