package gogen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// Every product that is printed here is wrapped in float64(), as it is in package
// quant. That forbids the compiler to fuse it with a sum, which some CPUs would.

func floatType(t quant.GoType) string { return fmt.Sprint("float", 8*t.Size) }

// floatBits returns the bits of x as a float of the given width.
func (g *function) floatBits(x operand, width int) operand {
	return operand{fmt.Sprintf("%s.Float%dbits(%s)", g.math, width, x.as(fmt.Sprint("float", width)).bare()), unsigned(width)}
}

// floatOf undoes floatBits.
func (g *function) floatOf(bits operand, width int) operand {
	return operand{fmt.Sprintf("%s.Float%dfrombits(%s)", g.math, width, bits.as(unsigned(width)).bare()), fmt.Sprint("float", width)}
}

func within(x operand, least, most float64) string {
	return fmt.Sprintf("%s >= %s && %[1]s <= %[3]s", x.as("float64"), floatLiteral(least), floatLiteral(most))
}

// usualRange returns the values of an IEEE float that are finite, and need no care.
func usualRange(t *desc.Number) (least, most float64) {
	if t.Bounded {
		return max(t.Min, -t.Largest()), min(t.Max, t.Largest())
	}
	return -t.Largest(), t.Largest()
}

func (g *function) ieeeCode(n *plan.Node, t *desc.Number, v place) operand {
	if t.Verbatim() {
		return g.rawOf(n, v)
	}
	x, code := g.valueOf(n, v), g.newName("code")
	least, most := usualRange(t)
	isUsual := within(x, least, most)
	switch width := int(t.Format.Width); {
	case width != 16:
		g.say("%s := %s\nif !(%s) {", code, g.floatBits(x, width).wide(), isUsual)
	case t.Bounded:
		g.say("%s, ok := %s.Half(%s)\nif !(ok && %s) {", code, g.pkrt, x.as("float32"), isUsual)
	default:
		g.say("%s, ok := %s.Half(%s)\nif !ok {", code, g.pkrt, x.as("float32"))
	}
	if isPlainHalf(t) {
		g.say("%s, ok = %s.NonFiniteHalf(%s)", code, g.pkrt, x.as("float32"))
		g.declineIf("!ok")
	} else {
		g.askCode(n, v, code)
	}
	g.say("}")
	return operand{code, "uint64"}
}

// isPlainHalf reports whether t sends a float32 as a float16, with no further rule. Such a number
// is done wholly in line. Even a call that is seldom made has the compiler save registers each time.
func isPlainHalf(t *desc.Number) bool {
	return t.Format.Width == 16 && t.Go.Size == 4 && !t.Bounded && !t.Finite && !t.Clamp
}

func (g *function) setIEEE(n *plan.Node, t *desc.Number, v place, code operand) {
	if t.Verbatim() {
		g.setRaw(n, v, code)
		return
	}
	code = g.hold("code", code)
	width := int(t.Format.Width)
	x := operand{g.newName("x"), fmt.Sprint("float", max(width, 32))}
	least, most := usualRange(t)
	switch {
	case isPlainHalf(t):
		g.say("%s, ok := %s.Single(%s)\nif !ok {\n%[1]s = %s.NonFiniteSingle(%s)\n}", x, g.pkrt, code)
		g.assign(n, v, x)
		return
	case width != 16:
		g.say("if %s := %s; %s {", x, g.floatOf(code, width), within(x, least, most))
	case t.Bounded:
		g.say("if %s, ok := %s.Single(%s); ok && %s {", x, g.pkrt, code, within(x, least, most))
	default:
		g.say("if %s, ok := %s.Single(%s); ok {", x, g.pkrt, code)
	}
	g.assign(n, v, x)
	g.say("} else {")
	g.askValue(n, v, code)
	g.say("}")
}

func (g *function) gridCode(n *plan.Node, t *desc.Number, v place) operand {
	grid := &t.Grid
	least, most := t.Min, t.Max
	if grid.Wrap {
		least, most = grid.Unwrapped()
	}
	x := operand{g.let("x", "%s", g.valueOf(n, v).as("float64")), "float64"}
	distance := x.text
	if grid.Min != 0 {
		distance = "(" + x.text + added(-grid.Min) + ")"
	}
	nearest := fmt.Sprintf("int64(float64(%s*%s) + 0.5)", distance, floatLiteral(float64(grid.Steps)/(grid.Max-grid.Min)))
	// The ends of the range are rounded to the Go type, so they may lie a little outside the grid.
	if grid.Nearest(least) < 0 || grid.Nearest(most) > int64(grid.Steps) {
		nearest = fmt.Sprintf("%s.Clamp(%s, 0, %d)", g.pkrt, nearest, grid.Steps)
	}
	if !grid.Wrap && !t.Clamp {
		g.declineIf("!(%s)", within(x, least, most))
		return g.hold("code", operand{nearest, "int64"})
	}
	code := g.hold("code", operand{nearest, "int64"})
	if grid.Wrap {
		g.say("if !(%s) || %s == %d {", within(x, least, most), code, grid.Steps)
	} else {
		g.say("if !(%s) {", within(x, least, most))
	}
	g.askCode(n, v, code.text)
	g.say("}")
	return code
}

// A formula gives the value of a grid's codes, but for a few.
type formula struct {
	divides    bool
	exceptions []uint64
}

// maxTried is the most steps of a grid on which a product is tried in place of the division.
const maxTried = 1 << 21

// formulaOf finds out whether code × step + min, which is several times as quick as the
// format's division, gives the very same values once they are rounded to the Go type.
func formulaOf(t *desc.Number) formula {
	grid := &t.Grid
	steps, step := float64(grid.Steps), (grid.Max-grid.Min)/float64(grid.Steps)
	isRight := func(code uint64, x float64) bool { return t.Go.Raw(x) == t.Go.Raw(grid.Value(code)) }

	// These are the codes whose values the format gives outright.
	special := sortedSet([]uint64{0, grid.Code(min(max(0, grid.Min), grid.Max)), grid.Steps})
	var product formula
	for code := uint64(0); code <= grid.Top() && !product.divides; code++ {
		if !isRight(code, float64(float64(code)*step)+grid.Min) {
			product.exceptions = append(product.exceptions, code)
			product.divides = !slices.Contains(special, code)
		}
		product.divides = product.divides || grid.Steps > maxTried
	}
	if !product.divides {
		return product
	}
	division := formula{divides: true}
	for _, code := range special {
		// Go has no constant -0, so the printed ends have their zeros made positive.
		c := float64(code)
		if code <= grid.Top() && !isRight(code, (float64((grid.Min+0)*(steps-c))+float64((grid.Max+0)*c))/steps) {
			division.exceptions = append(division.exceptions, code)
		}
	}
	return division
}

func (g *function) setGrid(n *plan.Node, t *desc.Number, v place, code operand) {
	grid := &t.Grid
	code = g.hold("code", code)
	if grid.Top() < 1<<t.Format.Width-1 {
		g.declineIf("%s > %d", code, grid.Top())
	}
	id := encodingIdentity(n)
	own, isKnown := g.formulas[id]
	if !isKnown {
		own = formulaOf(t)
		g.formulas[id] = own
	}
	c := fmt.Sprintf("float64(int64(%s))", code)
	value := fmt.Sprintf("(float64(%s*%s)%s)", c, floatLiteral((grid.Max-grid.Min)/float64(grid.Steps)), added(grid.Min))
	if own.divides {
		c = g.let("x", "%s", c)
		value = fmt.Sprintf("((float64((%d-%s)*(%s)) + float64(%[2]s*(%[4]s))) / %[1]d)", grid.Steps, c, floatLiteral(grid.Min), floatLiteral(grid.Max))
	}
	g.assign(n, v, operand{value, "float64"})
	for _, exception := range own.exceptions {
		g.say("if %s == %d {", code, exception)
		g.setConstant(n, t.Go, v, t.Go.Raw(grid.Value(exception)))
		g.say("}")
	}
}

func (g *function) rotationCode(n *plan.Node, t *desc.Rotation, v place) operand {
	var parts []string
	for _, path := range t.Parts {
		parts = append(parts, fmt.Sprintf("float64(%s)", v.at(path)))
	}
	code := g.newName("code")
	g.say("%s, ok := %s.RotationCode(%s)", code, g.encoding(n), strings.Join(parts, ", "))
	g.declineIf("!ok")
	return operand{code, "uint64"}
}

func (g *function) setRotation(n *plan.Node, t *desc.Rotation, v place, code operand) {
	parts := []string{g.newName("x"), g.newName("y"), g.newName("z"), g.newName("w")}
	// A named float gets the wide form. No signature has its size, and an edit could widen it and yet compile.
	mayBeWide := func(path string) bool { return typeAt(n.Go, path) != reflect.TypeFor[float32]() }
	method, typ := "Rotation", "float64"
	if t.Divides() && !slices.ContainsFunc(t.Parts[:], mayBeWide) {
		method, typ = "Rotation32", "float32"
	}
	g.say("%s, ok := %s.%s(%s)", strings.Join(parts, ", "), g.encoding(n), method, code.wide().bare())
	g.declineIf("!ok")
	for i, path := range t.Parts {
		g.say("%s = %s", v.at(path), operand{parts[i], typ}.as(g.typeName(typeAt(n.Go, path))))
	}
}

// typeAt returns the type that a path of fields and indexes leads to.
func typeAt(t reflect.Type, path string) reflect.Type {
	for _, step := range strings.FieldsFunc(path, func(c rune) bool { return c == '.' || c == '[' }) {
		if t.Kind() == reflect.Array {
			t = t.Elem()
		} else {
			field, _ := t.FieldByName(step)
			t = field.Type
		}
	}
	return t
}
