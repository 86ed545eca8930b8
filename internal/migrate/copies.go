package migrate

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

// This file makes the copies that keep a migration away from the game's own value.

// assign is a shallow copy to zeroed memory. A value whose type has a migration is copied
// whole, since Down may look at any field. The values around it lose their skipped fields,
// which other goroutines may be using.
func (c *Chain) assign(n *plan.Node, dst, src unsafe.Pointer) {
	array, isArray := n.Desc.(*desc.Array)
	switch {
	case !n.HasSkipped:
		n.Assign(dst, src)
	case c.set[n.Go] != nil || c.locked[n.Go] != nil:
		c.assignUnlocked(n.At(dst), n.At(src))
	case isArray:
		for i := range array.Len {
			c.assign(n.Elem.Only().Node, mem.Index(dst, i, n.Elem.Size), mem.Index(src, i, n.Elem.Size))
		}
	default:
		for _, fields := range [...][]*plan.Field{n.Fields.Fields, n.Fields.Absent} {
			for _, f := range fields {
				if !f.Blank() {
					c.assign(f.Node, unsafe.Add(dst, f.Offset), unsafe.Add(src, f.Offset))
				}
			}
		}
	}
}

// unshare gives v, which can be set, copies of all the memory that any version of it sends.
// It goes by the Go type, since no one plan has the union cases of every version.
//
// Within a value that a user's code encodes, isOpaque is true. There, private slices and
// maps are copied too, but no pointer or interface is followed. Those often mean an
// identity, as in a time's location, or a reference to another entity.
func (c *Chain) unshare(v reflect.Value, depth int, isOpaque bool) *fault.Fault {
	isOpaque = isOpaque || c.opaque[v.Type()]
	switch v.Kind() {
	case reflect.Struct:
		return c.unshareFields(v, depth, isOpaque)
	case reflect.Array:
		return c.unshareElements(v, depth, isOpaque)
	case reflect.Slice, reflect.Map:
	case reflect.Pointer, reflect.Interface:
		if isOpaque {
			return nil
		}
	default:
		return nil
	}
	if v.IsNil() {
		return nil
	}
	// An empty container takes no level of depth, so one more than the limit is allowed here.
	if depth < 0 {
		return tooDeep()
	}
	return c.replaceWithCopy(v, depth-1, isOpaque)
}

// replaceWithCopy is unshare for a slice, map, pointer or interface that is not nil.
func (c *Chain) replaceWithCopy(v reflect.Value, depth int, isOpaque bool) *fault.Fault {
	switch v.Kind() {
	case reflect.Slice:
		own := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		c.assignElements(own, v)
		v.Set(own)
		return c.unshareElements(own, depth, isOpaque)
	case reflect.Map:
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for entry := v.MapRange(); entry.Next(); {
			value, f := c.copyOf(entry.Value(), depth, isOpaque)
			if f != nil {
				return f.In("[]")
			}
			own.SetMapIndex(entry.Key(), value)
		}
		v.Set(own)
		return nil
	case reflect.Pointer:
		target, f := c.copyOf(v.Elem(), depth, isOpaque)
		v.Set(target.Addr())
		return f
	default:
		// A union that holds a pointer is one level, and not two.
		if v.Elem().Kind() == reflect.Pointer {
			depth++
		}
		held, f := c.copyOf(v.Elem(), depth, isOpaque)
		v.Set(held)
		return f
	}
}

func (c *Chain) copyOf(v reflect.Value, depth int, isOpaque bool) (reflect.Value, *fault.Fault) {
	own := reflect.New(v.Type()).Elem()
	c.assignUnlocked(own, v)
	return own, c.unshare(own, depth, isOpaque)
}

func (c *Chain) unshareElements(list reflect.Value, depth int, isOpaque bool) *fault.Fault {
	if isScalar := list.Type().Elem().Kind() <= reflect.Complex128; isScalar {
		return nil
	}
	for i := range list.Len() {
		if f := c.unshare(list.Index(i), depth, isOpaque); f != nil {
			return f.In(fault.Index(i))
		}
	}
	return nil
}

func (c *Chain) unshareFields(v reflect.Value, depth int, isOpaque bool) *fault.Fault {
	t := v.Type()
	if isOpaque && c.hasLock(t) {
		// Its private state may only be read under that lock. If the value is
		// marshaled, its own methods have made the copy already.
		return nil
	}
	for i := range t.NumField() {
		sf := c.findField(t, i)
		isSkipped := strings.TrimSpace(sf.Tag.Get("pk")) == "-"
		isEmbedded := sf.Anonymous && (sf.Type.Kind() == reflect.Struct || c.opaque[sf.Type])
		isSent := isOpaque || sf.IsExported() || isEmbedded
		if isSkipped || !isSent {
			continue
		}
		if f := c.unshare(fieldOf(v, i), depth, isOpaque); f != nil {
			return f.In("." + sf.Name)
		}
	}
	return nil
}

// fieldOf returns a field of the addressable struct v. Package reflect lets no
// unexported field be read or set but through its address.
func fieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}
