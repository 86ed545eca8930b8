package plan

import (
	"fmt"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// LoadRaw returns the number at p in the raw form of package quant.
func LoadRaw(p unsafe.Pointer, t quant.GoType) uint64 {
	v := mem.Load(p, t.Size)
	if t.Family == quant.Signed {
		return wire.SignExtend(v, uint(t.Size)*8)
	}
	return v
}

// Code returns the code of a value of a coded kind, unless it is out of range.
func (n *Node) Code(p unsafe.Pointer) (code uint64, ok bool) {
	switch t := n.Desc.(type) {
	case *desc.Number:
		return t.Code(LoadRaw(p, t.Go))
	case *desc.Rotation:
		q := n.Quaternion(p)
		return t.Code(&q)
	case *desc.Choice:
		i := slices.Index(t.Values, *(*string)(p))
		return uint64(i), i >= 0
	case *desc.SteppedTime:
		seconds, nanos := SplitTime(p)
		if count, ok := t.Step.Count(int64(seconds), int64(nanos)); ok {
			return t.Steps.Code(uint64(count))
		}
	case *desc.String, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, desc.Composite:
	}
	return 0, false
}

// SetCode stores the value that code stands for, if there is one.
func (n *Node) SetCode(p unsafe.Pointer, code uint64) (ok bool) {
	switch t := n.Desc.(type) {
	case *desc.Number:
		var raw uint64
		raw, ok = t.Value(code)
		if ok {
			mem.Store(p, n.Size, raw)
		}
	case *desc.Rotation:
		var q [4]float64
		ok = t.Value(code, &q)
		if ok {
			n.setQuaternion(p, &q)
		}
	case *desc.Choice:
		ok = code < uint64(len(t.Values))
		if ok {
			*(*string)(p) = t.Values[code]
		}
	case *desc.SteppedTime:
		var count uint64
		count, ok = t.Steps.Value(code)
		if ok {
			*(*time.Time)(p) = time.Unix(t.Step.Time(int64(count))).UTC()
		}
	case *desc.String, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, desc.Composite:
	}
	return ok
}

// Quaternion returns the x, y, z and w of a rotation.
func (n *Node) Quaternion(p unsafe.Pointer) (q [4]float64) {
	for i := range q {
		if part := &n.rotation[i]; part.size == 4 {
			q[i] = float64(*(*float32)(unsafe.Add(p, part.offset)))
		} else {
			q[i] = *(*float64)(unsafe.Add(p, part.offset))
		}
	}
	return q
}

// IsFourFloat32 reports whether a rotation lies as an array of its x, y, z and w does.
func (n *Node) IsFourFloat32() bool {
	return n.rotation == [4]struct{ offset, size uintptr }{{0, 4}, {4, 4}, {8, 4}, {12, 4}}
}

func (n *Node) setQuaternion(p unsafe.Pointer, q *[4]float64) {
	for i := range q {
		if part := &n.rotation[i]; part.size == 4 {
			*(*float32)(unsafe.Add(p, part.offset)) = float32(q[i])
		} else {
			*(*float64)(unsafe.Add(p, part.offset)) = q[i]
		}
	}
}

// SetDefault stores the default of a value that has one.
func (n *Node) SetDefault(p unsafe.Pointer) {
	switch {
	case desc.Is[*desc.Number](n.Desc):
		mem.Store(p, n.Size, n.Default.Raw)
	case desc.Is[*desc.String](n.Desc):
		*(*string)(p) = n.Default.Text
	default:
		n.SetCode(p, n.Default.Code)
	}
}

// SetConst stores the constant c in a field that holds one, unless that is blank.
func (f *Field) SetConst(p unsafe.Pointer, c *desc.Const) {
	switch {
	case f.Blank():
	case c.Number != nil:
		mem.Store(p, f.Node.Size, c.Number.Default.Raw)
	case c.IsArray:
		copy(mem.Bytes(p, f.Node.Size), c.Text)
	default:
		*(*string)(p) = c.Text
	}
}

// Marked returns the header bit of f, unless its value has no code to judge by.
// A field with no such bit is always marked.
func (f *Field) Marked(p unsafe.Pointer) (bit, ok bool) {
	switch n := f.Node; f.Presence {
	case desc.NotNil, desc.NotZero:
		return !n.IsZero(p), true
	case desc.Flag, desc.NotDefault:
		if desc.Is[*desc.String](n.Desc) {
			return mem.TextAt(p) != n.Default.Text, true
		}
		code, ok := n.Code(p)
		return code != n.Default.Code, ok
	case desc.Always:
	}
	return true, true
}

// SetUnmarked stores what f decodes to if its header bit is clear.
func (f *Field) SetUnmarked(p unsafe.Pointer) {
	if f.Node.Default != nil {
		f.Node.SetDefault(p)
	} else {
		f.Node.Reset(p, ToZero)
	}
}

// SetFlagged stores what a flag decodes to if its header bit is set.
func (f *Field) SetFlagged(p unsafe.Pointer) bool { return f.Node.SetCode(p, f.Node.Default.Code^1) }

// SplitTime returns the codes of the time at p.
func SplitTime(p unsafe.Pointer) (seconds, nanos uint64) {
	t := (*time.Time)(p)
	return uint64(t.Unix()), uint64(t.Nanosecond())
}

// JoinTime undoes SplitTime, unless nanos is a second or more.
func JoinTime(p unsafe.Pointer, seconds, nanos uint64) bool {
	if nanos >= uint64(time.Second) {
		return false
	}
	*(*time.Time)(p) = time.Unix(int64(seconds), int64(nanos)).UTC()
	return true
}

// Describe returns the value of a leaf as text.
func (n *Node) Describe(p unsafe.Pointer) string {
	switch t := n.Desc.(type) {
	case *desc.Number:
		return t.Literal(LoadRaw(p, t.Go))
	case *desc.String, *desc.Choice:
		return strconv.Quote(mem.TextAt(p))
	case *desc.Time, *desc.SteppedTime:
		return (*time.Time)(p).Format(time.RFC3339Nano)
	case *desc.Const:
		return t.Literal()
	case *desc.Padding:
		return "padding"
	case *desc.Marshaled:
		if named, ok := n.Pointer(p).(fmt.Stringer); ok {
			return fmt.Sprint(named) // which survives a panic in the method
		}
	case *desc.Rotation, *desc.Translated, desc.Composite:
	}
	if !n.Immutable {
		return "(" + n.Go.String() + ")" // it may hold a cycle, which fmt would follow for ever
	}
	return fmt.Sprintf("%+v", n.At(p))
}
