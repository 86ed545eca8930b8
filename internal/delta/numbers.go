package delta

import (
	"math/bits"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// A numberRun is the special path through neighbouring fields that are numbers, or structs
// of numbers. The differ compares all of the numbers first, and then visits only the changed
// ones. So it writes no bit that it must take back.
type numberRun struct {
	fields    int // of the record
	numbers   []runNumber
	probes    [4][]probe          // of the numbers of 1, 2, 4 and 8 bytes
	widths    [maxRunFields]uint8 // of the numbers, again, to lie close together
	members   []runField
	stretches []stretch // that the numbers fill

	// A patch has a bit for each field, which says whether the field has changed. gaps[i][j] is all
	// of those bits between the differences of numbers i−1 and j, if no number between them has
	// changed. A j past the last number stands for the end of the run.
	gaps [][maxRunFields + 1]gap
}

// maxRunFields keeps a gap within 32 bits, and the table of them small.
const maxRunFields = 32

type runNumber struct {
	offset uintptr
	width  uint // of a difference
	*desc.Number
	path string

	// rank = (value−low) & goMask. If the rank is below count, ranks differ as codes do, so the
	// rank can stand in for the code. Any other value takes the slow way.
	low, count, goMask, codeMask uint64

	// The size of a difference takes sizeBits, and one more unless it is below shortSizes.
	sizeBits, shortSizes uint64
}

// A probe tells whether a number changed. It repeats what it needs of its
// runNumber, to lie close together with the others.
type probe struct {
	offset     uintptr
	index, bit uint32 // its place in the run
	low, count uint64
}

// A runField is a field, at any depth, in the order of its changed bit.
type runField struct {
	first, end int // the numbers that it is or holds
	inner      int // how many fields follow from inside it
	path       string
}

type gap struct {
	bits  uint32
	width uint8
}

// findRuns gives each field of r that starts a run of numbers that run.
func (p *Coder) findRuns(r *plan.Record) {
	var run *numberRun
	for _, f := range r.Fields {
		count := countRunFields(f)
		if count > maxRunFields {
			run = nil
			continue
		}
		if run == nil || len(run.members)+count > maxRunFields {
			run = new(numberRun)
			p.runs[f.ID] = run
		}
		run.fields++
		run.add(f, 0, "")
	}
	for _, f := range r.Fields {
		if run := p.runs[f.ID]; run != nil {
			run.fillGaps()
		}
	}
}

// countRunFields returns more than maxRunFields if f cannot be in a run.
func countRunFields(f *plan.Field) int {
	switch r := f.Node.Fields; {
	case f.Presence == desc.NotZero || f.If != nil:
	case desc.Is[*desc.Number](f.Type):
		return 1
	case r != nil && len(r.Fields) > 0 && r.Absent == nil:
		count := 1
		for i := 0; i < len(r.Fields) && count <= maxRunFields; i++ {
			count += countRunFields(r.Fields[i])
		}
		return count
	}
	return maxRunFields + 1
}

func (run *numberRun) add(f *plan.Field, offset uintptr, path string) {
	first, at := len(run.numbers), len(run.members)
	offset += f.Offset
	path += f.Step
	run.members = append(run.members, runField{})
	if t, ok := f.Type.(*desc.Number); ok {
		run.addNumber(t, offset, path)
	} else {
		for _, inner := range f.Node.Fields.Fields {
			run.add(inner, offset, path)
		}
	}
	run.members[at] = runField{first, len(run.numbers), len(run.members) - at - 1, path}
}

func (run *numberRun) addNumber(t *desc.Number, offset uintptr, path string) {
	n := runNumber{offset: offset, width: t.DeltaWidth(), Number: t, path: path, goMask: wire.Mask(uint(t.Go.Size) * 8)}
	n.codeMask = wire.Mask(n.width)
	n.sizeBits = uint64(bits.Len(n.width) - 1)
	n.shortSizes = 2<<n.sizeBits - uint64(n.width)
	// A count of 2^64 does not fit, so the last value of such a type goes the long way.
	if t.Mode == quant.Integer {
		n.low = t.Low
		n.count = max(t.Span, t.Span+1)
	} else if t.Verbatim() {
		n.count = max(n.goMask, n.goMask+1)
	}
	index := len(run.numbers)
	class := bits.TrailingZeros(uint(t.Go.Size))
	run.widths[index] = uint8(n.width)
	run.probes[class] = append(run.probes[class], probe{offset, uint32(index), 1 << index, n.low, n.count})
	run.stretches = withStretch(run.stretches, stretch{offset, t.Go.Size})
	run.numbers = append(run.numbers, n)
}

func (run *numberRun) fillGaps() {
	count := len(run.numbers)
	for from := range count + 1 {
		var row [maxRunFields + 1]gap
		for to := from; to <= count; to++ {
			g := &row[to]
			for i := 0; i < len(run.members) && run.members[i].first <= to; i++ {
				switch m := run.members[i]; {
				case m.first < from: // written already
				case m.end > to:
					g.bits |= 1 << g.width
					g.width++
				default:
					g.width++
					i += m.inner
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
		n := &run.numbers[i]
		from, to, ok := stableCodes(n.Number, unsafe.Add(base, n.offset), unsafe.Add(v, n.offset))
		if !ok {
			return failed
		}
		x.differences[i] = to - from
		if from != to {
			moved |= 1 << i
		}
	}
	x.movedNumbers(run, moved)
	if moved == 0 {
		return same
	}
	return changed
}

// movedNumbers writes the changed bits of a run, and the difference of each
// number that has a bit in moved. Each takes one put, unless it is too long.
func (x *differ) movedNumbers(run *numberRun, moved uint32) {
	gaps := &run.gaps[0]
	for ; moved != 0; moved &= moved - 1 {
		i := bits.TrailingZeros32(moved) % maxRunFields
		width := uint(run.widths[i])
		size, low := splitDifference(x.differences[i], width)
		g, code := &gaps[i], &sizeCodes[(width-1)&63][size]
		head := uint64(g.bits) | uint64(code.bits)<<(g.width&63)
		n := uint(g.width) + uint(code.width)
		if n+size > 64 {
			x.put(head, n)
			head = 0
			n = 0
		}
		x.put(head|low<<(n&63), n+size)
		gaps = &run.gaps[i+1]
	}
	x.put(0, uint(gaps[len(run.numbers)].width))
}

// A comparison has a bit for each number that differs in memory, and for each
// that is not its own code.
type comparison struct{ moved, odd uint32 }

func compare[T uint8 | uint16 | uint32 | uint64](found comparison, probes []probe, base, v unsafe.Pointer, differences *[maxRunFields]uint64) comparison {
	for i := range probes {
		p := &probes[i]
		from := uint64(*(*T)(unsafe.Add(base, p.offset)) - T(p.low))
		to := uint64(*(*T)(unsafe.Add(v, p.offset)) - T(p.low))
		bit := p.bit
		if from >= p.count || to >= p.count {
			found.odd |= bit
		}
		differences[p.index%maxRunFields] = to - from
		if from == to {
			bit = 0
		}
		found.moved |= bit
	}
	return found
}

// numbers copies the numbers of a run, and then patches each that has changed. It takes its
// bits from peeked, of which left are valid and used have been read. Any number that is out
// of the ordinary goes to patcher.number, which also gives the errors.
func (x *patcher) numbers(run *numberRun, dst, base unsafe.Pointer) bool {
	for i := 0; dst != base && i < len(run.stretches); i++ {
		s := run.stretches[i]
		mem.Move(unsafe.Add(dst, s.offset), unsafe.Add(base, s.offset), int(s.size))
	}
	const sizeRoom = 1 + 7 // bits that the changed bit and the size of a difference can take
	r := x.r
	peeked := r.Peek()
	used := uint64(0)
	left := min(r.Left(), wire.PeekWidth)
	for i := 0; i < len(run.members); i++ {
		m := &run.members[i]
		if used+sizeRoom+16 > left {
			r.Drop(peeked, uint(used))
			peeked = r.Peek()
			used = 0
			left = min(r.Left(), wire.PeekWidth)
			if left == 0 {
				x.d.Truncated(r.Pos)
				return x.d.In(m.path)
			}
		}
		next := peeked >> (used & 63)
		used++
		if next&1 == 0 {
			i += m.inner
			continue
		} else if m.inner > 0 {
			continue
		}
		n := &run.numbers[m.first]
		at := unsafe.Add(dst, n.offset)
		size, width := next>>1&(1<<(n.sizeBits&63)-1), 1+n.sizeBits
		if longer := size<<1 | next>>(width&63)&1 - n.shortSizes; size >= n.shortSizes {
			size = longer
			width++
		}
		top := uint64(1) << (size & 63)
		from := (mem.Load(at, n.Go.Size) - n.low) & n.goMask
		to := (from + wire.Unzigzag(top|next>>(width&63)&(top-1))) & n.codeMask
		if end := used - 1 + width + size; end <= left && from < n.count && to < n.count {
			mem.Store(at, n.Go.Size, to+n.low)
			used = end
			continue
		}
		r.Drop(peeked, uint(used))
		if !x.number(n.Number, at, at) {
			return x.d.In(n.path)
		}
		peeked = r.Peek()
		used = 0
		left = min(r.Left(), wire.PeekWidth)
	}
	return r.Drop(peeked, uint(used))
}
