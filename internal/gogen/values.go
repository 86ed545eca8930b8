package gogen

import (
	"fmt"
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// The weight of a value is a rough measure of its code: 1 for a number or a header bit.
const (
	containerWeight = 3

	// Go inlines hardly any call in a function of more than 5,000 nodes, which this keeps well below.
	maxFunctionWeight = 64

	maxInlinedWeight = 32 // a heavier struct gets functions of its own, which other types share
	trivialWeight    = 4  // a struct that is no heavier is cheaper in line than a call
)

// weightOf returns the weight of n, printed in line. It stops counting at some point past limit.
func weightOf(n *plan.Node, limit int) int {
	weight := 1
	switch n.Desc.(type) {
	case *desc.Struct:
		weight = 0
	case *desc.Array, *desc.Slice, *desc.Map, *desc.Pointer:
		weight = containerWeight
	case *desc.Union:
		return 1
	case desc.Leaf:
	}
	for _, r := range n.Records() {
		for _, f := range r.Fields {
			if f.Presence != desc.Always && f.Presence != desc.Flag {
				weight++
			}
			if weight <= limit {
				weight += weightOf(f.Node, limit-weight)
			}
		}
	}
	return weight
}

// value prints the value of f, with no header bit. count is its length, if earlier fields give that.
func (g *function) value(f *plan.Field, v place, count operand) {
	n := f.Node
	if count.text == "" && g.needsCall(n) {
		g.call(n, v)
		return
	}
	g.enclosing = append(g.enclosing, n)
	g.inLine(f, v, count)
	g.enclosing = g.enclosing[:len(g.enclosing)-1]
}

func (g *function) needsCall(n *plan.Node) bool {
	switch {
	case slices.Contains(g.enclosing, n), desc.Is[*desc.Union](n.Desc):
		return true
	case g.loops > 0 && holdsInPlace(n, returnsNewBytes):
		// Go keeps the result of an inlined method on the stack, but only once in each call of a function.
		return true
	case n.Fields == nil || n == g.root.Node && g.enclosing == nil:
		return false
	}
	weight := weightOf(n, maxInlinedWeight)
	return weight > maxInlinedWeight || weight > trivialWeight && g.weight+weight > maxFunctionWeight
}

func returnsNewBytes(n *plan.Node) bool { return desc.Is[*desc.Marshaled](n.Desc) && !n.Appends }

// functionsOfValue is functionsFor for a value of n, with no header bit.
func (f *File) functionsOfValue(n *plan.Node) string {
	field := &plan.Field{Field: &desc.Field{Type: n.Desc}, Node: n}
	what := "a value of type " + shortName(n.Go) + " within a message"
	return f.functionsFor(identityOf("value", bare(n)), what, f.typeName(n.Go), unknown, func(g *function) {
		g.enclosing = []*plan.Node{n}
		g.inLine(field, target, operand{})
	})
}

// call prints a call of the function for n.
func (g *function) call(n *plan.Node, v place) {
	g.weight++
	name := g.functionsOfValue(n)
	depth := "depth"
	if g.level > 0 {
		depth = fmt.Sprint("depth-", g.level)
	}
	g.settle()
	if g.reads {
		g.say("at = pkGet%s(r, b, at, %s, %s)", name, v.address(), depth)
	} else {
		g.say("at = pkPut%s(w, b, at, %s, %s)", name, v.address(), depth)
	}
	g.stopIfStopped()
	if slices.ContainsFunc(desc.Reachable(n.Desc), usesFlagByte) {
		g.forgetFree()
	}
}

// usesFlagByte reports whether t itself, or a field directly in it, may fill or close a flag byte.
func usesFlagByte(t desc.Type) bool {
	coded, isCoded := t.(desc.Coded)
	if number := desc.NumberOf(t); number != nil {
		coded, isCoded = number, true
	}
	if isCoded {
		return coded.CodeFormat().Layout == wire.Bits || coded.CodeFormat().Layout == wire.VarHalf
	}
	return desc.Is[*desc.Time](t) || slices.ContainsFunc(desc.Children(t), func(f *desc.Field) bool { return f.Presence != desc.Always || f.Align })
}

func (g *function) inLine(f *plan.Field, v place, count operand) {
	n := f.Node
	if n.Fields == nil {
		g.weight++
	}
	switch t := n.Desc.(type) {
	case desc.Coded:
		if g.reads {
			g.take(t.CodeFormat(), func(code operand) { g.set(n, v, code) })
		} else {
			g.put(t.CodeFormat(), g.code(n, v))
		}
	case *desc.String:
		g.text(n, t, v, count)
	case *desc.Marshaled:
		g.marshaled(n, t, v)
	case *desc.Time:
		g.instant(n, v)
	case *desc.Const:
		g.constantField(f, t, v)
	case *desc.Padding:
		g.padding(t.Bytes)
	case *desc.Struct:
		g.record(n.Fields, v)
	case *desc.Array:
		g.array(n, t, v)
	case *desc.Slice:
		g.slice(n, v, count)
	case *desc.Map:
		g.mapping(n, t, v)
	case *desc.Pointer:
		g.pointer(n, v, count)
	case *desc.Union:
		g.union(n, t, v)
	case *desc.Translated:
		panic("gogen: a translator is an obstacle")
	}
}

func (g *function) constantField(f *plan.Field, t *desc.Const, v place) {
	isStored := g.reads && !f.Blank() && !f.Align // as the general path has it
	if number := t.Number; number != nil {
		if !g.reads {
			g.put(number.Format, g.constant(number.Default.Code))
			return
		}
		g.take(number.Format, func(code operand) { g.declineIf("%s != %d", code.bare(), number.Default.Code) })
		if isStored {
			g.setConstant(f.Node, number.Go, v, number.Default.Raw)
		}
		return
	}
	if t.Text != "" {
		if bytes := g.next(len(t.Text)); g.reads {
			g.declineIf("string(%s) != %q", bytes, t.Text)
		} else {
			g.say("copy(%s, %q)", bytes, t.Text)
		}
	}
	if isStored && t.IsArray {
		g.say("%s = %s{%s}", v, g.typeName(f.Node.Go), byteList(t.Text))
	} else if isStored {
		g.say("%s = %q", v, t.Text)
	}
}

func byteList(text string) string {
	list := fmt.Sprintf("%#v", []byte(text))
	return list[len("[]byte{") : len(list)-1]
}

// next passes size bytes, and returns an expression for them.
func (g *function) next(size int) string {
	g.flush()
	window, start := g.reach(size)
	g.ahead += size
	return fmt.Sprintf("%s[%s:%s]", window, g.offset(start), g.offset(g.ahead))
}

func (g *function) padding(size int) {
	switch {
	case size == 0:
	case g.reads:
		g.say("_ = %s // padding", g.next(size))
	default:
		g.say("clear(%s)", g.next(size))
	}
}

// allocate returns an expression for a new zero value of n.
func (g *function) allocate(n *plan.Node) string {
	if n.PointerFree {
		return fmt.Sprintf("%s.NewShared[%s](r)", g.pkrt, g.typeName(n.Go))
	}
	return fmt.Sprintf("new(%s)", g.typeName(n.Go))
}

func (g *function) sizeOf(n *plan.Node) string {
	return fmt.Sprintf("%s.Size[%s]()", g.pkrt, g.typeName(n.Go))
}

func (g *function) pointer(n *plan.Node, v place, count operand) {
	g.weight += containerWeight - 1
	elem := n.Elem.Only()
	if g.reads {
		g.declineIf("!r.Charge(%s)", g.sizeOf(elem.Node))
		g.say("if %s == nil {\n%[1]s = %s\n}", v, g.allocate(elem.Node))
	} else if !g.isKnownNotNil(v) {
		g.declineIf("%s == nil", v)
	}
	pointer := v.String()
	if n.Go.Name() != "" {
		pointer = fmt.Sprintf("(*%s)(%s)", g.typeName(elem.Node.Go), v)
	}
	own := place{g.let("target", "%s", pointer), true}
	g.descend("", func() {
		g.passedCount = count // a pointer's count applies to its target
		g.record(n.Elem, own)
	})
}

// isKnownNotNil reports whether the line before has just tested the header bit of the pointer at v.
func (g *function) isKnownNotNil(v place) bool {
	return slices.ContainsFunc(g.locals, func(l local) bool {
		return l.ifUnread == fmt.Sprintf("_ = %s != nil", v) && g.lines[len(g.lines)-1] == "if "+l.name+" {"
	})
}
