package engine

import (
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A cursor is a place in the run of a program over records that lie one after
// another. The kernel advances it as far as it can, then the general path takes
// the steps at which it stopped, and hands it back.
type cursor struct {
	step   *step
	p      unsafe.Pointer // the record
	left   int            // records after this one
	header uint64         // as read; or, when writing, the bits still to set at mark
	mark   wire.Mark

	bits  uint64 // of the group that was open when encodeKernel stopped
	width uint
}

func (s *step) after(n int) *step {
	return (*step)(unsafe.Add(unsafe.Pointer(s), n*int(unsafe.Sizeof(*s))))
}

// advance moves to the next step, and reports whether there is one.
func (c *cursor) advance(pr *program) bool {
	switch {
	case c.step.op != opEnd:
		c.step = c.step.after(1)
	case c.left == 0:
		return false
	default:
		c.step, c.p, c.left = &pr.steps[0], unsafe.Add(c.p, pr.size), c.left-1
	}
	return true
}

// run writes count records, one at least, and returns how many it finished.
func (e *Encoder) run(pr *program, first unsafe.Pointer, count int) int {
	c := cursor{step: pr.first, p: first, left: count - 1}
	if encodeKernel(&e.w, pr, &c) || e.resume(pr, &c) {
		return count
	}
	return count - 1 - c.left
}

func (e *Encoder) resume(pr *program, c *cursor) bool {
	for e.step(pr, c) {
		if !c.advance(pr) || c.step.entersKernel() && encodeKernel(&e.w, pr, c) {
			return true
		}
	}
	return false
}

func (s *step) entersKernel() bool { return !s.inGroup && s.op != opGeneral }

// step takes one step on the general path.
func (e *Encoder) step(pr *program, c *cursor) bool {
	if c.width > 0 {
		e.w.Bits(c.bits, c.width)
		c.width = 0
	}
	switch c.step.op {
	case opBegin:
		c.header, c.mark = 0, e.w.Reserve(pr.header)
	case opEnd:
		e.w.Fill(c.mark, c.header)
	}
	for i := range c.step.leaves {
		l := &c.step.leaves[i]
		bit, ok := e.field(l.field, unsafe.Add(c.p, l.offset))
		if !ok {
			return e.in(l.path)
		}
		if bit && l.Presence != schema.Always {
			c.header |= 1 << l.bit
		}
	}
	return true
}

// run reads count records, one at least, and returns how many it finished. Each
// was owed the given number of bits.
func (d *Decoder) run(pr *program, first unsafe.Pointer, count int, owed uint64) int {
	c := cursor{step: pr.first, p: first, left: count - 1}
	d.owed -= owed * uint64(count)
	if decodeKernel(d, pr, &c) || d.resume(pr, &c, owed) {
		return count
	}
	return count - 1 - c.left
}

func (d *Decoder) resume(pr *program, c *cursor, owed uint64) bool {
	for outer := d.owed; ; {
		d.owed = outer + owed*uint64(c.left)
		if !d.step(pr, c) {
			return false
		}
		if !c.advance(pr) || c.step.entersKernel() && decodeKernel(d, pr, c) {
			d.owed = outer
			return true
		}
	}
}

func (d *Decoder) step(pr *program, c *cursor) bool {
	switch c.step.op {
	case opBegin:
		var ok bool
		if c.header, ok = d.bits(pr.header); !ok {
			return d.in(pr.path)
		}
	case opEnd:
		if pr.absent != nil {
			pr.absent.reset(c.p)
		}
	}
	for i := range c.step.leaves {
		l := &c.step.leaves[i]
		if !d.field(l.field, unsafe.Add(c.p, l.offset), l.Presence == schema.Always || c.header>>l.bit&1 != 0) {
			return d.in(l.path)
		}
	}
	return true
}
