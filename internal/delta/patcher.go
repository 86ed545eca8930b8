package delta

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// A patcher reads a delta. Each of its methods fills dst, which is zero, and only reads base.
// The exception is within a self-contained value. That is copied first and then patched where
// it lies, so there dst and base are the same address.
type patcher struct {
	*Coder
	d       *engine.Decoder
	r       *wire.Reader // d's
	keys    keyTable
	scratch []byte
}

var patchers = sync.Pool{New: func() any { return new(patcher) }}

// Apply sets *v to what data makes of *base, which are of b's type.
func (p *Coder) Apply(b *engine.Runner, data []byte, base, v any) error {
	return p.rebuild(b, data, base, v, (*patcher).message)
}

// Clone sets *v to a copy of *base that shares no memory with it, and encodes
// as it does.
func (p *Coder) Clone(b *engine.Runner, v, base any) error {
	return p.rebuild(b, nil, base, v, func(x *patcher, root *plan.Record, dst, base unsafe.Pointer) bool {
		return x.clone(root.Only(), dst, base)
	})
}

// rebuild makes the new value in new memory, since *v may share any of its
// own with *base. So *v changes only on success.
func (p *Coder) rebuild(b *engine.Runner, data []byte, base, v any, build func(x *patcher, root *plan.Record, dst, base unsafe.Pointer) bool) error {
	from, to, err := targets(b, base, v)
	if err != nil {
		return err
	}
	x, _ := patchers.Get().(*patcher)
	x.d = b.NewDecoder(data, &x.keys)
	x.Coder = p
	x.r = x.d.Wire()
	x.keys.start(p, b)
	root := b.Root.Only()
	result := root.Node.Borrow()
	if build(x, b.Root, result, from) {
		if from == to {
			x.carry(root, result, from, false)
		}
		root.Node.AssignSent(to, result)
	} else {
		err = b.Error(x.d.Fault())
	}
	root.Node.GiveBack(result)
	x.d.Release()
	x.scratch = mem.Recycle(x.scratch, len(x.scratch))
	x.keys.release()
	patchers.Put(x)
	return err
}

func (x *patcher) message(root *plan.Record, dst, base unsafe.Pointer) bool {
	var whole bool
	differs, ok := x.d.Bit()
	if differs {
		whole, ok = x.d.Bit()
	}
	switch {
	case !ok:
	case whole:
		ok = x.d.Record(root, dst)
	default:
		ok = x.derive(root.Only(), dst, base, differs)
	}
	if ok {
		x.d.Finish()
	}
	return x.d.Fault() == nil
}

func (x *patcher) wrongBase(what string) bool {
	return x.d.Fail(fault.ErrInvalid, x.r.Pos, "the delta is not for this base, whose value here %s", what)
}

// count reads a number that must be no more than most.
func (x *patcher) count(most uint64) (uint64, bool) {
	at, peeked := x.r.Pos, x.r.Peek()
	size := uint(bits.TrailingZeros64(peeked))
	var low uint64
	if 2*size < wire.PeekWidth && x.r.Drop(peeked, 2*size+1) {
		low = peeked >> (size + 1) & wire.Mask(size)
	} else {
		size, low = x.longCount()
		if x.d.Fault() != nil {
			return 0, false
		}
	}
	n := 1<<size | low - 1
	if n > most {
		return n, x.d.Fail(fault.ErrInvalid, at, "a count of %d is more than the %d possible here", n, most)
	}
	return n, true
}

// longCount reads a count that is too long for one peek, or that is cut off. It returns the
// index of the count's top bit, and the bits below that.
func (x *patcher) longCount() (size uint, low uint64) {
	at := x.r.Pos
	for size := range uint(63) {
		if stop, ok := x.d.Bit(); !ok {
			return 0, 0
		} else if stop {
			low, _ = x.d.Bits(size)
			return size, low
		}
	}
	x.d.Fail(fault.ErrInvalid, at, "a count is too long")
	return 0, 0
}

// difference reads a difference, and returns the code of width bits that it makes of from.
func (x *patcher) difference(from uint64, width uint) (uint64, bool) {
	k := uint(bits.Len(width) - 1)
	short := uint64(2<<k - width)
	size, ok := x.d.Bits(k)
	if ok && size >= short {
		var last uint64
		last, ok = x.d.Bits(1)
		size = size<<1 | last - short
	}
	if !ok {
		return 0, false
	}
	low, ok := x.d.Bits(uint(size))
	return (from + wire.Unzigzag(1<<size|low)) & wire.Mask(width), ok
}
