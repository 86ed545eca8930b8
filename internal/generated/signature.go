package generated

import (
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/wire"
)

// revision is part of every signature. Raise it only if files that were printed earlier
// must not run, as after a bug in the printer. They then still compile, and the steps run.
const revision = 1

// members sorts the members of one struct type of a plan or a description.
type members struct {
	read    string // by the printer, so they are hashed
	ignored string // since they follow from others, are walked apart, or decide nothing that is printed
}

// known has every member that the printer has been written for. Any other member that is
// not zero makes its field unknown: the printer leaves it, and the signature says so.
// A member that is zero adds nothing to a signature, so a new member leaves old files in use.
var known = map[reflect.Type]members{
	reflect.TypeFor[plan.Node](): {
		"Desc ElemBits RestElemBytes Overwritten HasSkipped Appends Cases",
		"Type ID Default Length Fields Elem Key Skipped state content rotation byWord entries conversion",
	},
	reflect.TypeFor[plan.Case]():      {"Case", "Index Go Place word inWord"},
	reflect.TypeFor[plan.Field]():     {"Field", "ID Node Offset Bit subject factors plainCount"},
	reflect.TypeFor[desc.Field]():     {"Name Presence Align If Count", "Step Type Key Embedded Span Position"},
	reflect.TypeFor[desc.Condition](): {"Field Test Values", ""},
	reflect.TypeFor[desc.Count]():     {"Factors Times Plus", ""},
	reflect.TypeFor[desc.Case]():      {"Code Indirect", "Span Field Converted"},
	reflect.TypeFor[desc.Default]():   {"Raw Code Text", ""},
	reflect.TypeFor[desc.Length]():    {"Extent Format End Max", ""},

	reflect.TypeFor[desc.Number]():      {"Number Default Native", "GoName IsFlag MinText MaxText"},
	reflect.TypeFor[desc.Choice]():      {"Format Values Default", "GoName IsFlag"},
	reflect.TypeFor[desc.Rotation]():    {"Rotation Format Default Parts", "GoName Shape"},
	reflect.TypeFor[desc.String]():      {"Length IsBytes Default", "GoName Element"},
	reflect.TypeFor[desc.Time]():        {"", "GoName"},
	reflect.TypeFor[desc.SteppedTime](): {"Step Steps", "GoName"},
	reflect.TypeFor[desc.Const]():       {"Number Text IsArray", "GoName"},
	reflect.TypeFor[desc.Padding]():     {"Bytes", "GoName"},
	reflect.TypeFor[desc.Marshaled]():   {"Length IsText", "GoName"},
	reflect.TypeFor[desc.Translated]():  {"", "GoName Translator"},
	reflect.TypeFor[desc.Struct]():      {"Vector", "GoName Fields Absent Layout IsArray"},
	reflect.TypeFor[desc.Array]():       {"Len", "GoName Elem"},
	reflect.TypeFor[desc.Slice]():       {"Length", "GoName Elem"},
	reflect.TypeFor[desc.Map]():         {"Length Order", "GoName Key Elem"},
	reflect.TypeFor[desc.Pointer]():     {"", "GoName Elem"},
	reflect.TypeFor[desc.Union]():       {"Format Nilable", "GoName Cases Absent"},

	reflect.TypeFor[quant.Number]():   {"Go Format Mode Clamp Low Span Bias SignedCode Bounded Min Max Finite Grid List Step LowCode", "HasUnits"},
	reflect.TypeFor[quant.GoType]():   {"Family Size", ""},
	reflect.TypeFor[quant.Grid]():     {"Min Max Steps Wrap", "steps scale zero"},
	reflect.TypeFor[quant.Rotation](): {"Bits", "grid fixedScale fixedMiddle step radix values"},
	reflect.TypeFor[wire.Format]():    {"Layout Width BigEndian", ""},
}

// lastKnown has the greatest constant that the printer knows, of each type that lists choices.
var lastKnown = map[reflect.Type]uint64{
	reflect.TypeFor[desc.Presence]():   uint64(desc.NotDefault),
	reflect.TypeFor[desc.Test]():       uint64(desc.AnyBit),
	reflect.TypeFor[desc.Extent]():     uint64(desc.Rest),
	reflect.TypeFor[desc.KeyOrder]():   uint64(desc.ByText),
	reflect.TypeFor[quant.Family]():    uint64(quant.Bool),
	reflect.TypeFor[quant.Mode]():      uint64(quant.Stepped),
	reflect.TypeFor[wire.CodeLayout](): uint64(wire.HighBits),
}

// Nodes returns root and every node below it, in any version, each once. A piece
// names a node by its index here.
func Nodes(root *plan.Node) []*plan.Node {
	var nodes []*plan.Node
	seen := map[*plan.Node]bool{}
	var visit func(*plan.Node)
	visit = func(n *plan.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		nodes = append(nodes, n)
		for _, r := range n.Records() {
			for _, f := range slices.Concat(r.Fields, r.Absent) {
				visit(f.Node)
			}
		}
	}
	visit(root)
	return nodes
}

// Selector returns the Go that leads from a record to its field f, such as ".Life" or "[2]".
// It is empty for an element, a target or a union's case, which is all of its record.
func Selector(f *plan.Field) string {
	if strings.HasPrefix(f.Step, ".(") {
		return ""
	}
	return f.Step
}

// Signature returns a hash of all that the printer may read of f, and of what lies below it.
//
// It has no offset and no size of a struct, since those depend on the CPU, and generated code
// leaves them to the compiler. It has no name of a type: that of a type in package main
// differs between a test and the program, so Link compares the types themselves.
func Signature(f *plan.Field) string {
	nodes := Nodes(f.Node)
	indexes := map[*plan.Node]int{}
	for i, n := range nodes {
		indexes[n] = i
	}
	var d describer
	hash := sha256.New()
	fmt.Fprintln(hash, revision, d.text(reflect.ValueOf(f)))
	for _, n := range nodes {
		fmt.Fprintln(hash, "node", n.Go.Kind(), n.PointerFree, d.text(reflect.ValueOf(n)))
		for _, r := range n.Records() {
			fmt.Fprintln(hash, "record", len(r.Fields))
			for _, inner := range slices.Concat(r.Fields, r.Absent) {
				fmt.Fprintln(hash, indexes[inner.Node], Selector(inner), d.text(reflect.ValueOf(inner)))
			}
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}

// Unknown names what f or its own node has that the printer was not written for.
func Unknown(f *plan.Field) []string {
	var d describer
	d.text(reflect.ValueOf(f))
	d.text(reflect.ValueOf(f.Node))
	return d.unknown
}

// A describer turns parts of a plan into text.
type describer struct{ unknown []string }

func (d *describer) noteUnknown(name string) string {
	d.unknown = append(d.unknown, name)
	return "unknown " + name
}

// text describes v, and is empty if v is zero.
func (d *describer) text(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Struct:
		return d.structText(v)
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return ""
		}
		if v.Kind() == reflect.Interface {
			return d.text(v.Elem())
		}
		return v.Type().Elem().Name() + "(" + d.text(v.Elem()) + ")"
	case reflect.Slice, reflect.Array:
		var b strings.Builder
		for i := range v.Len() {
			b.WriteString("[" + d.text(v.Index(i)) + "]")
		}
		return b.String()
	case reflect.Float64:
		if math.Float64bits(v.Float()) == 0 {
			return ""
		}
		return fmt.Sprintf("%x", v.Float())
	}
	last, isChoice := lastKnown[v.Type()]
	switch {
	case v.IsZero():
		return ""
	case isChoice && v.Uint() > last:
		return d.noteUnknown(fmt.Sprint(v.Type(), " ", v.Uint()))
	default:
		return fmt.Sprintf("%#v", v)
	}
}

func (d *describer) structText(v reflect.Value) string {
	t := v.Type()
	own, isKnown := known[t]
	if !isKnown {
		return d.noteUnknown(t.String())
	}
	// The table decides the order, so that moving a member changes no signature.
	var b strings.Builder
	read, ignored := strings.Fields(own.read), strings.Fields(own.ignored)
	for _, name := range read {
		if text := d.text(v.FieldByName(name)); text != "" {
			b.WriteString(name + "{" + text + "}")
		}
	}
	for i := range t.NumField() {
		name := t.Field(i).Name
		if !slices.Contains(read, name) && !slices.Contains(ignored, name) && !v.Field(i).IsZero() {
			b.WriteString(d.noteUnknown(t.String() + "." + name))
		}
	}
	return b.String()
}
