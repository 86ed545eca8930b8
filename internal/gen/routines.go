package gen

import (
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/desc"
)

// A Routine is one encoding of one Go type. A client has functions for each routine,
// such as one that reads it and one that writes it.
type Routine struct {
	Name string
	Type desc.Type
}

// routines is the routines that have been asked for.
type routines struct {
	byType      map[desc.Type]*Routine
	bySignature map[string]*Routine
	names       map[string]bool
}

func newRoutines() routines {
	return routines{byType: map[desc.Type]*Routine{}, bySignature: map[string]*Routine{}, names: map[string]bool{}}
}

// Routine returns the routine of t. Types that are alike in Go and on the wire share a routine.
func (m *Model) Routine(t desc.Type) *Routine {
	if routine := m.routines.byType[t]; routine != nil {
		return routine
	}
	signature := m.signatureOf(t)
	routine := m.routines.bySignature[signature]
	if routine == nil {
		routine = &Routine{Name: m.BaseName(t), Type: t}
		for n := 2; m.routines.names[routine.Name]; n++ {
			routine.Name = fmt.Sprint(m.BaseName(t), "Form", n)
		}
		m.routines.names[routine.Name] = true
		m.routines.bySignature[signature] = routine
	}
	m.routines.byType[t] = routine
	return routine
}

// signatureOf returns a text that has all that decides the code for t: its layout, and
// for each type within it the Go type, the checks, and which members are sent.
func (m *Model) signatureOf(t desc.Type) string {
	var text strings.Builder
	text.WriteString((&desc.Message{Root: &desc.Field{Type: t}}).Canonical())
	for _, inner := range m.Reachable(t) {
		fmt.Fprint(&text, inner.Origin().Package, inner.Origin().Text, (&desc.Field{Type: inner}).Checks())
		for _, f := range desc.Children(inner) {
			text.WriteString(f.Step)
		}
	}
	return text.String()
}

// A Backlog is the functions that a printer has called, and has yet to print.
// Its zero value is empty.
type Backlog struct {
	known map[string]bool
	due   []func()
}

// Need returns the name of the function that does verb for a routine. The first time,
// it queues a call of print, which is to print that function.
func (b *Backlog) Need(verb string, routine *Routine, print func(name string, t desc.Type)) string {
	name := verb + "_" + routine.Name
	if b.known[name] {
		return name
	}
	if b.known == nil {
		b.known = map[string]bool{}
	}
	b.known[name] = true
	b.due = append(b.due, func() { print(name, routine.Type) })
	return name
}

// Work prints each function that is due, and each function that those need in turn.
func (b *Backlog) Work() {
	for len(b.due) > 0 {
		print := b.due[0]
		b.due = b.due[1:]
		print()
	}
}

// Constants are the objects that a file makes once, such as the grid of a quantised
// float. The zero value has none.
type Constants struct {
	Declarations []string

	names  map[string]string // by the declaration without its name
	counts map[string]int    // by prefix
}

// Name returns the name of a constant, which is prefix and a number. before and after are
// the parts of its declaration around the name. Equal declarations share a constant.
func (c *Constants) Name(before, prefix, after string) string {
	if name, isKnown := c.names[before+after]; isKnown {
		return name
	}
	if c.names == nil {
		c.names = map[string]string{}
		c.counts = map[string]int{}
	}
	c.counts[prefix]++
	name := fmt.Sprint(prefix, "_", c.counts[prefix])
	c.names[before+after] = name
	c.Declarations = append(c.Declarations, before+name+after)
	return name
}
