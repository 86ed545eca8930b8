package gogen

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// This file prints what plan/zero.go does: it tells whether a value is zero, and resets one.

// isNotZero returns the opposite of plan.Node.IsZero.
func (g *function) isNotZero(n *plan.Node, v place) string { return anyOf(g.signsOfContent(n, v)) }

// signsOfContent returns conditions, any of which shows that a value is not zero.
func (g *function) signsOfContent(n *plan.Node, v place) (signs []string) {
	switch t := n.Desc.(type) {
	case *desc.Number:
		if isBool(n) {
			return []string{g.valueOf(n, v).as("bool").text}
		}
		return []string{g.rawOf(n, v).text + " != 0"}
	case *desc.String, *desc.Choice, *desc.Slice, *desc.Map:
		return []string{fmt.Sprintf("len(%s) != 0", v)}
	case *desc.Pointer, *desc.Union:
		return []string{v.String() + " != nil"}
	case *desc.Time, *desc.SteppedTime:
		return []string{"!" + g.timeOf(n, v) + ".IsZero()"}
	case *desc.Rotation:
		for _, path := range t.Parts {
			signs = append(signs, fmt.Sprintf("%s.Float64bits(float64(%s)) != 0", g.math, v.at(path)))
		}
	case *desc.Struct:
		for _, f := range n.Fields.Fields {
			own := g.signsOfContent(f.Node, v.field(f))
			if f.If != nil && own != nil {
				own = []string{fmt.Sprintf("(%s) && (%s)", g.isSent(n.Fields, f, v), anyOf(own))}
			}
			signs = append(signs, own...)
		}
	case *desc.Array:
		i := g.newName("i")
		if own := g.signsOfContent(n.Elem.Only().Node, v.at("["+i+"]")); own != nil && t.Len > 0 {
			return []string{fmt.Sprintf("func() bool {\nfor %s := range %d {\nif %s {\nreturn true\n}\n}\nreturn false\n}()", i, t.Len, anyOf(own))}
		}
	case *desc.Const, *desc.Padding, desc.Opaque:
	}
	return signs
}

// setAbsent stores what a field of the struct at holder decodes to if it is not there.
func (g *function) setAbsent(f *plan.Field, holder place) {
	if g.reads && !f.Blank() {
		g.reset(f.Node, holder.field(f), plan.ToDefault)
	}
}

// reset prints plan.Node.Reset.
func (g *function) reset(n *plan.Node, v place, mode plan.ResetMode) {
	if mode == plan.ToDefault && n.Default != nil {
		g.setDefault(n, v)
		return
	}
	if n.Overwritten && n.PointerFree && mode == plan.ToZero {
		g.wipe(n, v)
		return
	}
	switch t := n.Desc.(type) {
	case *desc.Struct:
		g.resetStruct(n, t, v, mode)
	case *desc.Array:
		if t.Len > 0 {
			i := g.newName("i")
			g.locals = append(g.locals, local{i, fmt.Sprintf("for range %d {", t.Len), len(g.lines)})
			g.say("for %s := range %d {", i, t.Len)
			g.reset(n.Elem.Only().Node, v.at("["+i+"]"), mode)
			g.say("}")
		}
	case *desc.String, *desc.Slice:
		if n.Go.Kind() == reflect.Slice {
			g.say("%s = %s[:0]", v, v.primary())
		} else {
			g.wipe(n, v)
		}
	case desc.Coded, *desc.Time, *desc.Const, *desc.Padding, desc.Opaque, *desc.Pointer, *desc.Map, *desc.Union:
		g.wipe(n, v)
	}
}

func (g *function) resetStruct(n *plan.Node, t *desc.Struct, v place, mode plan.ResetMode) {
	if !t.Vector {
		mode = plan.ToZero
		if n.Go.Kind() != reflect.Struct { // it stands in for a type that has no encoding
			g.wipe(n, v)
			return
		}
	}
	for _, f := range n.Fields.Fields {
		if !f.Blank() {
			g.reset(f.Node, v.field(f), mode)
		}
	}
	for _, f := range n.Fields.Absent {
		g.setAbsent(f, v)
	}
}

// wipe zeroes all of a value.
func (g *function) wipe(n *plan.Node, v place) {
	switch n.Go.Kind() {
	case reflect.Bool:
		g.say("%s = false", v)
	case reflect.String:
		g.say(`%s = ""`, v)
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		g.say("%s = nil", v)
	case reflect.Struct, reflect.Array:
		g.say("%s.Zero(%s)", g.pkrt, v.address())
	default:
		g.say("%s = 0", v)
	}
}

func (g *function) setDefault(n *plan.Node, v place) {
	switch t := n.Desc.(type) {
	case *desc.Number:
		g.setConstant(n, t.Go, v, n.Default.Raw)
	case *desc.String:
		g.say("%s = %q", v, n.Default.Text)
	case *desc.Choice, *desc.Rotation:
		g.setCode(n, v, n.Default.Code)
	case *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque, desc.Composite:
	}
}

// setConstant stores a raw number.
func (g *function) setConstant(n *plan.Node, t quant.GoType, v place, raw uint64) {
	text := t.Text(raw)
	// Go has no constant for these floats.
	if text == "-0" || t.Family == quant.Float && strings.ContainsAny(text, "IN") {
		text = operand{fmt.Sprintf("%s.Float%dfrombits(%#x)", g.math, 8*t.Size, raw), floatType(t)}.as(g.typeName(n.Go)).text
	}
	g.say("%s = %s", v, text)
}

// setCode stores what a known code stands for.
func (g *function) setCode(n *plan.Node, v place, code uint64) {
	if choice, ok := n.Desc.(*desc.Choice); ok && code < uint64(len(choice.Values)) {
		g.say("%s = %q", v, choice.Values[code])
		return
	}
	g.set(n, v, g.constant(code))
}

// constant returns a variable that holds a code. Unlike a constant, it may be cut short or overflow.
func (g *function) constant(code uint64) operand {
	return operand{g.let("code", "uint64(%d)", code), "uint64"}
}
