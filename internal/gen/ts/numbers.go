package ts

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the expressions for numbers. A code is a number, but for an
// integer that is wide, whose code is a bigint, and a float with no grid or list,
// whose code here is the value that is sent.

var maxSafe = big.NewInt(1<<53 - 1)

// isBig reports whether n is a bigint: by its type and tag, never by its value.
func (p *printer) isBig(n *desc.Number) bool {
	if !n.Go.IsInteger() || n.Native && !p.bigInts || !n.Native && n.Go.Size < 8 {
		return false
	}
	// Other tags reach into a vector or share an enumeration, and their type must not change.
	low, high := gen.Range(n)
	return p.InVector[n] || p.Decl(n) != nil || low.CmpAbs(maxSafe) > 0 || high.CmpAbs(maxSafe) > 0
}

func (p *printer) numberType(n *desc.Number) string {
	switch {
	case n.Go.Family == quant.Bool:
		return "boolean"
	case p.isBig(n):
		return "bigint"
	default:
		return "number"
	}
}

// isWide reports whether the code of n is handled as a bigint.
func (p *printer) isWide(n *desc.Number) bool {
	if !n.Go.IsInteger() || n.Mode == quant.Listed {
		return false
	}
	hugeBias := gen.Integer(n, n.Bias).CmpAbs(big.NewInt(1<<52)) > 0
	return p.isBig(n) || hugeBias || n.Format.Width > 32 && n.Format.Layout != wire.Uvarint && n.Format.Layout != wire.Varint
}

// literal returns a raw value of n as the client holds it.
func (p *printer) literal(n *desc.Number, raw uint64) string {
	switch n.Go.Family {
	case quant.Bool:
		return fmt.Sprint(raw != 0)
	case quant.Float:
		return float(n.Go.Float(raw))
	case quant.Signed, quant.Unsigned:
	}
	return integer(gen.Integer(n, raw), p.isBig(n))
}

func float(v float64) string { return strings.Replace(gen.Float(v, 64), "Inf", "Infinity", 1) }

func integer(v *big.Int, isBig bool) string {
	switch {
	case isBig:
		return v.String() + "n"
	case v.CmpAbs(maxSafe) > 0:
		return new(big.Int).Mul(maxSafe, big.NewInt(int64(v.Sign()))).String()
	default:
		return v.String()
	}
}

func (p *printer) bounds(n *desc.Number) string {
	low, high := gen.Range(n)
	return integer(low, p.isBig(n)) + ", " + integer(high, p.isBig(n))
}

func (p *printer) list(n *desc.Number) string {
	return p.constants.Name("const ", "list", " = ["+gen.Join(n.List, func(raw uint64) string { return p.literal(n, raw) })+"]")
}

func (p *printer) choices(c *desc.Choice) string {
	return p.constants.Name("const ", "list", " = ["+gen.Join(c.Values, gen.Quote)+"] as const")
}

func (p *printer) grid(n *desc.Number) string {
	edge := ""
	if n.Grid.Wrap {
		edge = `, "wrap"`
	} else if n.Clamp {
		edge = `, "clamp"`
	}
	return p.constants.Name("const ", "grid", fmt.Sprintf(" = /* @__PURE__ */ new PkGrid(%s, %s, %d, %t%s)", float(n.Grid.Min), float(n.Grid.Max), n.Grid.Steps, n.Go.Size == 4, edge))
}

func (p *printer) floatTag(n *desc.Number) string {
	tag := fmt.Sprintf("width: %d, single: %t, finite: %t, clamp: %t", n.Format.Width, n.Go.Size == 4, n.Finite, n.Clamp)
	if n.Bounded {
		tag += fmt.Sprintf(", range: [%s, %s]", float(n.Min), float(n.Max))
	}
	return p.constants.Name("const ", "float", ": PkFloatTag = { "+tag+" }")
}

// asGo returns the float x as Go would hold it.
func asGo(n *desc.Number, x string) string {
	if n.Go.Size == 4 {
		return "single(" + x + ")"
	}
	return "real(" + x + ")"
}

// allowed returns the value that is sent for a bool or an integer x, and throws if there is none.
func (p *printer) allowed(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool:
		return x
	case n.Mode != quant.Integer:
		return fmt.Sprintf("listed(%s, %s)", p.list(n), p.index(n, x))
	case n.Clamp:
		x = fmt.Sprintf("clamped<%s>(%s, %s)", p.numberType(n), x, p.bounds(n))
	}
	if p.isBig(n) {
		return fmt.Sprintf("bigInteger(%s, %s)", x, p.bounds(n))
	}
	return fmt.Sprintf("integer(%s, %s)", x, p.bounds(n))
}

func (p *printer) index(n *desc.Number, x string) string {
	if n.Go.Family == quant.Float {
		x = asGo(n, x)
	} else if !p.isBig(n) {
		x = fmt.Sprintf("real(%s) + 0", x) // which makes 0 of −0
	}
	if n.Clamp {
		x = fmt.Sprintf("nearest(%s, %s)", p.list(n), x)
	}
	return fmt.Sprintf("indexIn(%s, %s)", p.list(n), x)
}

func offset(x string, by *big.Int, isBig bool) string {
	switch by.Sign() {
	case 0:
		return x
	case 1:
		return x + " + " + integer(by, isBig)
	default:
		return x + " - " + integer(new(big.Int).Neg(by), isBig)
	}
}

// code returns the code of x. That of a signed integer is not cut to its width yet.
func (p *printer) code(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool:
		return "truth(" + x + ")"
	case n.Mode == quant.Listed:
		return p.index(n, x)
	case n.Mode == quant.Quantised:
		return p.grid(n) + ".code(" + x + ")"
	case n.Mode == quant.IEEE && n.Verbatim():
		return asGo(n, x)
	case n.Mode == quant.IEEE:
		return fmt.Sprintf("fitFloat(%s, %s)", p.floatTag(n), x)
	}
	if x = p.allowed(n, x); p.isWide(n) && !p.isBig(n) {
		x = "BigInt(" + x + ")"
	}
	return offset(x, new(big.Int).Neg(gen.Integer(n, n.Bias)), p.isWide(n))
}

// differs returns whether x has another code than the default of n.
func (p *printer) differs(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool, n.Mode == quant.Listed, n.Mode == quant.Quantised:
		return fmt.Sprintf("%s !== %d", p.code(n, x), n.Default.Code)
	case n.Mode == quant.IEEE:
		sent, _ := n.Value(n.Default.Code)
		return fmt.Sprintf("!Object.is(%s, %s)", p.code(n, x), p.literal(n, sent))
	default:
		return p.allowed(n, x) + " !== " + p.literal(n, n.Default.Raw)
	}
}

// method returns the method of a Reader or Writer for a small code, and its last argument.
func method(f wire.Format) (name, argument string) {
	switch {
	case f.Layout == wire.Uvarint:
		return "uvarint", ""
	case f.Layout != wire.Bytes && f.Width > gen.MaxMerged:
		return "wide", fmt.Sprint(f.Width)
	case f.Layout != wire.Bytes:
		return "bits", fmt.Sprint(f.Width)
	case f.BigEndian:
		return fmt.Sprint("uint", f.Width), "false"
	default:
		return fmt.Sprint("uint", f.Width), ""
	}
}

func getCode(f wire.Format) string {
	name, argument := method(f)
	return fmt.Sprintf("r.%s(%s)", name, argument)
}

func putCode(f wire.Format, code string) string {
	name, argument := method(f)
	return fmt.Sprintf("w.%s(%s);", name, strings.TrimSuffix(code+", "+argument, ", "))
}

// masked returns the code of x, cut to the width of a bit field.
func (p *printer) masked(n *desc.Number, x string) string {
	switch code, width := p.code(n, x), n.Format.Width; {
	case !n.SignedCode || n.Mode == quant.Listed || n.Format.Layout != wire.Bits:
		return code
	case width == 32:
		return code + " >>> 0"
	default:
		return fmt.Sprintf("%s & %#x", code, wire.Mask(width))
	}
}

func (p *printer) writeNumber(n *desc.Number, x string) string {
	switch f, code := n.Format, p.code(n, x); {
	case p.isWide(n):
		return fmt.Sprintf("putCode(w, %q, %d, %s);", gen.Form(f), f.Width, code)
	case f.Layout == wire.VarHalf:
		return fmt.Sprintf(`putCode(w, "half", 16, BigInt(toFloat16(%s)));`, code)
	case f.Layout == wire.Varint:
		return fmt.Sprintf("putVarint(w, %s);", code)
	case n.Mode == quant.IEEE && f.Width == 16:
		return putCode(f, "toFloat16("+code+")")
	case n.Mode == quant.IEEE:
		return strings.Replace(putCode(f, code), "uint", "float", 1)
	default:
		return putCode(f, p.masked(n, x))
	}
}

func (p *printer) readNumber(n *desc.Number) string {
	switch f := n.Format; {
	case p.isWide(n):
		return p.value(n, fmt.Sprintf("getCode(r, %q, %d)", gen.Form(f), f.Width))
	case f.Layout == wire.VarHalf:
		return p.value(n, `fromFloat16(Number(getCode(r, "half", 16)))`)
	case f.Layout == wire.Varint:
		return p.value(n, "getVarint(r)")
	case n.Mode == quant.IEEE && f.Width == 16:
		return p.value(n, "fromFloat16("+getCode(f)+")")
	case n.Mode == quant.IEEE:
		return p.value(n, strings.Replace(getCode(f), "uint", "float", 1))
	default:
		return p.value(n, getCode(f))
	}
}

// value returns what code stands for, and throws if that is nothing.
func (p *printer) value(n *desc.Number, code string) string {
	width, wide := n.Format.Width, p.isWide(n)
	switch {
	case n.Go.Family == quant.Bool && width == 1:
		return code + " === 1"
	case n.Go.Family == quant.Bool:
		return "inRange(" + code + ", 0, 1) === 1"
	case n.Mode == quant.Listed:
		return fmt.Sprintf("listed(%s, %s)", p.list(n), gen.Bare(code))
	case n.Mode == quant.Quantised:
		return p.grid(n) + ".value(" + gen.Bare(code) + ")"
	case n.Mode == quant.IEEE && n.Verbatim():
		return code
	case n.Mode == quant.IEEE:
		return fmt.Sprintf("checkFloat(%s, %s)", p.floatTag(n), code)
	case n.SignedCode && wide:
		code = fmt.Sprintf("BigInt.asIntN(%d, %s)", width, code)
	case n.SignedCode && n.Format.Layout != wire.Varint:
		code = fmt.Sprintf("(%s << %d) >> %[2]d", code, 32-width)
	}
	if code = offset(code, gen.Integer(n, n.Bias), wide); wide && !p.isBig(n) {
		code = "Number(" + code + ")"
	}
	switch {
	case n.Mode == quant.Checked:
		return fmt.Sprintf("among(%s, %s)", p.list(n), gen.Bare(code))
	case gen.EveryCodeIsValid(n) && (p.isBig(n) || !wide && width <= 32):
		return code
	default:
		return fmt.Sprintf("inRange(%s, %s)", gen.Bare(code), p.bounds(n))
	}
}
