package engine

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/pkwire/pk/internal/schema"
)

// isZero reports whether every Go value that n would send is zero, nil or empty.
func (n *node) isZero(p unsafe.Pointer) bool {
	switch n.Kind {
	case schema.Number:
		return load(p, n.size) == 0
	case schema.String, schema.Choice:
		return n.textAt(p) == ""
	case schema.Slice:
		_, length := sliceAt(p)
		return length == 0
	case schema.Pointer:
		return target(p) == nil
	case schema.Time:
		return (*time.Time)(p).IsZero()
	case schema.Struct:
		for i := range n.fields.fields {
			if f := &n.fields.fields[i]; !f.node.isZero(unsafe.Add(p, f.Offset)) {
				return false
			}
		}
		return true
	case schema.Array:
		elem := n.elem.only().node
		for i := range n.Len {
			if !elem.isZero(index(p, i, elem.size)) {
				return false
			}
		}
		return true
	default:
		return isZeroValue(n.at(p))
	}
}

// isZeroValue is isZero for a value whose every field may be sent.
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

// A resetMode says what reset leaves in a value. None touches skipped fields.
type resetMode uint8

const (
	toZero    resetMode = iota // slices are emptied, and keep their memory
	toDefault                  // toZero, but for the defaults of the field's own tag
	toNil                      // toZero, but slices let go of their memory
)

func (n *node) reset(p unsafe.Pointer, mode resetMode) {
	switch {
	case mode == toDefault && n.Default != nil:
		n.setDefault(p)
	case n.Kind == schema.String && !n.isBytes:
		*(*string)(p) = ""
	case n.Kind == schema.Pointer:
		*(*unsafe.Pointer)(p) = nil
	case n.solid && mode != toDefault:
		n.wipe(p)
	case n.Kind == schema.Struct:
		if mode == toDefault && !n.Vector {
			mode = toZero
		}
		for i := range n.fields.fields {
			f := &n.fields.fields[i]
			f.node.reset(unsafe.Add(p, f.Offset), mode)
		}
		if mode == toNil {
			for i := range n.fields.absent {
				f := &n.fields.absent[i]
				f.node.reset(unsafe.Add(p, f.Offset), toNil)
			}
		}
		n.fields.resetAbsent(p)
	case n.Kind == schema.Array:
		elem := n.elem.only().node
		for i := range n.Len {
			elem.reset(index(p, i, elem.size), mode)
		}
	case mode != toNil && (n.Kind == schema.Slice || n.isBytes):
		*(*[]byte)(p) = (*(*[]byte)(p))[:0]
	default:
		n.wipe(p)
	}
}

// resetAbsent sets the fields that this version does not have.
func (r *record) resetAbsent(p unsafe.Pointer) {
	for i := range r.absent {
		f := &r.absent[i]
		f.node.reset(unsafe.Add(p, f.Offset), toDefault)
	}
}
