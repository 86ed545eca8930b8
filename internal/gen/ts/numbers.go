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

// This file is the expressions for numbers. A code is what stands for a value on the wire.
// In generated code it is a number, with two exceptions. The code of a wide integer is a
// bigint. The code of a float that has no grid or list is the float that is sent.

var maxSafe = big.NewInt(1<<53 - 1)

// isBig reports whether n is a bigint. That depends on its type and tag, never on its value.
func (p *printer) isBig(n *desc.Number) bool {
	mayBeBig := n.Go.Size == 8
	if n.Native {
		mayBeBig = p.bigInts
	}
	if !n.Go.IsInteger() || !mayBeBig {
		return false
	}
	// A vector or an enumeration has one type for all of its uses, whatever their tags.
	if p.InVector[n] || p.Decl(n) != nil {
		return true
	}
	low, high := gen.Range(n)
	return low.CmpAbs(maxSafe) > 0 || high.CmpAbs(maxSafe) > 0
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
	if n.Mode == quant.Stepped && n.Span > 1<<52 {
		return true // a number would not hold its distances exactly
	}
	hasHugeBias := gen.Integer(n, n.Bias).CmpAbs(big.NewInt(1<<52)) > 0
	isVarint := n.Format.Layout == wire.Uvarint || n.Format.Layout == wire.Varint
	return p.isBig(n) || hasHugeBias || n.Format.Width > 32 && !isVarint
}

func (p *printer) Literal(n *desc.Number, raw uint64) string {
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

// integer returns a literal. Unless it is a bigint, it is clamped to the safe integers.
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
	return p.constants.Name("const ", "list", " = ["+gen.Join(n.List, func(raw uint64) string { return p.Literal(n, raw) })+"]")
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
	case n.Mode == quant.Stepped:
		return p.valueAt(n, p.code(n, x))
	case n.Mode != quant.Integer:
		return fmt.Sprintf("listed(%s, %s)", p.list(n), p.index(n, x))
	default:
		return p.withinRange(n, x)
	}
}

// withinRange returns the integer x, or what clamp makes of it, and throws if that is out of range.
func (p *printer) withinRange(n *desc.Number, x string) string {
	if n.Clamp {
		x = fmt.Sprintf("clamped<%s>(%s, %s)", p.numberType(n), x, p.bounds(n))
	}
	if p.isBig(n) {
		return fmt.Sprintf("bigInteger(%s, %s)", x, p.bounds(n))
	}
	return fmt.Sprintf("integer(%s, %s)", x, p.bounds(n))
}

// index returns the index of x among the values of oneof.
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

// offset returns x plus by.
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

// code returns the code of x. The code of a signed integer is not yet cut to its width.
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
	if n.Mode == quant.Stepped {
		x = p.withinRange(n, x)
	} else {
		x = p.allowed(n, x)
	}
	if p.isWide(n) && !p.isBig(n) {
		x = "BigInt(" + x + ")"
	}
	x = offset(x, new(big.Int).Neg(gen.Integer(n, n.Bias)), p.isWide(n))
	switch {
	case n.Mode != quant.Stepped:
		return x
	case p.isWide(n):
		return fmt.Sprintf("nearestBigStep(%s, %dn)", x, n.Step)
	default:
		return fmt.Sprintf("nearestStep(%s, %d)", x, n.Step)
	}
}

// valueAt returns the integer that a code stands for, once that has its sign. It checks nothing.
func (p *printer) valueAt(n *desc.Number, code string) string {
	isWide := p.isWide(n)
	if n.Mode == quant.Stepped {
		code = "(" + gen.Bare(code) + ") * " + integer(new(big.Int).SetUint64(n.Step), isWide)
	}
	value := offset(code, gen.Integer(n, n.Bias), isWide)
	if isWide && !p.isBig(n) {
		return "Number(" + value + ")"
	}
	return value
}

// writeSteppedTime and readSteppedTime hold the count of steps as a bigint, whatever its range.
func writeSteppedTime(t *desc.SteppedTime, x string) string {
	low, high := gen.Range(t.Steps)
	return writeWideCode(t.Steps.Format, fmt.Sprintf("bigInteger(stepsTo(%s, %dn), %vn, %vn)", x, t.Step, low, high))
}

func readSteppedTime(t *desc.SteppedTime) string {
	count := readWideCode(t.Steps.Format)
	if t.Steps.SignedCode {
		count = fmt.Sprintf("BigInt.asIntN(%d, %s)", t.Steps.Format.Width, count)
	}
	low, high := gen.Range(t.Steps)
	return fmt.Sprintf("timeAfter(inRange(%s, %vn, %vn), %dn)", count, low, high, t.Step)
}

// numberIsNotDefault returns whether the code of x differs from the code of the default.
func (p *printer) numberIsNotDefault(n *desc.Number, x string) string {
	switch {
	case n.Go.Family == quant.Bool, n.Mode == quant.Listed, n.Mode == quant.Quantised:
		return fmt.Sprintf("%s !== %d", p.code(n, x), n.Default.Code)
	case n.Mode == quant.IEEE:
		sent, _ := n.Value(n.Default.Code)
		return fmt.Sprintf("!Object.is(%s, %s)", p.code(n, x), p.Literal(n, sent))
	default:
		return p.allowed(n, x) + " !== " + p.Literal(n, n.Default.Raw)
	}
}

// cursorMethod returns the method of PkInput and PkOutput for a code that is a number,
// and that method's last argument, if it has one.
func cursorMethod(f wire.Format) (name, argument string) {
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

// readWideCode returns the expression that reads a code as a bigint.
func readWideCode(f wire.Format) string {
	return fmt.Sprintf("getCode(r, %q, %d)", gen.Form(f), f.Width)
}

// writeWideCode returns the statement that writes a code that is a bigint.
func writeWideCode(f wire.Format, code string) string {
	return fmt.Sprintf("putCode(w, %q, %d, %s);", gen.Form(f), f.Width, code)
}

// masked returns the code of x. The code of a signed bit field is cut to the field's width.
func (p *printer) masked(n *desc.Number, x string) string {
	code := p.code(n, x)
	isSignedBitField := n.SignedCode && n.Mode != quant.Listed && n.Format.Layout == wire.Bits
	switch {
	case !isSignedBitField:
		return code
	case n.Format.Width == 32:
		return code + " >>> 0" // since & gives a signed result
	default:
		return fmt.Sprintf("%s & %#x", code, wire.Mask(n.Format.Width))
	}
}

func (p *printer) writeNumber(n *desc.Number, x string) string {
	f := n.Format
	code := p.code(n, x)
	switch {
	case p.isWide(n):
		return writeWideCode(f, code)
	case f.Layout == wire.VarHalf:
		return writeWideCode(f, "BigInt(toFloat16("+code+"))")
	case f.Layout == wire.Varint:
		return fmt.Sprintf("putVarint(w, %s);", code)
	case n.Mode == quant.IEEE && f.Width == 16:
		return p.WriteCode(f, "toFloat16("+code+")")
	case n.Mode == quant.IEEE:
		return strings.Replace(p.WriteCode(f, code), "uint", "float", 1)
	default:
		return p.WriteCode(f, p.masked(n, x))
	}
}

func (p *printer) readNumber(n *desc.Number) string {
	switch f := n.Format; {
	case p.isWide(n):
		return p.value(n, readWideCode(f))
	case f.Layout == wire.VarHalf:
		return p.value(n, "fromFloat16(Number("+readWideCode(f)+"))")
	case f.Layout == wire.Varint:
		return p.value(n, "getVarint(r)")
	case n.Mode == quant.IEEE && f.Width == 16:
		return p.value(n, "fromFloat16("+p.ReadCode(f)+")")
	case n.Mode == quant.IEEE:
		return p.value(n, strings.Replace(p.ReadCode(f), "uint", "float", 1))
	default:
		return p.value(n, p.ReadCode(f))
	}
}

// value returns the value that code stands for. The expression throws if there is none.
func (p *printer) value(n *desc.Number, code string) string {
	switch {
	case n.Go.Family == quant.Bool && n.Format.Width == 1:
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
	default:
		return p.integerValue(n, code)
	}
}

func (p *printer) integerValue(n *desc.Number, code string) string {
	width := n.Format.Width
	isWide := p.isWide(n)
	value := code
	if n.SignedCode && isWide {
		value = fmt.Sprintf("BigInt.asIntN(%d, %s)", width, code)
	} else if n.SignedCode && n.Format.Layout != wire.Varint {
		value = fmt.Sprintf("(%s << %d) >> %[2]d", code, 32-width) // extends the sign
	}
	value = p.valueAt(n, value)

	// A number needs a check even if Go allows every code, since it may be past 2⁵³.
	alwaysFits := p.isBig(n) || !isWide && width <= 32
	switch {
	case n.Mode == quant.Checked:
		return fmt.Sprintf("among(%s, %s)", p.list(n), gen.Bare(value))
	case gen.EveryCodeIsValid(n) && alwaysFits:
		return value
	default:
		return fmt.Sprintf("inRange(%s, %s)", gen.Bare(value), p.bounds(n))
	}
}
