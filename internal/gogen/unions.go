package gogen

import (
	"fmt"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

func (g *function) union(n *plan.Node, t *desc.Union, v place) {
	var head string
	var arms []arm
	if g.reads {
		head = fmt.Sprintf("switch %s {", g.takeCount("code", t.Format))
		if t.Nilable {
			arms = append(arms, arm{"case 0:", func() { g.say("%s = nil", v) }})
		}
		for i := range n.Cases {
			arms = append(arms, arm{fmt.Sprintf("case %d:", n.Cases[i].Code), func() { g.getCase(n, &n.Cases[i], v) }})
		}
	} else {
		g.settle()
		held := g.newName("held")
		head = fmt.Sprintf("switch %s := %s.(type) {", held, v.primary())
		g.locals = append(g.locals, local{held, fmt.Sprintf("switch %s.(type) {", v.primary()), len(g.lines)})
		if t.Nilable {
			arms = append(arms, arm{"case nil:", func() { g.putCaseCode(t.Format, 0) }})
		}
		for i := range n.Cases {
			c := &n.Cases[i]
			arms = append(arms, arm{fmt.Sprintf("case %s:", g.typeName(c.Go)), func() { g.putCase(t, c, held) }})
		}
	}
	g.settle()
	g.say("%s", head)
	g.choose(append(arms, arm{"default:", nil})...)
}

func (g *function) putCaseCode(format wire.Format, code uint64) {
	if format.Layout == wire.Uvarint && code < 0x80 {
		format = wire.Format{Layout: wire.Bytes, Width: 8}
	}
	if format.Layout == wire.Bytes {
		g.put(format, operand{fmt.Sprint(code), unsigned(int(format.Width))})
	} else {
		g.put(format, g.constant(code))
	}
}

func (g *function) putCase(t *desc.Union, c *plan.Case, held string) {
	if c.Indirect {
		g.declineIf("%s == nil", held)
	}
	g.putCaseCode(t.Format, c.Code)
	g.descend("", func() { g.record(c.Place, place{held, c.Indirect}) })
}

func (g *function) getCase(union *plan.Node, c *plan.Case, v place) {
	n, held := c.Place.Only().Node, g.newName("held")
	g.declineIf("!r.Charge(%s)", g.sizeOf(n))
	if c.Indirect {
		g.say("%s, _ := %s.(%s)\nif %[1]s == nil {\n%[1]s = %[4]s\n}", held, v.primary(), g.typeName(c.Go), g.allocate(n))
	} else {
		g.say("var %s %s", held, g.typeName(c.Go))
	}
	g.descend("", func() { g.record(c.Place, place{held, c.Indirect}) })
	g.flush()
	if !c.Indirect && n.PointerFree {
		typ := g.typeName(c.Go)
		holder := g.variable(identity{"holder", c.Go, g.typeName(union.Go)}, "pkHolder"+title(c.Go),
			fmt.Sprintf("%s = *new(%s)", g.typeName(union.Go), typ), "shows Box how the union holds this case")
		g.say("%s.Box(r, %s, %s, %s)", g.pkrt, v.address(), holder, held)
	} else {
		g.say("%s = %s", v, held)
	}
}
