package gen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is what a field's presence, alignment, condition and length mean. It serves
// each language in which a read is an expression that throws on bad input.

// A Place is a field where a printer meets it. Its strings are expressions.
type Place struct {
	*desc.Field

	// Value is the value to write. When reading, it is the old value, which a language
	// may reuse. It is empty for a blank field.
	Value string

	// Count is the length that earlier fields give, if the field's type takes one.
	Count string

	// Condition says whether the field is sent, if the field has an If.
	Condition string
}

// Syntax is how one language spells the steps of reading and writing. Methods whose names
// start with Write return statements, and so does If. The other methods return expressions.
type Syntax interface {
	// Select returns the field f of x, which is a struct. It returns "" if f has no value.
	Select(of desc.Type, f *desc.Field, x string) string
	// Element returns the element of the array x at an index.
	Element(x string, index int) string
	// Literal returns the value that a raw number stands for.
	Literal(n *desc.Number, raw uint64) string
	// Zero returns what a value decodes to if it is not sent. That is zero throughout,
	// or else the defaults that the tag of its own field gives.
	Zero(t desc.Type, withDefaults bool, old string) string

	IsZero(t desc.Type, x string) string
	IsNotNil(x string) string
	IsNotDefault(t desc.Type, x string) string

	// SubjectLiteral and SubjectOf return a number in the form in which conditions and
	// counts use it. If isAltered, SubjectOf returns what clamp and step make of x.
	SubjectLiteral(n *desc.Number, raw uint64) string
	SubjectOf(n *desc.Number, x string, isAltered bool) string

	ReadBit() string
	ReadCode(f wire.Format) string
	// ReadValue reads a value of the place's type, whatever the place's presence.
	ReadValue(at Place) string
	// ReadAligned returns read, with the flag byte closed before and after it.
	ReadAligned(read string) string
	// BytesLeft returns how much of the input has not been read.
	BytesLeft() string
	// AtMost returns a length that was read, and refuses the input if it is above most.
	AtMost(length string, most uint64) string

	WriteBit(x string) string
	WriteCode(f wire.Format, code string) string
	// WriteValue writes a value of the place's type, whatever the place's presence.
	WriteValue(at Place) string
	WriteAlign() string
	// FitLength returns the length of a value, and refuses the value if it is outside the bounds.
	FitLength(length, least, most string) string

	If(condition string, statements []string) []string
}

// A Walker returns the code for fields and lengths in one language.
type Walker struct{ Syntax Syntax }

// Read returns the expression that reads a field of a struct. marked is its header bit, if it has one.
func (w Walker) Read(at Place, marked string) string {
	if at.If == nil {
		return w.readBody(at, marked)
	}
	// A field with a condition has no bit in the header, and is sent as a struct of its own.
	return fmt.Sprintf("%s ? (%s) : %s", at.Condition, w.ReadAlone(at), w.Syntax.Zero(at.Type, true, at.Value))
}

// ReadAlone returns the expression that reads a place as a struct of its own.
func (w Walker) ReadAlone(at Place) string { return w.readBody(at, w.Syntax.ReadBit()) }

func (w Walker) readBody(at Place, marked string) string {
	if at.Presence == desc.Flag {
		return w.readFlag(at, marked)
	}
	value := w.Syntax.ReadValue(at)
	if at.Align {
		value = w.Syntax.ReadAligned(value)
	}
	if at.Presence == desc.Always {
		return value
	}
	return fmt.Sprintf("%s ? %s : %s", marked, value, w.Syntax.Zero(at.Type, at.Presence == desc.NotDefault, at.Value))
}

// readFlag returns the value of a flag. A flag has two values, and its bit is set for the
// value that is not the default.
func (w Walker) readFlag(at Place, marked string) string {
	otherCode := desc.DefaultOf(at.Type).Code ^ 1
	usual := w.Syntax.Zero(at.Type, true, at.Value)
	if choice, ok := at.Type.(*desc.Choice); ok {
		return fmt.Sprintf("%s ? %s : %s", marked, Quote(choice.Values[otherCode]), usual)
	}
	n := desc.NumberOf(at.Type)
	switch {
	case n.Go.Family != quant.Bool:
		other, _ := n.Value(otherCode) // both codes of a flag are valid
		return fmt.Sprintf("%s ? %s : %s", marked, w.Syntax.Literal(n, other), usual)
	case n.Default.Raw == 0:
		return marked
	default:
		return "!(" + marked + ")"
	}
}

// Marked returns the header bit of a place that has one.
func (w Walker) Marked(at Place) string {
	switch at.Presence {
	case desc.NotNil:
		return w.Syntax.IsNotNil(at.Value)
	case desc.NotZero:
		return "!(" + w.Syntax.IsZero(at.Type, at.Value) + ")"
	case desc.Flag, desc.NotDefault, desc.Always:
	}
	return w.Syntax.IsNotDefault(at.Type, at.Value)
}

// Write returns the statements that write a field of a struct, after the struct's header.
// marked is its header bit, if it has one.
func (w Walker) Write(at Place, marked string) []string {
	if at.If == nil {
		return w.writeBody(at, marked)
	}
	return w.Syntax.If(at.Condition, w.WriteAlone(at))
}

// WriteAlone returns the statements that write a place as a struct of its own.
func (w Walker) WriteAlone(at Place) []string {
	if at.Presence == desc.Always {
		return w.writeBody(at, "")
	}
	marked := w.Marked(at)
	return append([]string{w.Syntax.WriteBit(marked)}, w.writeBody(at, marked)...)
}

func (w Walker) writeBody(at Place, marked string) []string {
	if at.Presence == desc.Flag {
		return nil // its bit says all
	}
	statements := []string{w.Syntax.WriteValue(at)}
	if at.Align {
		align := []string{w.Syntax.WriteAlign()}
		statements = slices.Concat(align, statements, align)
	}
	if at.Presence == desc.Always {
		return statements
	}
	return w.Syntax.If(marked, statements)
}

// SentSubject returns the value that the receiver will decode for a field that is being
// written. Later conditions and counts must use that value, and not the sender's.
func (w Walker) SentSubject(at Place) string {
	n := desc.NumberOf(at.Type)
	var value string
	switch {
	case desc.Is[*desc.Const](at.Type):
		value = w.Syntax.SubjectLiteral(n, n.Default.Raw)
	case n.Alters() && at.Presence == desc.NotZero:
		// A zero is left out before it can be clamped or rounded.
		value = fmt.Sprintf("%s ? %s : %s", w.Syntax.IsZero(n, at.Value), w.Syntax.SubjectLiteral(n, 0), w.Syntax.SubjectOf(n, at.Value, true))
	default:
		value = w.Syntax.SubjectOf(n, at.Value, n.Alters())
	}
	if at.If == nil {
		return value
	}
	var absent uint64
	if usual := desc.DefaultOf(at.Type); usual != nil {
		absent = usual.Raw
	}
	return fmt.Sprintf("%s ? (%s) : %s", at.Condition, value, w.Syntax.SubjectLiteral(n, absent))
}

// IsZeroStruct returns whether all that would be sent of a struct is zero. place gives the
// place of each field. subject is called to print each variable that a condition needs.
func (w Walker) IsZeroStruct(s *desc.Struct, place func(*desc.Field) Place, subject func(*desc.Field)) string {
	var tests []string
	for _, f := range s.Fields {
		if isTested(s, f) {
			subject(f)
		}
		if !HasValue(s, f) || desc.Is[*desc.Const](f.Type) {
			continue
		}
		at := place(f)
		test := w.Syntax.IsZero(f.Type, at.Value)
		if f.If != nil {
			test = fmt.Sprintf("(!(%s) || (%s))", at.Condition, test)
		}
		tests = append(tests, test)
	}
	if tests == nil {
		return "true"
	}
	return strings.Join(tests, " && ")
}

// ReadLength returns the length of the string, slice or map that comes next, checked.
// count is the length that earlier fields give.
func (w Walker) ReadLength(l *desc.Length, count string) string {
	switch l.Extent {
	case desc.Fixed:
		return fmt.Sprint(l.Max)
	case desc.Prefixed:
		prefix := w.Syntax.ReadCode(l.Format)
		if everyPrefixIsAllowed := l.Max >= wire.Mask(l.Format.Width); everyPrefixIsAllowed {
			return prefix
		}
		return w.Syntax.AtMost(prefix, MaxLength(l))
	case desc.Rest: // of a string; a printer reads the elements of a slice while BytesLeft is not zero
		return w.Syntax.AtMost(w.Syntax.BytesLeft(), MaxLength(l))
	case desc.Counted, desc.Terminated:
	}
	return w.Syntax.AtMost(count, MaxLength(l))
}

// WriteLength returns the statements that check a value's length, and write it if it is sent.
// count is the length that earlier fields give.
func (w Walker) WriteLength(l *desc.Length, length, count string) []string {
	withinMax := w.Syntax.FitLength(length, "0", fmt.Sprint(MaxLength(l)))
	switch l.Extent {
	case desc.Prefixed:
		return []string{w.Syntax.WriteCode(l.Format, withinMax)}
	case desc.Counted:
		return []string{w.Syntax.FitLength(length, count, count) + ";", withinMax + ";"}
	case desc.Fixed:
		return []string{w.Syntax.FitLength(length, fmt.Sprint(l.Max), fmt.Sprint(l.Max)) + ";"}
	case desc.Terminated, desc.Rest:
	}
	return []string{withinMax + ";"}
}

// Component returns one component of the rotation x.
func (w Walker) Component(c Component, x string) string {
	for _, step := range c.Steps {
		if desc.Is[*desc.Array](step.Of) {
			x = w.Syntax.Element(x, step.Index)
		} else {
			x = w.Syntax.Select(step.Of, step.Field, x)
		}
	}
	return x
}

// Key returns the key of the struct x.
func (w Walker) Key(t desc.Type, x string) string {
	for _, f := range desc.KeyOf(t) {
		x = w.Syntax.Select(t, f, x)
		t = f.Type
	}
	return x
}
