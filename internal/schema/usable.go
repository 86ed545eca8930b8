package schema

import (
	"errors"
	"go/token"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
)

// findUnusable returns the first part of the type that has no encoding.
func (b *builder) findUnusable() *fault.Fault {
	var sizes desc.Sizer
	seen, advised := map[desc.Type]bool{}, false
	var visit func(f *desc.Field) *fault.Fault
	visit = func(f *desc.Field) *fault.Fault {
		t := f.Type
		if why, ok := b.missing[t]; ok {
			return fault.Typef("%s", why)
		}
		if why, ok := b.hollow[t]; ok && (!f.Embedded || token.IsExported(f.Name)) {
			return fault.Typef("%s", why)
		}
		if seen[t] {
			return nil
		}
		seen[t] = true
		for _, child := range desc.Children(t) {
			found := visit(child)
			goType := b.goTypes[t]
			couldBeMarshaled := f != b.Root && desc.Is[*desc.Struct](t) && marshalerType(goType) != ""
			if found != nil && couldBeMarshaled && !advised {
				// Its fields may be another package's, which the user cannot tag.
				advised = true
				return fault.Typef("%s cannot be sent by its fields, because of %s; tag that with pk.Retag, %s", goType, found.In(child.Step).Path(), waysToSend(goType))
			}
			if found != nil {
				return found.In(desc.StepTo(t, child))
			}
		}
		m, isMap := t.(*desc.Map)
		if isMap && !b.identifies(m.Key.Type) {
			return fault.Typef("the keys of %s hold floats, pointers or interfaces; use integers or strings", m.Text)
		}
		// The size of a translated element is not known here, so the engine checks that as it runs.
		hasCount := isMap || desc.Is[*desc.Slice](t)
		if hasCount && sizes.ElemBits(t) == 0 && !desc.Holds[*desc.Translated](t) {
			return fault.Typef("the elements of %s take no bits, so nothing would bound their count; send a number instead", t.Origin().Text)
		}
		return nil
	}
	return visit(b.Root)
}

var errMisplacedRest = errors.New("count=rest runs to the end of the input, so it must be last in the whole message; give the field a length or an end")

// findEndless looks for count=rest. It returns as endless one that is last in
// the message, and as misplaced one that is not.
func findEndless(root *desc.Field) (endless, misplaced *fault.Fault) {
	eachRest(root, func(_ []*desc.Field, path string, isLast bool) {
		if isLast {
			endless = fault.Typef("count=rest runs to the end of the input, and here other messages may follow; give the field a length or an end").In(path)
		} else {
			misplaced = fault.Typef("%w", errMisplacedRest).In(path)
		}
	})
	return endless, misplaced
}

// eachRest calls found for each count=rest in a message, with the fields that lead to it.
func eachRest(root *desc.Field, found func(way []*desc.Field, path string, isLast bool)) {
	type visit struct {
		t    desc.Type
		last bool
	}
	seen := map[visit]bool{}
	var walk func(t desc.Type, last bool, way []*desc.Field, path string)
	walk = func(t desc.Type, last bool, way []*desc.Field, path string) {
		if seen[visit{t, last}] {
			return
		}
		seen[visit{t, last}] = true
		if l := desc.LengthOf(t); l != nil && l.Extent == desc.Rest {
			found(way, path, last)
		}
		if a, ok := t.(*desc.Array); ok && a.Len == 0 {
			return
		}
		children := desc.Children(t)
		for i, f := range children {
			isLastField := desc.Is[*desc.Struct](t) && i == len(children)-1
			ends := isLastField || desc.Is[*desc.Pointer](t) || desc.Is[*desc.Union](t)
			walk(f.Type, last && ends, append(way, f), path+desc.StepTo(t, f))
		}
	}
	walk(root.Type, true, nil, "")
}
