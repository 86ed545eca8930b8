package gogen

import (
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// maxUnrolledWeight is the weight of the heaviest array that is printed with no loop.
const maxUnrolledWeight = 8

func (g *function) array(n *plan.Node, t *desc.Array, v place) {
	if t.Len > maxUnrolledWeight || t.Len*max(weightOf(n.Elem.Only().Node, maxUnrolledWeight), 1) > maxUnrolledWeight {
		g.elements(n.Elem, g.let("list", "%s[:]", v.text))
		return
	}
	for i := range t.Len {
		g.record(n.Elem, v.at(fmt.Sprintf("[%d]", i)))
	}
}

func (g *function) slice(n *plan.Node, v place, count operand) {
	g.weight += containerWeight - 1
	switch {
	case n.Length.Extent == desc.Terminated && !g.reads:
		g.putTerminatedSlice(n, v)
		return
	case n.Length.Extent == desc.Terminated:
		g.growSlice(n, v, fmt.Sprintf("at.Pos < len(b) && b[at.Pos] != %d", n.Length.End))
		g.say("at.Pos++")
		return
	case g.reads && n.Length.Extent == desc.Rest && n.RestElemBytes == 0:
		g.growSlice(n, v, "at.Pos < len(b)")
		return
	case g.reads && n.Length.Extent == desc.Rest:
		g.catchUp()
		count = g.hold("count", wide("(uint64(len(b)-at.Pos) + %d) / %d", n.RestElemBytes-1, n.RestElemBytes))
		g.checkCount(n.Length, count)
		g.resize(n, v, count)
	case g.reads:
		g.resize(n, v, g.takeLength(n.Length, count))
	default:
		g.putLength(n.Length, v, count)
	}
	list := g.let("list", "%s", v)
	g.descend(fmt.Sprintf("len(%s) > 0", list), func() { g.elements(n.Elem, list) })
}

// resize charges for count elements, and gives the slice that length, as plan.Node.Resize does.
func (g *function) resize(n *plan.Node, v place, count operand) {
	elem, leastBits := n.Elem.Only().Node, n.ElemBits
	if n.Length.Extent == desc.Fixed {
		// What holds the slice may have claimed its input already, and a second claim could fail.
		g.advance()
		g.declineIf("%s.Product(%s, %d) > 8*uint64(len(b)-at.Pos)+7", g.pkrt, count, leastBits)
		leastBits = 0
	}
	g.declineIf("!r.Reserve(%s, %d, %s)", count, leastBits, g.elemSize(v))

	reusable, longer := "len", fmt.Sprintf("%s.Extend(%s, int(%s))", g.pkrt, v, count)
	if elem.Overwritten {
		reusable = "cap"
	}
	if elem.Overwritten && elem.PointerFree {
		longer = fmt.Sprintf("%s.MakeShared[%s](r, int(%s))", g.pkrt, g.typeName(elem.Go), count)
	}
	g.say("if int(%s) <= %s(%s) {\n%[3]s = %s[:%[1]s]\n} else {\n%[3]s = %[5]s\n}", count, reusable, v, v.primary(), longer)
}

func (g *function) putTerminatedSlice(n *plan.Node, v place) {
	g.checkLength(n.Length, v, operand{})
	list := g.let("list", "%s", v)
	g.descend(fmt.Sprintf("len(%s) > 0", list), func() {
		g.forEach(list, func(element place) {
			start := g.let("start", "at.Pos")
			g.record(n.Elem, element)
			g.flush()
			g.fillFlagByte() // after a run of bit fields with no width, an element can start with a flag byte
			g.declineIf("b[%s] == %d", start, n.Length.End)
		})
	})
	g.store(operand{fmt.Sprint(n.Length.End), "uint8"}, 1, false)
}

// growSlice reads elements for as long as a condition holds.
func (g *function) growSlice(n *plan.Node, v place, hasMore string) {
	count := g.let("count", "0")
	g.loop(fmt.Sprintf("for ; %s; %s++ {", hasMore, count), func() {
		if isBounded(n.Length) {
			g.declineIf("uint64(%s) == %d", count, n.Length.Max)
		}
		g.declineIf("!r.Charge(%d * %s)", plan.GrowthCost, g.elemSize(v))
		g.say("if %s == len(%s) {\n%[2]s = %s.Extend(%[2]s, %[1]s+1)\n}", count, v, g.pkrt)
		element := place{g.let("element", "&%s[%s]", v.primary(), count), true}
		g.descend("", func() { g.record(n.Elem, element) })
	})
	if n.Length.Extent == desc.Terminated {
		// More of a stream may be on its way, so the slice is cut only once its end byte is there.
		g.declineIf("at.Pos == len(b)")
	}
	g.say("%s = %s[:%s]", v, v.primary(), count)
}

// elemSize returns the size of the elements of the slice at v. It names no type: after an
// edit, the name could stand for another type than the slice holds, and yet compile.
func (g *function) elemSize(v place) string { return fmt.Sprintf("%s.ElemSize(%s)", g.pkrt, v) }

// elements prints the records in the slice that a variable holds.
func (g *function) elements(r *plan.Record, list string) {
	f, direction := r.Only(), "Put"
	if g.reads {
		direction = "Get"
	}
	if isBool(f.Node) && f.Presence == desc.Flag && f.Node.Default.Raw == 0 {
		g.settle()
		g.say("at = %s.%sBools(b, at, %s)", g.pkrt, direction, list)
		g.stopIfStopped()
		g.forgetFree()
		return
	}
	each := func() { g.forEach(list, func(element place) { g.record(r, element) }) }
	size, isPlain := plainSize(f)
	if !isPlain || size == 0 {
		each()
		return
	}
	copied := arm{fmt.Sprintf("if %s.IsPlain(%s, %d) {", g.pkrt, list, size), func() {
		g.say("at.Pos = %s.%sPlain(b, at.Pos, %s)", g.pkrt, direction, list)
		g.stopIfStopped()
	}}
	g.choose(copied, arm{"} else {", each})
}

// forEach walks a slice with no index. With one, the compiler works out
// the address of a small element again for each of its fields.
func (g *function) forEach(list string, body func(element place)) {
	rest := g.newName("rest")
	g.loop(fmt.Sprintf("for %s := %s; len(%[1]s) > 0; %[1]s = %[1]s[1:] {", rest, list), func() {
		body(place{g.let("element", "&%s[0]", rest), true})
	})
}

// plainSize returns the bytes of a field that is all little-endian numbers, sent as they are.
// If its Go value has that size too, it has no padding and nothing that is skipped.
func plainSize(f *plan.Field) (size uint64, ok bool) {
	if f.Presence != desc.Always || f.If != nil || f.Align {
		return 0, false
	}
	switch t := f.Type.(type) {
	case *desc.Number:
		isPlain := t.Verbatim() && t.Format.Layout == wire.Bytes && !t.Format.BigEndian && t.Go.Family != quant.Bool
		return uint64(t.Go.Size), isPlain
	case *desc.Array:
		size, ok = plainSize(f.Node.Elem.Only())
		return size * uint64(t.Len), ok
	case *desc.Struct:
		for _, inner := range f.Node.Fields.Fields {
			innerSize, ok := plainSize(inner)
			if !ok {
				return 0, false
			}
			size += innerSize
		}
		return size, f.Node.Overwritten && f.Node.PointerFree
	case *desc.Choice, *desc.Rotation, *desc.String, *desc.Time, *desc.SteppedTime, *desc.Const, *desc.Padding, desc.Opaque:
	case *desc.Slice, *desc.Map, *desc.Pointer, *desc.Union:
	}
	return 0, false
}

func (g *function) mapping(n *plan.Node, t *desc.Map, v place) {
	g.weight += containerWeight
	if g.reads {
		g.getMap(n, v)
		return
	}
	types := g.typeName(n.Go.Key()) + ", " + g.typeName(n.Go.Elem())
	sort := "SortByNumber"
	if t.Order == desc.ByText {
		sort = "SortByText"
	}
	sorter := g.variable(identity{role: "sorter", signature: types}, "pkSorter"+title(n.Go),
		fmt.Sprintf("%s.Sorter[%s]", g.pkrt, types), "keeps the memory for sorting maps of this type")
	g.putLength(n.Length, v, operand{})
	g.choose(arm{fmt.Sprintf("if len(%s) > 0 {", v), func() {
		g.descend("", func() {
			entries, i := g.let("entries", "%s.%s(&%s, %s)", g.pkrt, sort, sorter, v), g.newName("i")
			g.loop(fmt.Sprintf("for %s := range len(%s) {", i, v), func() {
				key, value := g.newName("key"), g.newName("value")
				g.locals = append(g.locals, local{value, fmt.Sprintf("%s, _ := %s.At(%s)", key, entries, i), len(g.lines)})
				g.say("%s, %s := %s.At(%s)", key, value, entries, i)
				g.record(n.Key, place{key, true})
				g.record(n.Elem, place{value, true})
			})
			g.say("%s.Release()", entries)
		})
	}}, arm{})
}

func (g *function) getMap(n *plan.Node, v place) {
	count := g.takeLength(n.Length, operand{})
	g.declineIf("!%s.ReserveMap(r, %s, %s, %d)", g.pkrt, v, count, n.ElemBits)
	g.say("if %s != nil {\nclear(%[1]s)\n} else if %s > 0 {\n%[1]s = make(%[3]s, %[2]s)\n}", v, count, g.typeName(n.Go))
	g.descend(count.text+" > 0", func() {
		g.loop(fmt.Sprintf("for range %s {", count), func() {
			key, value := g.newName("key"), g.newName("value")
			g.say("var %s %s\nvar %s %s", key, g.typeName(n.Go.Key()), value, g.typeName(n.Go.Elem()))
			g.record(n.Key, place{text: key})
			g.record(n.Elem, place{text: value})
			g.flush()
			g.say("%s[%s] = %s", v.primary(), key, value)
		})
	})
	g.say("if uint64(len(%s)) != %s {\n%s // a key is repeated\n}", v, count, g.decline)
}
