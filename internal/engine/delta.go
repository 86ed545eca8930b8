package engine

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is a delta as a whole, and its numbers. docs/deltas.md specifies
// the format.

// A differ writes a patch. It gives no reason when it fails: the whole value
// is then written instead, which either works or says what is wrong.
type differ struct {
	e           Encoder
	pending     uint64 // bits not yet handed to e
	width       uint   // how many
	floor       uint64 // bits that the whole value is known to need
	keys        keyTable
	differences [maxRunTokens]uint64 // of the numbers of one run
	a, b        []byte               // encodings being compared
}

// An outcome is what comparing a value with its base found. A patch has been
// written only if it is changed. That of several values is the greatest.
type outcome uint8

const (
	same outcome = iota
	changed
	failed
)

func changedIf(ok bool) outcome {
	if ok {
		return changed
	}
	return failed
}

var differs = sync.Pool{New: func() any { return new(differ) }}

// The first two bits of a delta that is not empty.
const (
	startPatch = 0b01
	startWhole = 0b11
)

// AppendDelta appends what turns *base into *v.
func (c *Codec[T]) AppendDelta(dst []byte, base, v *T) ([]byte, error) {
	b, err := c.Binding()
	if err != nil {
		return dst, err
	}
	if base == nil || v == nil {
		return dst, b.nilPointer()
	}
	x, _ := differs.Get().(*differ)
	x.e = Encoder{w: wire.Writer{Buf: dst}, start: len(dst), env: &b.Env, self: &x.e, keys: &x.keys}
	x.pending, x.width, x.floor = 0, 0, b.leastBits
	x.keys.ids, x.keys.matches = x.keys.ids[:0], x.keys.matches[:0]
	ok := x.message(b.root, unsafe.Pointer(base), unsafe.Pointer(v))
	out, f := x.e.w.Buf, x.e.fault
	x.e = Encoder{}
	differs.Put(x)
	if !ok {
		return dst, b.fail(f)
	}
	return out, nil
}

// message writes a patch, or the whole value if that is shorter.
func (x *differ) message(root *record, base, v unsafe.Pointer) bool {
	e, start := &x.e, x.e.w.Mark()
	x.put(startPatch, 2)
	result := x.field(root.only(), base, v)
	x.flush()
	if result != changed {
		e.w.Rewind(start)
	}
	if result == same {
		e.w.Fixed(0, 1)
		return true
	}
	patchEnd := len(e.w.Buf)
	if result == changed && uint64(patchEnd-start.Pos) <= (x.floor+2+7)/8 {
		return true
	}

	e.w.Align()
	e.start, e.depth, e.fault = patchEnd, 0, nil
	e.w.Bits(startWhole, 2)
	if !e.record(root, v) {
		return false
	}
	if whole := e.w.Buf[patchEnd:]; result == failed || len(whole) < patchEnd-start.Pos {
		patchEnd = start.Pos + copy(e.w.Buf[start.Pos:], whole)
	}
	e.w.Buf = e.w.Buf[:patchEnd]
	return true
}

// UnmarshalDelta sets *v to what data makes of *base.
func (c *Codec[T]) UnmarshalDelta(data []byte, base, v *T) error {
	return c.rebuild(data, base, v, (*patcher).message)
}

// Clone sets *v to a copy of *base that shares no memory with it, and encodes
// as it does.
func (c *Codec[T]) Clone(v, base *T) error {
	return c.rebuild(nil, base, v, func(x *patcher, root *record, dst, base unsafe.Pointer) bool {
		return x.clone(root.only(), dst, base)
	})
}

// rebuild makes the new value in new memory, since *v may share any of its
// own with *base. So *v changes only on success.
func (c *Codec[T]) rebuild(data []byte, base, v *T, build func(x *patcher, root *record, dst, base unsafe.Pointer) bool) error {
	b, err := c.Binding()
	if err != nil {
		return err
	}
	if base == nil || v == nil {
		return b.nilPointer()
	}
	x, _ := patchers.Get().(*patcher)
	x.inPlace = v == base
	x.d.self, x.d.reading = &x.d, reading{r: wire.Reader{Data: data}, budget: b.Limits.Budget(len(data)), env: &b.Env, keys: &x.keys}
	root := b.root.only().node
	p := root.borrow()
	*(*T)(p) = *v
	root.reset(p, toNil)
	if build(x, b.root, p, unsafe.Pointer(base)) {
		*v = *(*T)(p)
	} else {
		err = b.fail(x.d.fault)
	}
	root.giveBack(p)
	x.d.clear()
	patchers.Put(x)
	return err
}

// A patcher reads a delta. Each of its methods fills a dst that holds no
// memory of its own yet, from a base that it only reads.
type patcher struct {
	d       Decoder
	inPlace bool // new elements keep the skipped fields of the old
	keys    keyTable
	encoded []byte
}

var patchers = sync.Pool{New: func() any { return new(patcher) }}

func (x *patcher) message(root *record, dst, base unsafe.Pointer) bool {
	d := &x.d
	var whole bool
	differs, ok := d.bit()
	if differs {
		whole, ok = d.bit()
	}
	switch {
	case !ok:
	case whole:
		ok = d.record(root, dst)
	case differs:
		ok = x.patch(root.only(), dst, base)
	default:
		ok = x.clone(root.only(), dst, base)
	}
	if ok {
		d.Finish()
	}
	return d.fault == nil
}

// put writes v, which must fit, in n bits.
func (x *differ) put(v uint64, n uint) {
	if x.width+n >= 64 {
		x.flush()
	}
	x.pending |= v << (x.width & 63)
	x.width += n
}

// flush must come before anything is written to x.e directly.
func (x *differ) flush() {
	x.e.w.Bits(x.pending, x.width)
	x.pending, x.width = 0, 0
}

// A checkpoint lets a differ take back the bits that announce a patch, once it
// finds that there is nothing to patch.
// It is four words, the most that the compiler keeps in registers.
type checkpoint struct {
	pos, flag int
	pending   uint64
	counts    uint // the free bits of the flag byte, then the width of pending
}

func (x *differ) save() checkpoint {
	w := &x.e.w
	return checkpoint{len(w.Buf), w.Flag, x.pending, w.Free | x.width<<3}
}

func (x *differ) restore(c checkpoint) {
	x.e.w.Rewind(wire.Mark{Pos: c.pos, Flag: c.flag, Free: c.counts & 7})
	x.pending, x.width = c.pending, c.counts>>3
}

// count writes n as the Elias gamma code of n+1.
func (x *differ) count(n uint64) {
	size := uint(bits.Len64(n+1)-1) & 63
	top := uint64(1) << size
	if low := n + 1 - top; size < 32 {
		x.put(top|low<<(size+1), 2*size+1)
	} else {
		x.put(top, size+1)
		x.put(low, size)
	}
}

// count reads a number that must be no more than most.
func (x *patcher) count(most uint64) (uint64, bool) {
	d, at := &x.d, x.d.r.Pos
	for size := range uint(63) {
		stop, ok := d.bit()
		if !ok {
			return 0, false
		}
		if stop {
			low, ok := d.bits(size)
			n := 1<<size | low - 1
			return n, ok && (n <= most || d.fail(fault.ErrInvalid, at, "a count of %d is more than the %d possible here", n, most))
		}
	}
	return 0, d.fail(fault.ErrInvalid, at, "a count is too long")
}

// deltaWidth returns the width in which the codes of a number are subtracted.
func (n *node) deltaWidth() uint {
	if n.Number.Go.Family == quant.Bool {
		return 1
	}
	return n.Format.Width
}

// sizeCodes[width-1][size] is the truncated binary code of a size below width: of
// the width possible sizes, the lowest get k bits and the rest k+1.
var sizeCodes = func() (codes [64][64]struct{ bits, width uint8 }) {
	for width := uint8(1); width <= 64; width++ {
		k := uint8(bits.Len8(width) - 1)
		short := 2<<k - width
		for size := range width {
			c, long := &codes[width-1][size], size+short
			if c.bits, c.width = size, k; size >= short {
				c.bits, c.width = long>>1|long&1<<k, k+1
			}
		}
	}
	return codes
}()

// differenceCode returns the two parts of the difference of two codes of width
// bits, which is not zero: the size of its zigzag form, and its bits below the top one.
func differenceCode(difference uint64, width uint) (code uint64, codeWidth uint, low uint64, size uint) {
	z := wire.Zigzag(wire.SignExtend(difference, width))
	size = uint(bits.Len64(z|1)-1) & 63
	c := sizeCodes[(width-1)&63][size]
	return uint64(c.bits), uint(c.width), z ^ 1<<size, size
}

// difference writes n bits of prefix, and then a difference.
func (x *differ) difference(prefix uint64, n uint, difference uint64, width uint) {
	code, codeWidth, low, size := differenceCode(difference, width)
	prefix, n = prefix|code<<(n&63), n+codeWidth
	if n+size >= 64 {
		x.put(prefix, n)
		prefix, n = 0, 0
	}
	x.put(prefix|low<<(n&63), n+size)
}

func (x *patcher) difference(from uint64, width uint) (uint64, bool) {
	d := &x.d
	if width == 0 {
		return 0, d.fail(fault.ErrInvalid, d.r.Pos, "a value that takes no bits cannot change")
	}
	k := uint(bits.Len(width) - 1)
	short := uint64(2<<k - width)
	size, ok := d.bits(k)
	if ok && size >= short {
		var last uint64
		last, ok = d.bits(1)
		size = size<<1 | last - short
	}
	if !ok {
		return 0, false
	}
	low, ok := d.bits(uint(size))
	return (from + wire.Unzigzag(1<<size|low)) & wire.Mask(width), ok
}
