package gogen

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// This file prints a record: its header, and the bodies of its fields.

// A mark is what the header has found out about a field.
type mark struct {
	isSet string  // a variable that has the header bit
	code  operand // in a put, the code that the bit was judged by, if there is one
}

// record prints the header and the body of the record at v.
func (g *function) record(r *plan.Record, v place) {
	marks := make([]mark, len(r.Fields))
	for i, f := range r.Fields {
		if f.InHeader() {
			g.headerBit(f, v.field(f), &marks[i])
		}
	}
	for i, f := range r.Fields {
		g.member(r, f, v, &marks[i])
	}
	for _, f := range r.Absent {
		g.setAbsent(f, v)
	}
}

// run prints some fields of a record whose header the engine does.
func (g *function) run(r *plan.Record, fields []*plan.Field) {
	marks := make([]mark, len(fields))
	for i, f := range fields {
		switch {
		case !f.InHeader():
		case g.reads:
			bit := operand{"r.Header()", "uint64"}.shifted(-int(f.Bit - fields[0].Bit))
			g.useHeaderBit(f, target.field(f), wide("%s & 1", bit.bare()), &marks[i])
		default:
			marks[i] = g.judge(f, target.field(f))
			if f.Presence == desc.Flag {
				g.say("_ = %s", marks[i].isSet) // only the check of its range is needed here
			}
		}
	}
	for i, f := range fields {
		g.member(r, f, target, &marks[i])
	}
}

// headerFunction prints the function that returns the header bits of a run.
func (f *File) headerFunction(name, typ string, fields []*plan.Field) {
	g := f.newFunction(false, unknown)
	g.decline = "return 0" // which is never reached, since the put has accepted the value
	var bits []bitField
	for _, field := range fields {
		if field.InHeader() {
			bits = append(bits, bitField{width: 1, code: g.bit(g.judge(field, target.field(field)).isSet)})
		}
	}
	result := "0"
	if bits != nil {
		result = merged(bits)
	}
	comment := fmt.Sprintf("// pkHeader%s returns the header bits of the fields that pkPut%[1]s writes.\n", name)
	f.functions = append(f.functions, comment+g.finish(fmt.Sprintf("func pkHeader%s(v *%s) uint64", name, typ), result))
}

func (g *function) bit(condition string) operand {
	return operand{fmt.Sprintf("%s.Bit(%s)", g.pkrt, condition), "uint64"}
}

// headerBit writes or reads the header bit of f. In a get, m is filled at the next flush.
func (g *function) headerBit(f *plan.Field, v place, m *mark) {
	g.weight++
	if g.reads {
		g.take(oneBit, func(bit operand) { g.useHeaderBit(f, v, bit, m) })
		return
	}
	*m = g.judge(f, v)
	g.put(oneBit, g.bit(m.isSet))
}

// judge works out the header bit of f.
func (g *function) judge(f *plan.Field, v place) (m mark) {
	n := f.Node
	switch {
	case f.Presence == desc.NotNil || f.Presence == desc.NotZero:
		m.isSet = g.isNotZero(n, v)
	case desc.Is[*desc.String](n.Desc):
		m.isSet = fmt.Sprintf("%s != %q", v, n.Default.Text)
	case isBool(n):
		m.code = g.code(n, v)
		m.isSet = g.valueOf(n, v).as("bool").text
		if n.Default.Raw != 0 {
			m.isSet = "!" + m.isSet
		}
	default:
		m.code = g.code(n, v)
		m.isSet = fmt.Sprintf("%s != %d", m.code, n.Default.Code)
	}
	if f.Presence != desc.Flag {
		m.isSet = g.let(markStem(f), "%s", m.isSet)
	}
	return m
}

func markStem(f *plan.Field) string {
	if !localName.MatchString("has" + f.Name + "1") {
		return "has"
	}
	// With no digit at its end, no two stems can give the same name.
	return "has" + strings.TrimRight(f.Name, "0123456789")
}

func isBool(n *plan.Node) bool {
	number, ok := n.Desc.(*desc.Number)
	return ok && number.Go.Family == quant.Bool
}

func (g *function) useHeaderBit(f *plan.Field, v place, bit operand, m *mark) {
	n := f.Node
	switch {
	case f.Presence != desc.Flag:
		m.isSet = g.let(markStem(f), "%s != 0", bit.bare())
	case isBool(n) && n.Default.Raw == 0:
		g.say("%s = %s != 0", v, bit.bare())
	case isBool(n):
		g.say("%s = %s == 0", v, bit.bare())
	case defaultIsItsCode(n):
		code := bit
		if n.Default.Code != 0 {
			code = wide("%s ^ %d", bit, n.Default.Code)
		}
		g.set(n, v, code)
	default:
		g.say("if %s == 0 {", bit.bare())
		g.reset(n, v, plan.ToDefault)
		g.say("} else {")
		g.setCode(n, v, n.Default.Code^1)
		g.say("}")
	}
}

// defaultIsItsCode reports whether the code of a default decodes to that very default.
// That of a rounded float need not.
func defaultIsItsCode(n *plan.Node) bool {
	number, isNumber := n.Desc.(*desc.Number)
	if !isNumber {
		return true
	}
	raw, ok := number.Value(n.Default.Code)
	return ok && raw == n.Default.Raw && n.Default.Code <= 1
}

// member prints a field of the struct at v, if its condition holds.
func (g *function) member(r *plan.Record, f *plan.Field, v place, m *mark) {
	if f.If == nil {
		g.body(r, f, v, m)
		return
	}
	g.flush()
	sent := arm{fmt.Sprintf("if %s {", g.isSent(r, f, v)), func() {
		if f.Presence != desc.Always {
			g.headerBit(f, v.field(f), m)
		}
		g.body(r, f, v, m)
	}}
	g.choose(sent, g.otherwise(func() { g.setAbsent(f, v) }))
}

// otherwise returns the branch for a field that is not sent, in which only a get has work to do.
func (g *function) otherwise(reset func()) arm {
	if !g.reads {
		return arm{}
	}
	return arm{"} else {", reset}
}

// body prints the body of a field of the struct at holder, if its header bit says that it has one.
func (g *function) body(r *plan.Record, f *plan.Field, holder place, m *mark) {
	n, v := f.Node, holder.field(f)
	count := g.passedCount
	g.passedCount = operand{}
	value := func() {
		if f.Count != nil {
			count = g.countOf(r, f, holder)
		}
		if f.Align {
			g.align()
		}
		if format, _ := formatOf(n); m.code.text != "" {
			g.put(format, m.code)
		} else {
			g.value(f, v, count)
		}
		if f.Align {
			g.align()
		}
	}
	switch {
	case f.Presence == desc.Flag:
	case f.Presence == desc.Always:
		value()
	case !g.reads && isWholeBytes(f) && m.code.text != "":
		// Whether a number is sent is hard to predict. So it is always stored, and perhaps passed.
		format, _ := formatOf(n)
		size := int(format.Width / 8)
		g.put(format, m.code)
		g.passIf(g.bit(m.isSet), size)
	default:
		mode := plan.ToZero
		if n.Default != nil {
			mode = plan.ToDefault
		}
		g.flush()
		g.choose(arm{fmt.Sprintf("if %s {", m.isSet), value}, g.otherwise(func() {
			if !f.Blank() {
				g.reset(n, v, mode)
			}
		}))
	}
}

func isWholeBytes(f *plan.Field) bool {
	format, ok := formatOf(f.Node)
	return ok && format.Layout == wire.Bytes && !f.Align
}

// countOf returns the length that earlier fields give f, as plan.Frame.Count does.
func (g *function) countOf(r *plan.Record, f *plan.Field, holder place) operand {
	g.flush()
	var product operand
	var negative []string
	for i, described := range f.Count.Factors {
		factor := g.decoded(r, r.Fields[described.Position], holder)
		if desc.NumberOf(described.Type).Go.Family == quant.Signed {
			negative = append(negative, factor.as("int64").text+" < 0")
		}
		if i == 0 {
			product = factor
		} else {
			product = wide("%s.Product(%s, %s)", g.pkrt, product.bare(), factor.bare())
		}
	}
	if f.Count.Times != 1 {
		product = wide("%s.Product(%s, %d)", g.pkrt, product.bare(), f.Count.Times)
	}
	// No length is as large as a count that has overflowed, or has gone below zero.
	if f.Count.Plus > 0 {
		product = operand{fmt.Sprintf("%s.Clamp(%s, 0, %s.MaxInt64)", g.pkrt, product.bare(), g.math), "uint64"}
	}
	count := g.let("count", "%s", product.plus(uint64(f.Count.Plus)).bare())
	if negative != nil && len(f.Count.Factors) > 1 { // a lone negative factor is too large as it is
		g.say("if %s {\n%s = %s.MaxUint64\n}", anyOf(negative), count, g.math)
	}
	return operand{count, "uint64"}
}

// isSent returns the condition of f.
func (g *function) isSent(r *plan.Record, f *plan.Field, holder place) string {
	subject, condition := f.Subject(), f.If
	if isBool(subject.Node) && subject.If == nil && condition.Holds(0) != condition.Holds(1) {
		isTrue := g.valueOf(subject.Node, holder.field(subject)).as("bool").text
		if condition.Holds(1) {
			return isTrue
		}
		return "!" + isTrue
	}
	raw := g.decoded(r, subject, holder)
	if condition.Test == desc.AnyBit {
		return fmt.Sprintf("%s&%#x != 0", raw, condition.Values[0])
	}
	comparison, joint := "%s == %d", " || "
	if condition.Test == desc.NoneOf {
		comparison, joint = "%s != %d", " && "
	}
	var tests []string
	for _, value := range sortedSet(condition.Values) {
		tests = append(tests, fmt.Sprintf(comparison, raw, value))
	}
	return strings.Join(tests, joint)
}

// decoded returns the raw value that a decoder has for a bool or an integer, as a
// uint64. That is not always what the sender holds: see plan.Frame.
func (g *function) decoded(r *plan.Record, f *plan.Field, holder place) operand {
	number, v := desc.NumberOf(f.Type), holder.field(f)
	var raw operand
	switch {
	case desc.Is[*desc.Const](f.Type):
		// Go would refuse some of what is then done with a constant, such as to make it signed.
		raw = wide("%s.Product(%d, 1)", g.pkrt, number.Default.Raw)
	case g.reads:
		return g.rawOf(f.Node, v).wide()
	default:
		raw = g.rawOf(f.Node, v).wide()
		if number.Alters() {
			raw = operand{fmt.Sprintf("%s.Decoded(%s)", g.encoding(f.Node), raw.bare()), "uint64"}
		}
		if number.Alters() && f.Presence == desc.NotZero {
			raw = wide("%s * %s", raw, g.bit(g.isNotZero(f.Node, v)))
		}
	}
	if f.If == nil {
		return raw
	}
	var absent uint64
	if f.Node.Default != nil {
		absent = f.Node.Default.Raw
	}
	return wide("%s * %s", raw.plus(-absent), g.bit(g.isSent(r, f, holder))).plus(absent)
}
