package schemalock

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pkwire/pk/internal/schema"
)

// This file is the text of a lock. docs/versions.md shows one.

type lock struct {
	version int
	layouts []layout
}

// A layout is one type in the versions from first to last.
type layout struct {
	first, last int
	root        *field
}

// A field is one line, and the lines below it.
type field struct {
	step     string
	items    []string
	children []*field
}

const (
	preamble    = "# A pk schema lock: the layout of each message in every version that has shipped.\n"
	versionLine = "locked up to version %d"
	layoutLine  = "in versions %d to %d"
	indent      = "  "
	target      = "*" // the step to a pointer's target, which a path leaves out
)

func describe(o *schema.Outline) *field {
	f := &field{step: o.Step, items: o.Items()}
	if f.step == "" {
		f.step = target
	}
	if o.Up > 0 {
		f.items = append(f.items, fmt.Sprint("recurs=", o.Up))
	}
	for _, child := range o.Children {
		f.children = append(f.children, describe(child))
	}
	return f
}

func (l *lock) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, preamble+versionLine+"\n", l.version)
	var write func(f *field, margin string)
	write = func(f *field, margin string) {
		fmt.Fprintf(&b, "%s%s: %s\n", margin, f.step, strings.Join(f.items, " "))
		for _, child := range f.children {
			write(child, margin+indent)
		}
	}
	for _, layout := range l.layouts {
		fmt.Fprintf(&b, "\n"+layoutLine+"\n", layout.first, layout.last)
		write(layout.root, indent)
	}
	return b.String()
}

func parse(text string) (*lock, error) {
	p := parser{lock: lock{version: -1}}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimRight(line, " \t\r")
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' && !p.accept(line) {
			return nil, fmt.Errorf("line %d, %q, does not belong there", i+1, line)
		}
	}
	if len(p.open) == 0 {
		return nil, errors.New("it ends early")
	}
	return &p.lock, nil
}

type parser struct {
	lock
	open []*field // the last field of the last layout, and those above it
}

func (p *parser) accept(line string) bool {
	if p.version < 0 {
		_, err := fmt.Sscanf(line+"\n", versionLine+"\n", &p.version)
		return err == nil && p.version >= 0
	}
	content := strings.TrimLeft(line, " ")
	margin := len(line) - len(content)
	if margin == 0 {
		var l layout
		_, err := fmt.Sscanf(line+"\n", layoutLine+"\n", &l.first, &l.last)
		complete := len(p.layouts) == 0 || len(p.open) > 0
		p.layouts, p.open = append(p.layouts, l), nil
		return err == nil && complete && 0 <= l.first && l.first <= l.last && l.last <= p.version
	}
	depth, colon := margin/len(indent)-1, strings.LastIndex(content, ": ")
	if margin%len(indent) != 0 || colon < 0 || len(p.layouts) == 0 || depth > len(p.open) || depth == 0 && len(p.open) > 0 {
		return false
	}
	f := &field{step: content[:colon], items: strings.Fields(content[colon+1:])}
	if depth == 0 {
		p.layouts[len(p.layouts)-1].root = f
	} else {
		p.open[depth-1].children = append(p.open[depth-1].children, f)
	}
	p.open = append(p.open[:depth], f)
	return true
}
