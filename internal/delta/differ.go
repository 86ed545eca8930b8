package delta

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A differ writes a patch. It gives no reason when it fails: the whole value
// is then written instead, which either works or says what is wrong.
type differ struct {
	*Coder
	e           *engine.Encoder
	w           *wire.Writer // e's
	bitQueue                 // for w
	leastWhole  uint64       // bits that the whole value is known to need; a patch no longer than that wins at once
	keys        keyTable
	differences [maxRunFields]uint64 // of the numbers of one run
	a, b        []byte               // encodings being compared
	baseCount   uint64               // of the last field with a count, in the base
	inStandIn   bool                 // the values in hand lie within a converted value
}

// An outcome is what comparing a value with its base found. A patch has been written only
// if the outcome is changed. The outcome of several values together is the greatest of theirs.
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

// Append appends what turns *base into *v, which are of b's type.
func (p *Coder) Append(b *engine.Runner, dst []byte, base, v any) ([]byte, error) {
	from, to, err := targets(b, base, v)
	if err != nil {
		return dst, err
	}
	x := p.newDiffer(b, dst)
	if x.message(b.Root, from, to) {
		dst = x.w.Buf
	} else {
		err = b.Error(x.e.Fault())
	}
	x.release()
	return dst, err
}

// AppendWhole appends the delta that sets a value to *v, whatever its base.
func (p *Coder) AppendWhole(b *engine.Runner, dst []byte, v any) ([]byte, error) {
	to, err := b.Target(v)
	if err != nil {
		return dst, err
	}
	x := p.newDiffer(b, dst)
	defer x.release()
	x.w.Bits(startWhole, 2)
	if !x.e.Record(b.Root, to) {
		return dst, b.Error(x.e.Fault())
	}
	return x.w.Buf, nil
}

// UsesBase reports whether the result of a delta depends on its base.
func UsesBase(data []byte) bool { return len(data) > 0 && data[0]&0b11 != startWhole }

func (p *Coder) newDiffer(b *engine.Runner, dst []byte) *differ {
	x, _ := differs.Get().(*differ)
	x.e = b.NewEncoder(dst, &x.keys)
	x.Coder = p
	x.w = x.e.Wire()
	x.leastWhole = p.leastBits
	x.reset()
	x.keys.start(p, b)
	return x
}

func (x *differ) release() {
	x.e.Release()
	x.words = mem.Recycle(x.words, len(x.words))
	x.a = mem.Recycle(x.a, len(x.a))
	x.b = mem.Recycle(x.b, len(x.b))
	x.keys.release()
	differs.Put(x)
}

// message writes a patch, or the whole value if that is shorter.
func (x *differ) message(root *plan.Record, base, v unsafe.Pointer) bool {
	w, start := x.w, x.w.Mark()
	x.put(startPatch, 2)
	result := x.field(root.Only(), base, v)
	x.flush()
	if result != changed {
		w.Rewind(start)
	}
	if result == same {
		w.Fixed(0, 1)
		return true
	}
	patchEnd := len(w.Buf)
	if result == changed && uint64(patchEnd-start.Pos) <= (x.leastWhole+2+7)/8 {
		return true
	}

	// The whole value is written after the patch, and moved over it if it turns out shorter.
	x.e.Restart()
	w.Bits(startWhole, 2)
	if !x.e.Record(root, v) {
		return false
	}
	if whole := w.Buf[patchEnd:]; result == failed || len(whole) < patchEnd-start.Pos {
		patchEnd = start.Pos + copy(w.Buf[start.Pos:], whole)
	}
	w.Buf = w.Buf[:patchEnd]
	return true
}

// flush must come before anything is written to x.e directly. A caller that may
// yet find its value the same takes a fullCheckpoint first.
func (x *differ) flush() { x.flushTo(x.w) }

// A checkpoint is the number of bits that have been put. A differ announces a patch before it
// knows whether the value has changed, and returns to a checkpoint if the value has not.
type checkpoint uint

func (x *differ) save() checkpoint { return checkpoint(x.width) }

// settle takes back what was put since start, if nothing changed.
func (x *differ) settle(start checkpoint, result outcome) outcome {
	if result == same {
		x.truncate(uint(start))
	}
	return result
}

// A fullCheckpoint can also take back what has reached the writer.
type fullCheckpoint struct {
	checkpoint
	flushed uint
	written wire.Mark
}

func (x *differ) saveFully() fullCheckpoint { return fullCheckpoint{x.save(), x.flushed, x.w.Mark()} }

func (x *differ) settleFully(start fullCheckpoint, result outcome) outcome {
	if result == same {
		x.flushed = start.flushed
		x.w.Rewind(start.written)
	}
	return x.settle(start.checkpoint, result)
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

// sizeCodes[width-1][size] is the truncated binary code of a size below width: of
// the width possible sizes, the lowest get k bits and the rest k+1.
var sizeCodes = func() (codes [64][64]struct{ bits, width uint8 }) {
	for width := uint8(1); width <= 64; width++ {
		k := uint8(bits.Len8(width) - 1)
		short := 2<<k - width
		for size := range width {
			c, long := &codes[width-1][size], size+short
			c.bits = size
			c.width = k
			if size >= short {
				c.bits = long>>1 | long&1<<k
				c.width = k + 1
			}
		}
	}
	return codes
}()

// splitDifference returns the two parts in which a difference of codes of width
// bits is written: the size of its zigzag form, and the bits of that below the
// top one. The difference is not zero.
func splitDifference(difference uint64, width uint) (size uint, low uint64) {
	z := wire.Zigzag(wire.SignExtend(difference, width))
	size = uint(bits.Len64(z|1)-1) & 63
	return size, z ^ 1<<size
}

func (x *differ) difference(difference uint64, width uint) {
	size, low := splitDifference(difference, width)
	code := sizeCodes[width-1][size]
	x.put(uint64(code.bits), uint(code.width))
	x.put(low, size)
}
