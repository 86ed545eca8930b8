package gogen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// maxWindow is the most bytes of padding, of a constant or of a padded string that are printed.
const maxWindow = 1 << 20

// obstacle returns why f itself cannot be printed, or "". It does not look at the
// fields that are sent inside f. r is the record that has f.
func (f *File) obstacle(r *plan.Record, field *plan.Field) string {
	n := field.Node
	if why := f.whyUnreachable(field); why != "" {
		return why
	}
	if hasHighBits(field) && !slices.Contains(wholeHighBits(r), field) {
		return "its big-endian bits do not fill 1 to 8 bytes together with the fields beside them"
	}
	if field.Presence == desc.NotZero && holdsInPlace(n, isOpaque) {
		return "it is tagged omitzero, and holds a value that your own code encodes"
	}
	switch t := n.Desc.(type) {
	case *desc.Translated:
		return "it has a translator"
	case *desc.Marshaled:
		return whyNotCalled(n, t)
	case *desc.String:
		return whyNotText(n, t)
	case *desc.Padding:
		return whyIf(t.Bytes > maxWindow, "its padding is very long")
	case *desc.Const:
		return whyIf(len(t.Text) > maxWindow, "its constant is very long")
	case *desc.Struct:
		return f.whyNotStruct(n)
	case *desc.Slice:
		return whyIf(n.ElemBits < t.Length.NeededElemBits(), "its elements may be too short to count")
	case *desc.Map:
		return whyNotMap(n, t)
	case *desc.Union:
		return f.whyNotUnion(n)
	case *desc.Rotation:
		return f.whyNotRotation(n, t)
	case *desc.Number, *desc.Choice, *desc.Time, *desc.SteppedTime, *desc.Array, *desc.Pointer:
	}
	return ""
}

func whyIf(applies bool, why string) string {
	if applies {
		return why
	}
	return ""
}

// whyUnreachable covers what stops the file from touching a field at all.
func (f *File) whyUnreachable(field *plan.Field) string {
	if field.Node.StandIn() != nil {
		return "it has a conversion, which pk must call"
	}
	if unknown := generated.Unknown(field); unknown != nil {
		return "it has an option that is not generated yet (" + strings.Join(unknown, ", ") + ")"
	}
	if desc.Is[*desc.Translated](field.Type) || f.isStoodIn(field) {
		return "" // the file need not name the type
	}
	return f.whyUnnamed(field.Node.Go)
}

func (f *File) whyNotStruct(n *plan.Node) string {
	if why := f.whyFieldsHidden(n); why != "" {
		return why
	}
	for _, absent := range n.Fields.Absent {
		if why := f.whyNotReset(absent); why != "" {
			return fmt.Sprintf("its field %s, of another version, cannot be cleared: %s", absent.Name, why)
		}
	}
	return ""
}

// whyFieldsHidden finds an embedded struct that is sent, but that only its own package can name.
func (f *File) whyFieldsHidden(n *plan.Node) string {
	for _, field := range slices.Concat(n.Fields.Fields, n.Fields.Absent) {
		if field.Name == "" || field.Blank() {
			continue
		}
		if declared, _ := n.Go.FieldByName(field.Name); !declared.IsExported() && !f.own.isAt(declared.PkgPath) {
			return fmt.Sprintf("it embeds %s, which is not exported", field.Name)
		}
	}
	return ""
}

// whyNotReset is obstacle for a field that is only ever cleared.
func (f *File) whyNotReset(field *plan.Field) string {
	n := field.Node
	if why := f.whyUnreachable(field); why != "" {
		return why
	}
	if isLockedOpaque(n) {
		return "it holds a marshaled value with a lock"
	}
	if rotation, ok := n.Desc.(*desc.Rotation); ok {
		return f.whyNotRotation(n, rotation)
	}
	if n.Fields != nil {
		if why := f.whyFieldsHidden(n); why != "" {
			return why
		}
	}
	for _, inner := range fieldsInPlace(n) {
		if why := f.whyNotReset(inner); why != "" {
			return why
		}
	}
	return ""
}

// fieldsInPlace returns the fields, of any version, that lie in the memory of n itself.
func fieldsInPlace(n *plan.Node) []*plan.Field {
	switch {
	case n.Fields != nil:
		return slices.Concat(n.Fields.Fields, n.Fields.Absent)
	case desc.Is[*desc.Array](n.Desc):
		return n.Elem.Fields
	default:
		return nil
	}
}

func holdsInPlace(n *plan.Node, match func(*plan.Node) bool) bool {
	return match(n) || slices.ContainsFunc(fieldsInPlace(n), func(f *plan.Field) bool { return holdsInPlace(f.Node, match) })
}

func isOpaque(n *plan.Node) bool       { return desc.Is[desc.Opaque](n.Desc) }
func isLockedOpaque(n *plan.Node) bool { return isOpaque(n) && n.HasSkipped }

func (f *File) whyNotRotation(n *plan.Node, t *desc.Rotation) string {
	for _, path := range t.Parts {
		if why := f.whyUnnamed(typeAt(n.Go, path)); why != "" {
			return why
		}
	}
	return ""
}

func whyNotCalled(n *plan.Node, t *desc.Marshaled) string {
	switch {
	case n.HasSkipped:
		return "it is a marshaled value with a lock"
	case !hasUsualPrefix(&t.Length):
		return "it is a marshaled value with a len, count or end"
	default:
		return ""
	}
}

func hasUsualPrefix(l *desc.Length) bool {
	return l.Extent == desc.Prefixed && l.Format.Layout == wire.Uvarint
}

func whyNotText(n *plan.Node, t *desc.String) string {
	switch {
	case t.IsBytes && n.Go.Elem() != reflect.TypeFor[byte]():
		return "its bytes have a type of their own"
	case t.Padded() && t.Length.Max > maxWindow:
		return "its count is very large"
	default:
		return ""
	}
}

const copiesLock = "it holds a lock by value, which go vet lets no code copy"

func holdsLock(t reflect.Type) bool {
	return mem.Holds(t, func(t reflect.Type) bool {
		_, isLocker := reflect.PointerTo(t).MethodByName("Lock")
		return isLocker && t.Kind() == reflect.Struct
	})
}

func whyNotMap(n *plan.Node, t *desc.Map) string {
	switch {
	case desc.Holds[desc.Opaque](t):
		return "it is a map of values that your own code encodes"
	case t.Order == desc.ByEncoding:
		return "its keys are neither integers nor strings"
	case t.Length.Extent != desc.Prefixed:
		return "it is a map with no count of its own"
	case holdsLock(n.Go.Elem()):
		return copiesLock
	default:
		return ""
	}
}

func (f *File) whyNotUnion(n *plan.Node) string {
	if desc.Holds[desc.Opaque](n.Desc) {
		return "it is a union of values that your own code encodes"
	}
	for _, c := range n.Cases {
		if why := f.whyUnnamed(c.Go); why != "" {
			return why
		}
		if holdsLock(c.Go) {
			return copiesLock
		}
	}
	return ""
}

// formatOf returns the format of a coded value or an integer constant.
func formatOf(n *plan.Node) (format wire.Format, ok bool) {
	if coded, ok := n.Desc.(desc.Coded); ok {
		return coded.CodeFormat(), true
	}
	if number := desc.NumberOf(n.Desc); number != nil {
		return number.Format, true
	}
	return wire.Format{}, false
}

func hasHighBits(f *plan.Field) bool {
	format, ok := formatOf(f.Node)
	return ok && format.Layout == wire.HighBits
}

// wholeHighBits returns the big-endian bit fields of r that come in groups of
// whole bytes. Such a group is printed as one big-endian number.
func wholeHighBits(r *plan.Record) (whole []*plan.Field) {
	var group []*plan.Field
	var width uint
	for _, f := range r.Fields {
		if !hasHighBits(f) || f.Presence != desc.Always || f.If != nil || f.Align {
			if group != nil {
				return nil // from here on, it is not known where a byte starts
			}
			continue
		}
		format, _ := formatOf(f.Node)
		group = append(group, f)
		width += format.Width
		if width%8 != 0 {
			continue
		}
		if width <= 64 {
			whole = append(whole, group...)
		}
		group = nil
		width = 0
	}
	return whole
}
