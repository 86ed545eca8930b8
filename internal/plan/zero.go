package plan

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/mem"
)

// IsZero reports whether every Go value that n would send is zero, nil or empty.
func (n *Node) IsZero(p unsafe.Pointer) bool {
	switch t := n.Desc.(type) {
	case *desc.Number:
		return mem.Load(p, n.Size) == 0
	case *desc.String, *desc.Choice, *desc.Slice:
		return mem.ElementsAt(p).Len == 0
	case *desc.Pointer, *desc.Union:
		return mem.Target(p) == nil
	case *desc.Time, *desc.SteppedTime:
		return (*time.Time)(p).IsZero()
	case *desc.Struct:
		frame := Frame{p}
		for _, f := range n.Fields.Fields {
			if frame.IsSent(f) && !f.Node.IsZero(frame.Of(f)) {
				return false
			}
		}
	case *desc.Array:
		elem := n.Elem.Only().Node
		for i := range t.Len {
			if !elem.IsZero(mem.Index(p, i, elem.Size)) {
				return false
			}
		}
	case *desc.Rotation:
		q := n.Quaternion(p)
		return math.Float64bits(q[0])|math.Float64bits(q[1])|math.Float64bits(q[2])|math.Float64bits(q[3]) == 0
	case *desc.Map, desc.Opaque:
		if n.conversion != nil {
			return n.standInIsZero(p)
		}
		if !n.HasSkipped {
			return isZeroValue(n.At(p))
		}
		for _, part := range n.content {
			if !isZeroValue(part.At(unsafe.Add(p, part.Offset))) {
				return false
			}
		}
	case *desc.Const, *desc.Padding: // what these hold is not sent
	}
	return true
}

// isZeroValue is IsZero for a value whose every field may be sent.
func isZeroValue(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(v.Float()) == 0
	case reflect.Complex64, reflect.Complex128:
		return math.Float64bits(real(v.Complex()))|math.Float64bits(imag(v.Complex())) == 0
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Array:
		for i := range v.Len() {
			if !isZeroValue(v.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			return (*time.Time)(v.Addr().UnsafePointer()).IsZero()
		}
		for i := range v.NumField() {
			if !isZeroValue(v.Field(i)) {
				return false
			}
		}
		return true
	default:
		return v.IsZero()
	}
}

// A ResetMode says what Reset leaves in a value.
type ResetMode uint8

// The modes.
const (
	ToZero    ResetMode = iota // slices are emptied, and keep their memory
	ToDefault                  // ToZero, but for the defaults of the field's own tag
)

// Reset stores what a value decodes to when it is not sent.
func (n *Node) Reset(p unsafe.Pointer, mode ResetMode) {
	if mode == ToDefault && n.Default != nil {
		n.SetDefault(p)
		return
	}
	if n.Overwritten && mode == ToZero && n.PointerFree {
		n.Wipe(p)
		return
	}
	switch t := n.Desc.(type) {
	case *desc.Struct:
		if n.isPlaceholder(t) {
			n.Wipe(p)
			return
		}
		if !t.Vector {
			mode = ToZero
		}
		for _, f := range n.Fields.Fields {
			if !f.Blank() {
				f.Node.Reset(unsafe.Add(p, f.Offset), mode)
			}
		}
		n.Fields.ResetAbsent(p)
	case *desc.Array:
		elem := n.Elem.Only().Node
		for i := range t.Len {
			elem.Reset(mem.Index(p, i, elem.Size), mode)
		}
	case *desc.String:
		if t.IsBytes {
			mem.SetLength(p, 0)
		} else {
			*(*string)(p) = ""
		}
	case *desc.Slice:
		mem.SetLength(p, 0)
	case *desc.Pointer, *desc.Map:
		mem.SetTarget(p, nil)
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, *desc.Union:
		if n.conversion != nil {
			n.resetByStandIn(p, mode)
		} else if !n.HasSkipped {
			n.Wipe(p)
		}
		for _, part := range n.state {
			part.Wipe(unsafe.Add(p, part.Offset))
		}
	}
}

// SetAbsent stores what f decodes to if its version lacks it, or its condition fails.
func (f *Field) SetAbsent(p unsafe.Pointer) {
	if !f.Blank() {
		f.Node.Reset(p, ToDefault)
	}
}

// ResetAbsent sets the fields that this version does not have.
func (r *Record) ResetAbsent(p unsafe.Pointer) {
	for _, f := range r.Absent {
		f.SetAbsent(unsafe.Add(p, f.Offset))
	}
}

// AssignSent copies a value as Go's = does, but for its skipped fields.
func (n *Node) AssignSent(dst, src unsafe.Pointer) {
	switch array, isArray := n.Desc.(*desc.Array); {
	case !n.HasSkipped:
		n.Assign(dst, src)
	case isArray:
		elem := n.Elem.Only().Node
		for i := range array.Len {
			elem.AssignSent(mem.Index(dst, i, elem.Size), mem.Index(src, i, elem.Size))
		}
	case n.Fields != nil:
		assignFields(n.Fields.Fields, dst, src)
		assignFields(n.Fields.Absent, dst, src)
	default:
		AssignParts(n.state, dst, src)
	}
}

func assignFields(fields []*Field, dst, src unsafe.Pointer) {
	for _, f := range fields {
		if !f.Blank() {
			f.Node.AssignSent(unsafe.Add(dst, f.Offset), unsafe.Add(src, f.Offset))
		}
	}
}

// AssignParts copies some parts of a value.
func AssignParts(parts []Part, dst, src unsafe.Pointer) {
	for _, part := range parts {
		part.Assign(unsafe.Add(dst, part.Offset), unsafe.Add(src, part.Offset))
	}
}
