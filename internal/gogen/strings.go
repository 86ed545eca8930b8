package gogen

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// isBounded reports whether a length has a greatest value that a Go value could pass.
func isBounded(l *desc.Length) bool { return l.Max < math.MaxInt64 }

// maxLen returns the greatest length, as an argument.
func (g *function) maxLen(l *desc.Length) string {
	if !isBounded(l) {
		return g.math + ".MaxUint64"
	}
	return fmt.Sprint(l.Max)
}

// checkLength declines a value whose length is not allowed. count is what earlier fields give.
func (g *function) checkLength(l *desc.Length, v place, count operand) {
	if l.Extent == desc.Counted {
		g.declineIf("uint64(len(%s)) != %s", v, count)
	}
	if l.Extent == desc.Fixed {
		g.declineIf("uint64(len(%s)) != %d", v, l.Max)
	} else if isBounded(l) {
		g.declineIf("uint64(len(%s)) > %d", v, l.Max)
	}
}

// putLength checks the length of v, and writes it if it comes first.
func (g *function) putLength(l *desc.Length, v place, count operand) {
	g.checkLength(l, v, count)
	if l.Extent == desc.Prefixed {
		g.putCount(l.Format, operand{fmt.Sprintf("len(%s)", v), "int"})
	}
}

// takeLength reads or finds a length that no end byte tells.
func (g *function) takeLength(l *desc.Length, count operand) operand {
	g.flush()
	switch l.Extent {
	case desc.Prefixed:
		count = g.takeCount("count", l.Format)
		if l.Max >= wire.Mask(l.Format.Width) {
			return count
		}
	case desc.Fixed:
		return operand{g.let("count", "uint64(%d)", l.Max), "uint64"}
	case desc.Rest:
		g.advance()
		count = g.hold("count", wide("uint64(len(b) - at.Pos)"))
	case desc.Counted, desc.Terminated:
	}
	g.checkCount(l, count)
	return count
}

func (g *function) checkCount(l *desc.Length, count operand) {
	if isBounded(l) {
		g.declineIf("%s > %d", count, l.Max)
	}
}

func (g *function) text(n *plan.Node, t *desc.String, v place, count operand) {
	// kind ends the names of pkrt's functions for the type.
	kind, typ := "String", "string"
	if t.IsBytes {
		kind, typ = "Bytes", "[]byte"
	}
	value, address := v.String(), v.address()
	if n.Go.Name() != "" && n.Go.PkgPath() != "" {
		value = fmt.Sprintf("%s(%s)", typ, v)
		address = fmt.Sprintf("(*%s)(%s)", typ, address)
	}
	if g.reads {
		g.getText(t, kind, address, count)
	} else {
		g.putText(t, kind, v, value, count)
	}
}

func (g *function) putText(t *desc.String, kind string, v place, value string, count operand) {
	l := &t.Length
	if l.Extent == desc.Terminated || t.Padded() {
		searcher := g.strings
		if t.IsBytes {
			searcher = g.bytes
		}
		g.declineIf("%s.IndexByte(%s, %d) >= 0", searcher, value, l.End)
	}
	switch {
	case t.Padded():
		g.declineIf("len(%s) > %d", v, l.Max)
		if l.Max > 0 {
			g.say("clear(%s)\ncopy(%[1]s, %s)", g.next(int(l.Max)), v)
		}
	case hasUsualPrefix(l):
		g.checkLength(l, v, count)
		g.catchUp()
		g.say("at.Pos = %s.Put%s(b, at.Pos, %s)", g.pkrt, kind, value)
		g.stopIfStopped()
	default:
		g.putLength(l, v, count)
		g.catchUp()
		g.say("%s\nat.Pos += copy(b[at.Pos:], %s)", g.need(fmt.Sprintf("len(%s)", v)), v)
		if l.Extent == desc.Terminated {
			g.store(operand{fmt.Sprint(l.End), "uint8"}, 1, false)
		}
	}
}

func (g *function) getText(t *desc.String, kind, address string, count operand) {
	l := &t.Length
	switch {
	case hasUsualPrefix(l):
		g.catchUp()
		g.say("at.Pos = r.%s(%s, b, at.Pos, %s)", kind, address, g.maxLen(l))
		g.stopIfStopped()
	case t.Padded():
		g.catchUp()
		g.say("%s", g.needBytes(int(l.Max)))
		size := g.let("size", "%s.IndexByte(b[at.Pos:at.Pos+%d], %d)", g.bytes, l.Max, l.End)
		g.say("if %s < 0 {\n%[1]s = %d\n}", size, l.Max)
		g.declineIf("r.StringOf(%s, b, at.Pos, uint64(%s)) < 0", address, size)
		g.say("at.Pos += %d", l.Max)
	case l.Extent == desc.Terminated:
		g.catchUp()
		size := g.let("size", "%s.IndexByte(b[at.Pos:], %d)", g.bytes, l.End)
		g.declineIf("%s < 0", size)
		count = g.takeLength(l, wide("uint64(%s)", size))
		g.declineIf("r.%sOf(%s, b, at.Pos, %s) < 0", kind, address, count.bare())
		g.say("at.Pos += %s + 1", size)
	default:
		count = g.takeLength(l, count)
		g.catchUp()
		g.say("at.Pos = r.%sOf(%s, b, at.Pos, %s)", kind, address, count)
		g.stopIfStopped()
	}
}

// marshaled calls the methods of the value itself, so that the compiler can inline them.
func (g *function) marshaled(n *plan.Node, t *desc.Marshaled, v place) {
	g.catchUp()
	data := g.newName("data")
	if g.reads {
		g.say("var %s []byte\n%[1]s, at.Pos = r.Argument(b, at.Pos, %s)", data, g.maxLen(&t.Length))
		g.stopIfStopped()
		g.wipe(n, v)
		g.declineIf("!r.Called(%s.Unmarshal%s(%s))", v.primary(), t.Method(), data)
		return
	}
	switch {
	case n.Appends && g.hasStandardMethods(n.Go):
		g.say("// The assertion lets this compile with Go 1.23, which lacks the method and so never runs it.")
		appender := g.let("appender", "any(%s).(interface{ Append%s([]byte) ([]byte, error) })", v.address(), t.Method())
		g.say("%s, err := %s.Append%s(w.Scratch())", data, appender, t.Method())
	case n.Appends:
		g.say("%s, err := %s.Append%s(w.Scratch())", data, v.primary(), t.Method())
	default:
		g.say("%s, err := %s.Marshal%s()", data, v.primary(), t.Method())
	}
	g.say("at.Pos = w.PutResult(b, at.Pos, %s, err, %s)", data, g.maxLen(&t.Length))
	g.stopIfStopped()
}

// hasStandardMethods reports whether t is a type of the standard library, or embeds one.
func (f *File) hasStandardMethods(t reflect.Type) bool {
	isStandard := func(t reflect.Type) bool {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		return t.PkgPath() != "" && f.packageAt(t.PkgPath()).Standard
	}
	embedsStandard := func(field reflect.StructField) bool { return field.Anonymous && isStandard(field.Type) }
	return isStandard(t) || t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), embedsStandard)
}
