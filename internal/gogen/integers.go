package gogen

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file and floats.go turn values into codes and back, as package quant does.
// The usual values are done in line, and the rest are handed to quant itself.

// code returns the code of a value of a coded kind, and declines if it has none.
func (g *function) code(n *plan.Node, v place) operand {
	coded, _ := n.Desc.(desc.Coded)
	switch t := coded.(type) {
	case *desc.Choice:
		return g.choiceCode(t, v)
	case *desc.Rotation:
		return g.rotationCode(n, t, v)
	case *desc.SteppedTime:
		return g.integerCode(t.Steps, g.timeSteps(n, t.Step, v))
	case *desc.Number:
		switch t.Mode {
		case quant.Integer, quant.Stepped:
			if t.Go.Family == quant.Bool {
				return g.rawOf(n, v)
			}
			return g.integerCode(t, g.comparable(n, v))
		case quant.Listed, quant.Checked:
			return g.listedCode(n, t, v)
		case quant.IEEE:
			return g.ieeeCode(n, t, v)
		case quant.Quantised:
			return g.gridCode(n, t, v)
		}
	}
	panic(fmt.Sprintf("gogen: %T has no code", n.Desc))
}

// set stores the value that a code stands for, and declines if there is none.
func (g *function) set(n *plan.Node, v place, code operand) {
	coded, _ := n.Desc.(desc.Coded)
	switch t := coded.(type) {
	case *desc.Choice:
		g.setListed(n, v, code, quoted(t.Values))
	case *desc.Rotation:
		g.setRotation(n, t, v, code)
	case *desc.SteppedTime:
		g.setTimeSteps(n, t.Step, v, g.integerValue(t.Steps, code))
	case *desc.Number:
		switch t.Mode {
		case quant.Integer, quant.Checked, quant.Stepped:
			g.setRaw(n, v, g.integerValue(t, code))
		case quant.Listed:
			g.setListedNumber(n, t, v, code)
		case quant.IEEE:
			g.setIEEE(n, t, v, code)
		case quant.Quantised:
			g.setGrid(n, t, v, code)
		}
	}
}

// valueOf returns the number at v.
func (g *function) valueOf(n *plan.Node, v place) operand {
	return operand{v.String(), g.typeName(n.Go)}
}

// rawOf returns the number at v in a type whose conversion to uint64 is its raw form.
func (g *function) rawOf(n *plan.Node, v place) operand {
	t, x := desc.NumberOf(n.Desc).Go, g.valueOf(n, v)
	switch t.Family {
	case quant.Bool:
		return g.bit(x.as("bool").text)
	case quant.Float:
		return g.floatBits(x, int(8*t.Size))
	case quant.Signed, quant.Unsigned:
	}
	return x
}

// setRaw undoes rawOf.
func (g *function) setRaw(n *plan.Node, v place, raw operand) {
	switch t := desc.NumberOf(n.Desc).Go; t.Family {
	case quant.Bool:
		g.say("%s = %s != 0", v, raw)
		return
	case quant.Float:
		raw = g.floatOf(raw, int(8*t.Size))
	case quant.Signed, quant.Unsigned:
	}
	g.assign(n, v, raw)
}

func (g *function) assign(n *plan.Node, v place, x operand) {
	g.say("%s = %s", v, x.as(g.typeName(n.Go)).bare())
}

// comparable returns an integer in a type that holds its bounds on every CPU.
func (g *function) comparable(n *plan.Node, v place) operand {
	t, x := desc.NumberOf(n.Desc), g.valueOf(n, v)
	switch {
	case !t.Native:
		return x
	case t.Go.Family == quant.Signed:
		return x.as("int64")
	default:
		return x.wide()
	}
}

// boundsOf returns the ends of an integer's range that its Go type can pass. The others are "".
func boundsOf(t *desc.Number) (least, most string) {
	var low uint64
	if t.Go.Family == quant.Signed {
		low = math.MaxUint64 << (8*t.Go.Size - 1)
	}
	if t.Low != low {
		least = t.Go.Text(t.Low)
	}
	if t.Low+t.Span != low+wire.Mask(8*uint(t.Go.Size)) {
		most = t.Go.Text(t.Low + t.Span)
	}
	return least, most
}

// integerCode returns the code of the integer x, and declines if it has none.
func (g *function) integerCode(t *desc.Number, x operand) operand {
	var outside []string
	least, most := boundsOf(t)
	if least != "" {
		outside = append(outside, x.text+" < "+least)
	}
	if most != "" {
		outside = append(outside, x.text+" > "+most)
	}
	if outside != nil && t.Clamp {
		x.text = fmt.Sprintf("%s.Clamp(%s, %s, %s)", g.pkrt, x, t.Go.Text(t.Low), t.Go.Text(t.Low+t.Span))
	} else if outside != nil {
		g.declineIf("%s", anyOf(outside))
	}
	if t.Mode == quant.Stepped {
		distance := g.hold("distance", x.plus(-t.Low))
		roundsUp := g.bit(fmt.Sprintf("%s%%%d >= %d", distance, t.Step, t.Step-t.Step/2))
		x = wide("%s/%d + %s", distance, t.Step, roundsUp).plus(t.LowCode)
	} else {
		x = x.plus(-t.Bias)
	}
	switch width := t.Format.Width; {
	case !t.SignedCode && t.Go.Family == quant.Unsigned && t.Bias == 0 && width <= 8*uint(t.Go.Size):
		return x
	case !t.SignedCode || width == 64:
		return x.wide()
	case width == 8 || width == 16 || width == 32:
		return x.as(unsigned(int(width)))
	default:
		return wide("%s & %#x", x.wide(), wire.Mask(width))
	}
}

// integerValue undoes integerCode, and returns a raw value.
func (g *function) integerValue(t *desc.Number, code operand) operand {
	raw, width := code, t.Format.Width
	switch {
	case !t.SignedCode || width == 64:
	case width == 8 || width == 16 || width == 32:
		raw = code.as(fmt.Sprint("int", width))
	default:
		raw = operand{fmt.Sprintf("(int64(%s) >> %d)", code.shifted(int(64-width)).bare(), 64-width), "int64"}
	}
	greatestCode := wire.Mask(width)
	if t.Format.Layout == wire.Uvarint || t.Format.Layout == wire.Varint {
		greatestCode = math.MaxUint64
	}
	switch {
	case t.Mode == quant.Checked:
		raw = g.hold("raw", raw.plus(t.Bias))
		g.say("switch %s {\ncase %s:\ndefault:\n%s\n}", raw, strings.Join(decimal(sortedSet(t.List)), ", "), g.decline)
	case t.Mode == quant.Stepped:
		raw = g.hold("code", raw)
		g.declineIf("%s > %d", raw.plus(-t.LowCode).bare(), t.Span/t.Step)
		raw = wide("%s * %d", raw, t.Step).plus(t.Bias)
	case t.Span < greatestCode:
		raw = g.hold("code", raw)
		g.declineIf("%s > %d", raw.plus(t.Bias-t.Low).bare(), t.Span)
		raw = raw.plus(t.Bias)
	default:
		raw = raw.plus(t.Bias)
	}
	return raw
}

func sortedSet(values []uint64) []uint64 { return slices.Compact(slices.Sorted(slices.Values(values))) }

func decimal(values []uint64) (texts []string) {
	for _, value := range values {
		texts = append(texts, strconv.FormatUint(value, 10))
	}
	return texts
}

func quoted(values []string) (texts []string) {
	for _, value := range values {
		texts = append(texts, strconv.Quote(value))
	}
	return texts
}

// notListed stands in a table of codes for a value that has none.
const notListed = 255

func (g *function) listedCode(n *plan.Node, t *desc.Number, v place) operand {
	raw := g.hold("raw", g.rawOf(n, v))
	code := g.newName("code")
	g.say("var %s uint64", code)
	values := sortedSet(t.List)
	if greatest := values[len(values)-1]; greatest < notListed {
		// Unlike a switch, a table takes no branch that depends on the value.
		codes := slices.Repeat([]uint64{notListed}, int(greatest)+1)
		for _, value := range values {
			codes[value], _ = t.Code(value)
		}
		table := g.table("Codes", "uint8", decimal(codes), fmt.Sprintf("has the code of each value, or %d if it has none", notListed))
		g.say("if %s <= %d && %s[%[1]s] != %[4]d {\n%s = uint64(%[3]s[%[1]s])\n} else {", raw, greatest, table, notListed, code)
	} else {
		g.say("switch %s {", raw)
		for _, value := range values {
			own, _ := t.Code(value)
			g.say("case %d:\n%s = %d", value, code, own)
		}
		g.say("default:")
	}
	if t.Clamp {
		g.askCode(n, v, code)
	} else {
		g.say("%s", g.decline)
	}
	g.say("}")
	return operand{code, "uint64"}
}

func (g *function) choiceCode(t *desc.Choice, v place) operand {
	code := g.newName("code")
	g.say("var %s uint64\nswitch %s {", code, v)
	for i, value := range t.Values {
		if slices.Index(t.Values, value) == i {
			g.say("case %q:\n%s = %d", value, code, i)
		}
	}
	g.say("default:\n%s\n}", g.decline)
	return operand{code, "uint64"}
}

func (g *function) setListed(n *plan.Node, v place, code operand, values []string) {
	code = g.hold("code", code)
	g.declineIf("%s >= %d", code, len(values))
	g.say("%s = %s[%s]", v, g.valueTable(g.typeName(n.Go), values), code)
}

func (g *function) setListedNumber(n *plan.Node, t *desc.Number, v place, code operand) {
	code = g.hold("code", code)
	g.declineIf("%s >= %d", code, len(t.List))
	g.setRaw(n, v, operand{fmt.Sprintf("%s[%s]", g.valueTable("uint64", decimal(t.List)), code), "uint64"})
}

func (g *function) valueTable(typ string, values []string) string {
	return g.table("Values", typ, values, "has the value of each code")
}

// table returns the name of an array of constants.
func (g *function) table(stem, typ string, values []string, about string) string {
	literal := fmt.Sprintf("= [...]%s{%s}", typ, strings.Join(values, ", "))
	return g.variable(identity{role: stem, signature: literal}, "pk"+stem, literal, about)
}

// encodingIdentity is the same for all nodes that have one encoding.
func encodingIdentity(n *plan.Node) identity {
	if !desc.Is[desc.Coded](n.Desc) {
		return identity{}
	}
	return identity{role: "encoding", signature: generated.Signature(bare(n))}
}

// encoding returns the name of the pkrt.Encoding of n.
func (g *function) encoding(n *plan.Node) string {
	return g.variable(encodingIdentity(n), "pkEncoding"+title(n.Go), g.pkrt+".Encoding",
		"is filled by pk, and codes the values that are not done in line")
}

// askCode has package quant find the code of the number at v.
func (g *function) askCode(n *plan.Node, v place, code string) {
	g.say("var ok bool\n%s, ok = %s.Code(%s)", code, g.encoding(n), g.rawOf(n, v).wide().bare())
	g.declineIf("!ok")
}

// askValue has package quant find the number that a code stands for.
func (g *function) askValue(n *plan.Node, v place, code operand) {
	g.say("raw, ok := %s.Value(%s)", g.encoding(n), code.wide().bare())
	g.declineIf("!ok")
	g.setRaw(n, v, operand{"raw", "uint64"})
}
