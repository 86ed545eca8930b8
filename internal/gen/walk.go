package gen

import (
	"slices"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/wire"
)

// This file is the order of a struct's parts on the wire. It is the same for reading and
// for writing, and it assumes nothing about a language.

// MaxMerged is the most bits that every language can read at once. They fit a small
// integer of JavaScript's.
const MaxMerged = 30

// A StructPrinter prints the code that reads one struct, or the code that writes it.
type StructPrinter interface {
	// RunLimit returns the most bits of a run that has n in it, or 0 if n cannot be in a run.
	RunLimit(n *desc.Number) uint

	// Header prints the code for a group of header bits. The first field has the lowest bit.
	Header(group int, fields []*desc.Field)

	// Field prints the code for one field. If f.InHeader(), bit says where its bit is.
	Field(f *desc.Field, bit HeaderBit)

	// Run prints the code for neighbouring bit fields, which are read or written at once.
	Run(run Run)

	// Subject prints the code that keeps the value of f, on which a later field's
	// condition or count depends. It is called after f has been read or written.
	Subject(f *desc.Field)
}

// A HeaderBit is the place of a field's bit in the header of its struct.
type HeaderBit struct {
	Group int // counts from 1
	Mask  uint64
}

// A Run is two or more neighbouring bit fields.
type Run struct {
	Number int // counts from 1, and differs from every other run's in the struct
	Width  uint
	Parts  []RunPart
}

// A RunPart is one field of a run. Its code is (run >> Shift) & Mask.
type RunPart struct {
	*desc.Field
	Number *desc.Number
	Shift  uint
	Mask   uint64
}

// WalkStruct calls p for each part of s, in the order that the parts have on the wire.
func WalkStruct(s *desc.Struct, p StructPrinter) {
	bits := walkHeader(s, p)
	fields := slices.DeleteFunc(slices.Clone(s.Fields), func(f *desc.Field) bool { return isFeedMarker(s, f) })
	for number := 1; len(fields) > 0; number++ {
		run := longestRun(fields, p)
		done := max(len(run.Parts), 1)
		if done > 1 {
			run.Number = number
			p.Run(run)
		} else {
			p.Field(fields[0], bits[fields[0]])
		}
		for _, f := range fields[:done] {
			if isSubject(s, f) {
				p.Subject(f)
			}
		}
		fields = fields[done:]
	}
}

// walkHeader calls p for each group of the header, and returns the bit of each field that has one.
func walkHeader(s *desc.Struct, p StructPrinter) map[*desc.Field]HeaderBit {
	bits := map[*desc.Field]HeaderBit{}
	marked := slices.DeleteFunc(slices.Clone(s.Fields), func(f *desc.Field) bool { return !f.InHeader() })
	group := 0
	for fields := range slices.Chunk(marked, MaxMerged) {
		group++
		for i, f := range fields {
			bits[f] = HeaderBit{Group: group, Mask: 1 << i}
		}
		p.Header(group, fields)
	}
	return bits
}

// longestRun returns the run that starts with the first of fields. It may have no parts.
func longestRun(fields []*desc.Field, p StructPrinter) Run {
	var run Run
	for _, f := range fields {
		n, isNumber := f.Type.(*desc.Number)
		isAlwaysSent := f.Presence == desc.Always && f.If == nil
		if !isNumber || !isAlwaysSent || n.Format.Layout != wire.Bits {
			break
		}
		width := n.Format.Width
		if width == 0 || run.Width+width > p.RunLimit(n) {
			break
		}
		run.Parts = append(run.Parts, RunPart{Field: f, Number: n, Shift: run.Width, Mask: wire.Mask(width)})
		run.Width += width
	}
	return run
}

// isSubject reports whether the condition or the count of a later field of s depends on f.
func isSubject(s *desc.Struct, f *desc.Field) bool {
	return isTested(s, f) || slices.ContainsFunc(s.Fields, func(later *desc.Field) bool { return later.Count.Has(f) })
}

// isTested reports whether the condition of a later field of s tests f.
func isTested(s *desc.Struct, f *desc.Field) bool {
	return slices.ContainsFunc(s.Fields, func(later *desc.Field) bool { return later.If != nil && later.If.Field == f })
}
