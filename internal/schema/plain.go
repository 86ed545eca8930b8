package schema

import (
	"errors"
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

// This file is what a plain layout changes and refuses.

// parseLayout reads the field that gives a struct its layout.
func parseLayout(m *member) (desc.StructLayout, error) {
	isMarker := m.id.Index == 0 && m.Name == "_" && m.Type.Size() == 0
	switch text := *m.tag.Layout; {
	case !isMarker || len(m.tag.Items) > 1:
		return 0, errors.New("layout stands alone on the first field; write _ struct{} `pk:\"layout=be\"` there")
	case isWord(text, "le"):
		return desc.LittleEndian, nil
	case isWord(text, "be"):
		return desc.BigEndian, nil
	default:
		return 0, fmt.Errorf("layout=%s is not a byte order; write le or be", text)
	}
}

// applyLayout adapts a field that has been described to the layout around it.
func applyLayout(f *desc.Field, layout desc.StructLayout) error {
	plain := layout != desc.Ordinary
	switch t := f.Type.(type) {
	case *desc.Struct:
		f.Align = f.Align || t.Layout != desc.Ordinary && !t.IsArray
	case *desc.Translated:
		f.Align = f.Align || plain // it may leave a flag byte open
	case *desc.Number:
		if plain && t.Format.Layout == wire.VarHalf {
			return errors.New("varfloat16 takes a bit, which a plain layout has no place for; write float16")
		}
		t.Format = inLayout(t.Format, layout)
	case *desc.Choice:
		t.Format = inLayout(t.Format, layout)
	case *desc.Rotation:
		t.Format = inLayout(t.Format, layout)
	case *desc.SteppedTime:
		t.Steps.Format = inLayout(t.Steps.Format, layout)
	case *desc.Time:
		if plain {
			return errors.New("a time has no plain form; give it a TYPE and a step, as in uint32,step=1s")
		}
	case *desc.String, *desc.Const, *desc.Padding, *desc.Marshaled, *desc.Array, *desc.Slice, *desc.Map, *desc.Pointer, *desc.Union:
	}
	return nil
}

func inLayout(f wire.Format, layout desc.StructLayout) wire.Format {
	switch {
	case layout != desc.BigEndian:
	case f.Layout == wire.Bytes:
		f.BigEndian = f.Width > 8
	case f.Layout == wire.Bits:
		f.Layout = wire.HighBits
	}
	return f
}

// runWidth returns the bits of t, if it is a bit field or an array of them.
func runWidth(t desc.Type) (width uint64, isRun bool) {
	switch t := t.(type) {
	case desc.Coded:
		return uint64(t.CodeFormat().Width), t.CodeFormat().Layout.IsBits()
	case *desc.Const:
		if t.Number != nil {
			return runWidth(t.Number)
		}
	case *desc.Array:
		width, isRun = runWidth(t.Elem.Type)
		return width * uint64(t.Len), isRun
	case *desc.Struct:
		for _, f := range t.Fields {
			if part, ok := runWidth(f.Type); ok && t.IsArray {
				width += part
				isRun = true
			}
		}
	case *desc.String, *desc.Time, *desc.Padding, desc.Opaque, *desc.Slice, *desc.Map, *desc.Pointer, *desc.Union:
	}
	return width, isRun
}

var errUnfinishedRun = errors.New("a run of bit fields in a plain layout must fill whole bytes")

// checkRuns refuses neighbouring bit fields of a plain layout that do not fill
// whole bytes.
func (b *builder) checkRuns(layout desc.StructLayout, fields ...*desc.Field) {
	if layout == desc.Ordinary {
		return
	}
	b.later(func() error {
		var run uint64
		for i, f := range fields {
			width, isRun := runWidth(f.Type)
			if !isRun {
				continue
			}
			var err error
			run += width
			if f.If != nil {
				err = errors.New("a bit field of a plain layout takes no if; put the whole run in a struct, and the if on that")
			} else if run%8 != 0 && !startsRun(fields[i+1:]) {
				err = fmt.Errorf("%w, and this one ends after %d bit(s); add a field of bits=%d", errUnfinishedRun, run, 8-run%8)
			}
			if err != nil {
				b.where = &place{outer: b.where, step: f.Step, id: b.declarations[f].ID}
				return tagError{b.where.blame(err)}
			}
		}
		return nil
	})
}

func startsRun(fields []*desc.Field) bool {
	if len(fields) == 0 {
		return false
	}
	_, isRun := runWidth(fields[0].Type)
	return isRun
}

// checkTerminable refuses an element that a decoder could not tell from the end
// byte of its slice by looking at the next byte.
func checkTerminable(elem *desc.Field) error {
	if !startsWithByte(elem, 0) {
		return errors.New("with end, each element must start with a whole byte, and not with a header, a bit field, a condition or a translator; " +
			"give its bools the TYPE bool, or use count")
	}
	return nil
}

func startsWithByte(f *desc.Field, depth int) bool {
	if f.Presence != desc.Always || f.If != nil || depth > maxPassing {
		return false
	}
	if l := desc.LengthOf(f.Type); l != nil && (l.Extent == desc.Prefixed || l.Extent == desc.Terminated) {
		return true
	}
	switch t := f.Type.(type) {
	case desc.Coded:
		layout := t.CodeFormat().Layout
		return !layout.IsBits() && layout != wire.VarHalf
	case *desc.Const:
		return t.Number == nil || !t.Number.Format.Layout.IsBits()
	case *desc.Padding:
		return t.Bytes > 0
	case *desc.String, *desc.Marshaled:
		return desc.LengthOf(t).Extent == desc.Fixed
	case *desc.Struct:
		for _, inner := range t.Fields {
			if inner.InHeader() {
				return false
			}
		}
		// The bit fields of a plain struct start a byte of their own, and fill it.
		if t.Layout != desc.Ordinary && startsRun(t.Fields) {
			return true
		}
		return len(t.Fields) > 0 && startsWithByte(t.Fields[0], depth+1)
	case *desc.Array:
		return t.Len > 0 && startsWithByte(t.Elem, depth+1)
	case *desc.Slice:
		return t.Length.Extent == desc.Fixed && startsWithByte(t.Elem, depth+1)
	case *desc.Pointer:
		return startsWithByte(t.Elem, depth+1)
	case *desc.Union:
		return true
	case *desc.Time, *desc.Translated, *desc.Map:
	}
	return false
}
