package cs

import (
	"fmt"
	"math"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the expressions for numbers. A code is what stands for a value on the wire,
// and is always a ulong. The runtime does all arithmetic that may wrap, so that the file
// also works in a project that has checked arithmetic.

// size returns the bytes of n in C#. Go's int and uint have 8.
func size(n *desc.Number) uintptr {
	if n.Native {
		return 8
	}
	return n.Go.Size
}

var primitives = map[quant.Family]map[uintptr]string{
	quant.Bool:     {1: "bool"},
	quant.Float:    {4: "float", 8: "double"},
	quant.Signed:   {1: "sbyte", 2: "short", 4: "int", 8: "long"},
	quant.Unsigned: {1: "byte", 2: "ushort", 4: "uint", 8: "ulong"},
}

func primitive(n *desc.Number) string { return primitives[n.Go.Family][size(n)] }

// widest returns the type in which n is checked.
func widest(n *desc.Number) string {
	if n.Go.Family == quant.Bool {
		return "bool"
	}
	return primitives[n.Go.Family][8]
}

// asGo returns x as Go would hold it. That differs only under Godot, whose vectors have
// doubles if the engine is built for double precision.
func (p *printer) asGo(n *desc.Number, x string) string {
	if p.Vectors == Godot && primitive(n) == "float" {
		return "(float)" + x
	}
	return x
}

// widen returns x in the widest type of n.
func (p *printer) widen(n *desc.Number, x string) string {
	if p.typeOf(n) == widest(n) {
		return x
	}
	return "(" + widest(n) + ")" + x
}

// narrow undoes widen.
func (p *printer) narrow(n *desc.Number, x string) string {
	if p.typeOf(n) == widest(n) {
		return x
	}
	if strings.HasPrefix(x, "-") {
		x = "(" + x + ")" // since (Team)-1 would be a subtraction
	}
	return "(" + p.typeOf(n) + ")" + x
}

func double(v float64) string {
	return strings.NewReplacer("+Infd", "double.PositiveInfinity", "-Infd", "double.NegativeInfinity").Replace(gen.Float(v, 64) + "d")
}

// wideLiteral returns a raw value of n in its widest type.
func wideLiteral(n *desc.Number, raw uint64) string {
	switch n.Go.Family {
	case quant.Bool:
		return fmt.Sprint(raw != 0)
	case quant.Float:
		return double(n.Go.Float(raw))
	case quant.Signed, quant.Unsigned:
	}
	return gen.Integer(n, raw).String()
}

func (p *printer) Literal(n *desc.Number, raw uint64) string {
	switch typeName := p.typeOf(n); {
	case typeName == "float" && !math.IsInf(n.Go.Float(raw), 0):
		return gen.Float(n.Go.Float(raw), 32) + "f"
	case typeName == "long":
		return wideLiteral(n, raw) + "L"
	case typeName == "ulong":
		return wideLiteral(n, raw) + "UL"
	default:
		return p.narrow(n, wideLiteral(n, raw))
	}
}

func bounds(n *desc.Number) string {
	low, high := gen.Range(n)
	return fmt.Sprintf("%v, %v", low, high)
}

func (p *printer) list(n *desc.Number) string {
	return p.constant(widest(n)+"[]", "List", "{ "+gen.Join(n.List, func(raw uint64) string { return wideLiteral(n, raw) })+" }")
}

func (p *printer) choices(c *desc.Choice) string {
	return p.constant("string[]", "List", "{ "+gen.Join(c.Values, gen.Quote)+" }")
}

func (p *printer) grid(n *desc.Number) string {
	edge := ""
	if n.Grid.Wrap {
		edge = ", wraps: true"
	} else if n.Clamp {
		edge = ", clamps: true"
	}
	return p.constant("PkGrid", "Grid", fmt.Sprintf("new(%s, %s, %d, isSingle: %t%s)", double(n.Grid.Min), double(n.Grid.Max), n.Grid.Steps, n.Go.Size == 4, edge))
}

func (p *printer) floatTag(n *desc.Number) string {
	tag := fmt.Sprintf("Width = %d, IsSingle = %t, IsFinite = %t, Clamps = %t", n.Format.Width, n.Go.Size == 4, n.Finite, n.Clamp)
	if n.Bounded {
		tag += fmt.Sprintf(", Range = (%s, %s)", double(n.Min), double(n.Max))
	}
	return p.constant("PkFloatTag", "Float", "new() { "+tag+" }")
}

// index returns the index of x among the values of oneof.
func (p *printer) index(n *desc.Number, x string) string {
	x = p.widen(n, x)
	if n.Clamp {
		x = fmt.Sprintf("PkValues.Nearest(%s, %s)", p.list(n), x)
	}
	return fmt.Sprintf("PkValues.Index(%s, %s)", p.list(n), x)
}

// allowed returns, in its widest type, the value that is sent for a bool or an integer.
func (p *printer) allowed(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool:
		return x
	case n.Mode == quant.Stepped:
		return p.integerValue(n, p.code(n, x))
	case n.Mode != quant.Integer:
		return fmt.Sprintf("%s[%s]", p.list(n), p.index(n, x))
	default:
		return p.withinRange(n, x)
	}
}

// withinRange returns the integer x, or what clamp makes of it, and throws if that is out of range.
func (p *printer) withinRange(n *desc.Number, x string) string {
	switch {
	case n.Span == wire.Mask(8*uint(size(n))):
		return p.widen(n, x)
	case n.Clamp:
		return fmt.Sprintf("PkValues.Clamp(%s, %s)", p.widen(n, x), bounds(n))
	default:
		return fmt.Sprintf("PkValues.Fit(%s, %s)", p.widen(n, x), bounds(n))
	}
}

// lessBias returns x minus bias, as a ulong. x is in the widest type of n.
func lessBias(n *desc.Number, x string, bias uint64) string {
	switch {
	case n.Go.Family == quant.Unsigned && bias == 0:
		return x
	case n.Go.Family == quant.Unsigned:
		return fmt.Sprintf("(%s - %d)", x, bias)
	case bias == 0:
		return "PkValues.Code(" + x + ")"
	default:
		return fmt.Sprintf("PkValues.Code(%s, %d)", x, int64(bias))
	}
}

// code returns the code of x. The expression throws if x has none.
func (p *printer) code(t desc.Type, x string) string {
	if choice, ok := t.(*desc.Choice); ok {
		return fmt.Sprintf("PkValues.Index(%s, %s)", p.choices(choice), x)
	}
	if rotation, ok := t.(*desc.Rotation); ok {
		components := gen.Join(gen.Components(rotation), func(c gen.Component) string { return p.asGo(c.Number, p.walker.Component(c, x)) })
		return p.rotation(rotation) + ".Code(" + components + ")"
	}
	if stepped, ok := t.(*desc.SteppedTime); ok {
		return p.code(stepped.Steps, fmt.Sprintf("%s.Steps(%d)", x, stepped.Step))
	}
	n := desc.NumberOf(t)
	x = p.asGo(n, x)
	switch {
	case n.Go.Family == quant.Bool, n.Mode == quant.IEEE && n.Verbatim():
		return "PkValues.Code(" + x + ")"
	case n.Mode == quant.Listed:
		return p.index(n, x)
	case n.Mode == quant.Quantised:
		return p.grid(n) + ".Code(" + x + ")"
	case n.Mode == quant.IEEE:
		return p.floatTag(n) + ".Code(" + x + ")"
	case n.SignedCode && n.Format.Width < 64:
		return fmt.Sprintf("(%s & %#x)", p.integerCode(n, x), wire.Mask(n.Format.Width))
	default:
		return p.integerCode(n, x)
	}
}

// integerCode returns the code of the integer x, which is not yet cut to its width.
func (p *printer) integerCode(n *desc.Number, x string) string {
	if n.Mode == quant.Stepped {
		return fmt.Sprintf("PkValues.NearestStep(%s, %d, %d)", gen.Bare(lessBias(n, p.withinRange(n, x), n.Low)), n.Step, n.LowCode)
	}
	return lessBias(n, p.allowed(n, x), n.Bias)
}

// value returns the value that code stands for. The expression throws if there is none.
func (p *printer) value(n *desc.Number, code string) string {
	switch width := n.Format.Width; {
	case n.Go.Family == quant.Bool && width == 1:
		return code + " == 1"
	case n.Go.Family == quant.Bool:
		return "PkValues.InRange(" + code + ", 0, 1) == 1"
	case n.Mode == quant.Listed:
		return p.narrow(n, fmt.Sprintf("PkValues.Listed(%s, %s)", p.list(n), gen.Bare(code)))
	case n.Mode == quant.Quantised:
		return p.narrow(n, p.grid(n)+".Value("+gen.Bare(code)+")")
	case n.Mode == quant.IEEE && n.Verbatim():
		return fmt.Sprintf("PkValues.Float%d(%s)", width, code)
	case n.Mode == quant.IEEE:
		return p.narrow(n, p.floatTag(n)+".Value("+code+")")
	default:
		return p.narrow(n, p.integerValue(n, code))
	}
}

// integerValue returns the integer that code stands for, in its widest type.
func (p *printer) integerValue(n *desc.Number, code string) string {
	if n.SignedCode && n.Format.Width < 64 {
		code = fmt.Sprintf("PkValues.Extend(%s, %d)", code, n.Format.Width)
	}
	if n.Mode == quant.Stepped {
		code = fmt.Sprintf("PkValues.Distance(%s, %d, %d, %d)", code, n.Step, n.LowCode, n.Span/n.Step)
	}
	value := code
	isSigned := n.Go.Family == quant.Signed
	switch {
	case isSigned && n.Bias != 0:
		value = fmt.Sprintf("PkValues.Signed(%s, %v)", code, gen.Integer(n, n.Bias))
	case isSigned:
		value = "PkValues.Signed(" + code + ")"
	case n.Bias != 0:
		value = fmt.Sprintf("PkValues.Unsigned(%s, %d)", code, n.Bias)
	}
	switch {
	case n.Mode == quant.Checked:
		return fmt.Sprintf("PkValues.Among(%s, %s)", p.list(n), value)
	case gen.EveryCodeIsValid(n), n.Mode == quant.Stepped:
		return value
	default:
		return fmt.Sprintf("PkValues.InRange(%s, %s)", gen.Bare(value), bounds(n))
	}
}

// cursorMethod returns the method of PkReader and PkWriter for a format, and the width
// that the method takes, if it takes one.
func cursorMethod(f wire.Format) (name, width string) {
	name = gen.Pascal(gen.Form(f))
	switch {
	case name == "Bits" && f.Width > maxRun:
		return "Wide", fmt.Sprint(f.Width)
	case name == "Bits" || f.Layout == wire.Bytes:
		return name, fmt.Sprint(f.Width)
	default:
		return name, ""
	}
}

// rotation returns the PkRotation that codes r.
func (p *printer) rotation(r *desc.Rotation) string {
	return p.constant("PkRotation", "Rotation", fmt.Sprintf("new(%d)", r.Bits))
}
