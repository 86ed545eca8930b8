package engine

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// code returns the code of a value of a coded kind, unless it is out of range.
func (n *node) code(p unsafe.Pointer) (uint64, bool) {
	switch n.Kind {
	case schema.Number:
		return n.Number.Code(loadRaw(p, n.Number.Go))
	case schema.Rotation:
		q := n.quaternion(p)
		return n.Rotation.Code(&q)
	default:
		i := slices.Index(n.Choices, *(*string)(p))
		return uint64(i), i >= 0
	}
}

// setCode stores the value that code stands for, if there is one.
func (n *node) setCode(p unsafe.Pointer, code uint64) bool {
	switch n.Kind {
	case schema.Number:
		raw, ok := n.Number.Value(code)
		if ok {
			store(p, n.size, raw)
		}
		return ok
	case schema.Rotation:
		var q [4]float64
		if !n.Rotation.Value(code, &q) {
			return false
		}
		for i := range q {
			if part := &n.Parts[i]; part.Size == 4 {
				*(*float32)(unsafe.Add(p, part.Offset)) = float32(q[i])
			} else {
				*(*float64)(unsafe.Add(p, part.Offset)) = q[i]
			}
		}
		return true
	default:
		if code >= uint64(len(n.Choices)) {
			return false
		}
		*(*string)(p) = n.Choices[code]
		return true
	}
}

func (n *node) quaternion(p unsafe.Pointer) (q [4]float64) {
	for i := range q {
		if part := &n.Parts[i]; part.Size == 4 {
			q[i] = float64(*(*float32)(unsafe.Add(p, part.Offset)))
		} else {
			q[i] = *(*float64)(unsafe.Add(p, part.Offset))
		}
	}
	return q
}

func (n *node) setDefault(p unsafe.Pointer) {
	switch n.Kind {
	case schema.Number:
		store(p, n.size, n.Default.Raw)
	case schema.String:
		*(*string)(p) = n.Default.Text
	default:
		n.setCode(p, n.Default.Code)
	}
}

func (e *Encoder) coded(n *node, p unsafe.Pointer) bool {
	code, ok := n.code(p)
	if !ok {
		return e.outOfRange(n, p)
	}
	e.w.Code(n.Format, code)
	return true
}

func (d *Decoder) coded(n *node, p unsafe.Pointer) bool {
	at := d.r.Mark().Offset(n.Format)
	code, ok := d.code(n.Format)
	if ok && !n.setCode(p, code) {
		d.fault = n.badCode(code, at)
		return false
	}
	return ok
}

func (e *Encoder) outOfRange(n *node, p unsafe.Pointer) bool {
	e.fault = n.badValue(p, e.offset())
	return false
}

// badValue says why the value at p has no code.
func (n *node) badValue(p unsafe.Pointer, offset int) *fault.Fault {
	switch n.Kind {
	case schema.Number:
		return badNumber(n.Number, loadRaw(p, n.Number.Go), offset)
	case schema.Rotation:
		return badRotation(n.quaternion(p), offset)
	default:
		return fault.New(fault.ErrRange, offset, "%s is not one of %s", quoteShort(*(*string)(p)), strings.Join(n.Choices, "|"))
	}
}

func badNumber(num *quant.Number, raw uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrRange, offset, "%s is not %s", num.Go.Text(raw), num.Allowed())
}

func badRotation(q [4]float64, offset int) *fault.Fault {
	return fault.New(fault.ErrRange, offset, "%v cannot be normalised to a rotation", q)
}

// badCode says why code stands for no value.
func (n *node) badCode(code uint64, offset int) *fault.Fault {
	switch n.Kind {
	case schema.Number:
		return badNumberCode(n.Number, code, offset)
	case schema.Rotation:
		return badRotationCode(code, offset)
	default:
		return fault.New(fault.ErrInvalid, offset, "code %d is past the %d values of oneof", code, len(n.Choices))
	}
}

func badNumberCode(num *quant.Number, code uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrInvalid, offset, "code %#x stands for no value that is %s", code, num.Allowed())
}

func badRotationCode(code uint64, offset int) *fault.Fault {
	return fault.New(fault.ErrInvalid, offset, "code %#x is no rotation: its components are too large", code)
}

// quoteShort quotes text, which may come from a stranger, for an error.
func quoteShort(text string) string {
	const most = 40
	if len(text) > most {
		return strconv.Quote(text[:most]) + "…"
	}
	return strconv.Quote(text)
}

// describe returns the value of a leaf as text.
func (n *node) describe(p unsafe.Pointer) string {
	switch {
	case n.Kind == schema.Number:
		return n.Number.Go.Text(loadRaw(p, n.Number.Go))
	case n.Kind == schema.String || n.Kind == schema.Choice:
		return strconv.Quote(n.textAt(p))
	case n.Kind == schema.Time:
		return (*time.Time)(p).Format(time.RFC3339Nano)
	case n.Kind == schema.Translated && !n.immutable:
		return "(" + n.Type.String() + ")" // it may hold a cycle, which fmt would follow for ever
	default:
		return fmt.Sprintf("%+v", n.at(p))
	}
}

var (
	secondsFormat = wire.Format{Layout: wire.Varint, Width: 64}
	nanosFormat   = wire.Format{Layout: wire.Bytes, Width: 32}
)

func splitTime(p unsafe.Pointer) (seconds, nanos uint64) {
	t := (*time.Time)(p)
	return uint64(t.Unix()), uint64(t.Nanosecond())
}

func (e *Encoder) time(p unsafe.Pointer) bool {
	seconds, nanos := splitTime(p)
	e.w.Bits(min(nanos, 1), 1)
	e.w.Uvarint(wire.Zigzag(seconds))
	if nanos != 0 {
		e.w.Fixed(nanos, 4)
	}
	return true
}

func (d *Decoder) time(p unsafe.Pointer) bool {
	var seconds, nanos uint64
	hasNanos, ok := d.bit()
	if ok {
		seconds, ok = d.code(secondsFormat)
	}
	at := d.r.Pos
	if ok && hasNanos {
		nanos, ok = d.code(nanosFormat)
	}
	return ok && d.joinTime(p, seconds, nanos, at)
}

func (d *Decoder) joinTime(p unsafe.Pointer, seconds, nanos uint64, offset int) bool {
	if nanos >= 1e9 {
		return d.fail(fault.ErrInvalid, offset, "%d nanoseconds is a second or more", nanos)
	}
	*(*time.Time)(p) = time.Unix(int64(seconds), int64(nanos)).UTC()
	return true
}
