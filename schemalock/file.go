package schemalock

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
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

	// same, if not nil, is an earlier field of the same type, which has the children.
	same *field
}

// inside returns the field that has the children of f.
func (f *field) inside() *field { return cmp.Or(f.same, f) }

const (
	preamble    = "# A pk schema lock: the layout of each message in every version that has shipped.\n"
	versionLine = "locked up to version %d"
	layoutLine  = "in versions %d to %d"
	indent      = "  "
	target      = "*" // the step to a pointer's target, which a path leaves out
)

// label numbers each field that another refers to, from f down. A field that refers to one of
// its own ancestors needs no label, since its line says how many levels up that is.
func (f *field) label(labels map[*field]int, above []*field) {
	if f.same != nil && labels[f.same] == 0 && !slices.Contains(above, f.same) {
		labels[f.same] = len(labels) + 1
	}
	for _, child := range f.children {
		child.label(labels, append(above, f))
	}
}

func (l *lock) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, preamble+versionLine+"\n", l.version)
	var previous []string
	for _, layout := range l.layouts {
		lines := layout.lines()
		fmt.Fprintf(&text, "\n"+layoutLine+"\n%s\n", layout.first, layout.last, strings.Join(abridge(lines, previous), "\n"))
		previous = lines
	}
	return text.String()
}

// lines returns a line for each field of the layout.
func (l layout) lines() (lines []string) {
	labels := map[*field]int{}
	l.root.label(labels, nil)
	var write func(f *field, above []*field)
	write = func(f *field, above []*field) {
		line := strings.Repeat(indent, len(above)+1) + f.step + ": " + strings.Join(f.items, " ")
		recursAt := slices.Index(above, f.same)
		switch {
		case recursAt >= 0:
			line += fmt.Sprint(" recurs=", len(above)-recursAt)
		case f.same != nil:
			line += fmt.Sprint(" see=", labels[f.same])
		case labels[f] > 0:
			line += fmt.Sprint(" label=", labels[f])
		}
		lines = append(lines, line)
		for _, child := range f.children {
			write(child, append(above, f))
		}
	}
	write(l.root, nil)
	return lines
}

func parse(text string) (*lock, error) {
	p := parser{lock: lock{version: -1}}
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimRight(line, " \t\r")
		content := strings.TrimSpace(line)
		if content == "" || content[0] == '#' {
			continue
		}
		if !p.acceptAll(expand(line, p.previousBlock)) {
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
	labelled map[string]*field // in the last layout
	open     []*field          // the last field of the last layout, and its ancestors

	block, previousBlock []string // the lines of the fields of the last two layouts
}

func (p *parser) acceptAll(lines []string) bool {
	for _, line := range lines {
		if !p.accept(line) {
			return false
		}
	}
	return len(lines) > 0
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
		p.layouts = append(p.layouts, l)
		p.open = nil
		p.labelled = map[string]*field{}
		p.previousBlock = p.block
		p.block = nil
		inOrder := 0 <= l.first && l.first <= l.last && l.last <= p.version
		return err == nil && complete && inOrder
	}
	depth := margin/len(indent) - 1
	colon := strings.LastIndex(content, ": ")
	isWellFormed := margin%len(indent) == 0 && colon >= 0
	hasParent := len(p.layouts) > 0 && depth <= len(p.open)
	isSecondRoot := depth == 0 && len(p.open) > 0
	if !isWellFormed || !hasParent || isSecondRoot {
		return false
	}
	f := &field{step: content[:colon], items: strings.Fields(content[colon+1:])}
	if depth == 0 {
		p.layouts[len(p.layouts)-1].root = f
	} else {
		p.open[depth-1].children = append(p.open[depth-1].children, f)
	}
	p.open = append(p.open[:depth], f)
	p.block = append(p.block, line)
	return p.link(f)
}

// link takes from f's items the last one, if that ties it to another field.
func (p *parser) link(f *field) bool {
	if len(f.items) < 2 {
		return len(f.items) > 0
	}
	switch name, value, _ := strings.Cut(f.items[len(f.items)-1], "="); name {
	case "label":
		p.labelled[value] = f
	case "see":
		f.same = p.labelled[value]
		if f.same == nil {
			return false
		}
	case "recurs": // that many levels up
		up, err := strconv.Atoi(value)
		if err != nil || up < 1 || up >= len(p.open) {
			return false
		}
		f.same = p.open[len(p.open)-1-up]
	default:
		return true
	}
	f.items = f.items[:len(f.items)-1]
	return true
}
