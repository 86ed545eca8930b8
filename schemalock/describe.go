package schemalock

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkwire/pk/internal/desc"
)

// This file turns descriptions into the fields of a lock.

func describeMessage(m *desc.Message) *field { return describer{}.describe(m.Outline()) }

func describeProtocol(p *desc.Protocol) *field {
	root := &field{items: []string{"protocol"}}
	for _, pipe := range p.Pipes {
		f := describeMessage(pipe.Message)
		f.step = fmt.Sprintf("[%q]", pipe.Name)
		f.items = append(f.items, fmt.Sprint("pipe=", pipe.Code))
		root.children = append(root.children, f)
	}
	return root
}

// A describer remembers what it has made of each outline.
type describer map[*desc.Outline]*field

func (d describer) describe(o *desc.Outline) *field {
	f := &field{step: cmp.Or(o.Step, target), items: o.Items(), same: d[o.Same]}
	d[o] = f
	names := map[string]int{}
	for _, child := range o.Children {
		f.children = append(f.children, d.describe(child))
		names[child.Step]++
	}
	for i, child := range o.Children {
		if origin := child.Type.Origin(); desc.Is[*desc.Union](o.Type) && names[child.Step] > 1 {
			f.children[i].step = ".(" + origin.Package + "." + origin.Name + ")"
		}
	}
	if r, ok := o.Type.(*desc.Rotation); ok {
		declared := leaves(r.Shape, "")
		for _, path := range r.Parts {
			f.children = append(f.children, &field{step: path, items: []string{rotationPart, fmt.Sprint("place=", slices.Index(declared, path))}})
		}
	}
	return f
}

// rotationPart is the first item of the four floats of a rotation. They are
// locked by name, since the name W decides their order.
const rotationPart = "part"

// leaves returns the paths of the numbers of a vector, in declaration order.
func leaves(t desc.Type, path string) (paths []string) {
	if a, ok := t.(*desc.Array); ok {
		for i := range a.Len {
			paths = append(paths, leaves(a.Elem.Type, fmt.Sprintf("%s[%d]", path, i))...)
		}
		return paths
	}
	for _, f := range desc.Children(t) {
		paths = append(paths, leaves(f.Type, path+f.Step)...)
	}
	if paths == nil {
		return []string{path}
	}
	return paths
}
