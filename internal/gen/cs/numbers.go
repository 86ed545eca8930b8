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

// This file is the expressions for numbers. Every code is a ulong. Whatever may
// wrap is done by the runtime, so that a project with checked arithmetic works too.

// size returns the bytes of n in C#. Go's int and uint have 8.
func size(n *desc.Number) uintptr {
	if n.Native {
		return 8
	}
	return n.Go.Size
}

func primitive(n *desc.Number) string {
	return map[quant.Family]map[uintptr]string{
		quant.Bool:     {1: "bool"},
		quant.Float:    {4: "float", 8: "double"},
		quant.Signed:   {1: "sbyte", 2: "short", 4: "int", 8: "long"},
		quant.Unsigned: {1: "byte", 2: "ushort", 4: "uint", 8: "ulong"},
	}[n.Go.Family][size(n)]
}

// widest returns the type in which n is checked.
func widest(n *desc.Number) string {
	return map[quant.Family]string{quant.Bool: "bool", quant.Float: "double", quant.Signed: "long", quant.Unsigned: "ulong"}[n.Go.Family]
}

func (p *printer) widen(n *desc.Number, x string) string {
	if p.typeOf(n) == widest(n) {
		return x
	}
	return "(" + widest(n) + ")" + x
}

func (p *printer) narrow(n *desc.Number, x string) string {
	if p.typeOf(n) == widest(n) {
		return x
	} else if x[0] == '-' {
		x = "(" + x + ")"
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

func (p *printer) literal(n *desc.Number, raw uint64) string {
	if p.typeOf(n) == "float" && !math.IsInf(n.Go.Float(raw), 0) {
		return gen.Float(n.Go.Float(raw), 32) + "f"
	}
	return p.narrow(n, wideLiteral(n, raw)+map[string]string{"long": "L", "ulong": "UL"}[p.typeOf(n)])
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

func (p *printer) index(n *desc.Number, x string) string {
	if x = p.widen(n, x); n.Clamp {
		x = fmt.Sprintf("PkValues.Nearest(%s, %s)", p.list(n), x)
	}
	return fmt.Sprintf("PkValues.Index(%s, %s)", p.list(n), x)
}

// allowed returns, in its widest type, the value that is sent for a bool or an integer.
func (p *printer) allowed(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool:
		return x
	case n.Mode != quant.Integer:
		return fmt.Sprintf("%s[%s]", p.list(n), p.index(n, x))
	case n.Span == wire.Mask(8*uint(size(n))):
		return p.widen(n, x)
	case n.Clamp:
		return fmt.Sprintf("PkValues.Clamp(%s, %s)", p.widen(n, x), bounds(n))
	default:
		return fmt.Sprintf("PkValues.Fit(%s, %s)", p.widen(n, x), bounds(n))
	}
}

// lessBias returns the ulong that is a bias less than the widest value x.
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

// code returns the code of x, and throws if it has none.
func (p *printer) code(t desc.Type, x string) string {
	if c, ok := t.(*desc.Choice); ok {
		return fmt.Sprintf("PkValues.Index(%s, %s)", p.choices(c), x)
	} else if r, ok := t.(*desc.Rotation); ok {
		return p.rotation(r) + ".Code(" + strings.Join(p.parts(r, x), ", ") + ")"
	}
	switch n := desc.NumberOf(t); {
	case n.Go.Family == quant.Bool, n.Mode == quant.IEEE && n.Verbatim():
		return "PkValues.Code(" + x + ")"
	case n.Mode == quant.Listed:
		return p.index(n, x)
	case n.Mode == quant.Quantised:
		return p.grid(n) + ".Code(" + x + ")"
	case n.Mode == quant.IEEE:
		return p.floatTag(n) + ".Code(" + x + ")"
	case n.SignedCode && n.Format.Width < 64:
		return fmt.Sprintf("(%s & %#x)", lessBias(n, p.allowed(n, x), n.Bias), wire.Mask(n.Format.Width))
	default:
		return lessBias(n, p.allowed(n, x), n.Bias)
	}
}

// value returns what code stands for, and throws if that is nothing.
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
	case n.SignedCode && width < 64:
		code = fmt.Sprintf("PkValues.Extend(%s, %d)", code, width)
	}
	if n.Bias != 0 {
		code = fmt.Sprintf("PkValues.%s(%s, %v)", map[bool]string{true: "Signed", false: "Unsigned"}[n.Go.Family == quant.Signed], code, gen.Integer(n, n.Bias))
	} else if n.Go.Family == quant.Signed {
		code = "PkValues.Signed(" + code + ")"
	}
	if n.Mode == quant.Checked {
		code = fmt.Sprintf("PkValues.Among(%s, %s)", p.list(n), code)
	} else if !gen.EveryCodeIsValid(n) {
		code = fmt.Sprintf("PkValues.InRange(%s, %s)", gen.Bare(code), bounds(n))
	}
	return p.narrow(n, code)
}

// method returns the method of a reader or writer for a format, and its last argument.
func method(f wire.Format) (name, width string) {
	switch name = gen.Pascal(gen.Form(f)); {
	case name == "Bits" && f.Width > maxMerged:
		return "Wide", fmt.Sprint(f.Width)
	case name == "Bits" || f.Layout == wire.Bytes:
		return name, fmt.Sprint(f.Width)
	default:
		return name, ""
	}
}

func getCode(f wire.Format) string {
	name, width := method(f)
	return fmt.Sprintf("r.%s(%s)", name, width)
}

func putCode(f wire.Format, code string) string {
	name, width := method(f)
	return fmt.Sprintf("w.%s(%s);", name, strings.TrimSuffix(code+", "+width, ", "))
}

func (p *printer) rotation(r *desc.Rotation) string {
	return p.constant("PkRotation", "Rotation", fmt.Sprintf("new(%d)", r.Bits))
}

// parts returns the x, y, z and w of the rotation x.
func (p *printer) parts(r *desc.Rotation, x string) []string {
	parts := gen.Parts(r)
	return gen.Map(parts[:], func(steps []gen.PartStep) string {
		part := x
		for _, step := range steps {
			if step.Index >= 0 {
				part += fmt.Sprintf("[%d]", step.Index)
			} else {
				part = p.member(step.Of, step.Field, part)
			}
		}
		return part
	})
}
