package gogen

import (
	"fmt"
	"reflect"
	"time"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// timeOf returns the value at v as a time.Time.
func (g *function) timeOf(n *plan.Node, v place) string {
	if n.Go == reflect.TypeFor[time.Time]() {
		return v.primary()
	}
	return fmt.Sprintf("%s.Time(%s)", g.time, v)
}

func (g *function) instant(n *plan.Node, v place) {
	g.weight += 3
	if !g.reads {
		nanos := g.hold("nanos", operand{g.timeOf(n, v) + ".Nanosecond()", "int"})
		hasNanos := g.bit(nanos.text + " != 0")
		g.put(oneBit, hasNanos)
		g.putSeconds(operand{g.timeOf(n, v) + ".Unix()", "int64"})
		g.put(desc.NanosFormat, nanos)
		g.passIf(hasNanos, 4)
		return
	}
	hasNanos := g.takeNow("hasNanos", oneBit)
	seconds := g.takeSeconds()
	nanos := g.newName("nanos")
	g.say("var %s int64", nanos)
	g.choose(arm{fmt.Sprintf("if %s != 0 {", hasNanos), func() {
		g.take(desc.NanosFormat, func(code operand) { g.say("%s = %s", nanos, code.as("int64")) })
		g.declineIf("%s >= 1e9", nanos)
	}}, arm{})
	g.assign(n, v, operand{fmt.Sprintf("%s.Unix(int64(%s), %s).UTC()", g.time, seconds, nanos), g.time + ".Time"})
}

// putSeconds is put for desc.SecondsFormat, a varint whose size is easy to predict.
func (g *function) putSeconds(seconds operand) {
	code := g.hold("code", zigzag(g.hold("seconds", seconds)))
	g.catchUp()
	g.say("if word, ok := %s.SpreadSeconds(%s); ok && uint(at.Pos+8) <= uint(len(b)) {", g.pkrt, code)
	g.say("%s.PutUint64(b[at.Pos:at.Pos+8:at.Pos+8], word)\nat.Pos += %s.SecondsSize", g.byteOrder(false), g.pkrt)
	g.orPutUvarint(code)
}

// takeSeconds undoes putSeconds.
func (g *function) takeSeconds() operand {
	g.catchUp()
	code := g.newName("code")
	g.say("%s, ok := %s.GatherSeconds(b, at.Pos)\nif ok {\nat.Pos += %[2]s.SecondsSize", code, g.pkrt)
	g.orUvarint(code)
	return g.hold("seconds", unzigzag(code))
}

// floorDivided returns the text of an int64 variable over a divisor, rounded down.
func floorDivided(variable string, divisor int64) string {
	if divisor == 1 {
		return variable
	}
	return fmt.Sprintf("%s/%d + (%[1]s%%%[2]d)>>63", variable, divisor)
}

// timeSteps prints quant.TimeStep.Count.
func (g *function) timeSteps(n *plan.Node, step quant.TimeStep, v place) operand {
	seconds := g.let("seconds", "%s.Unix()", g.timeOf(n, v))
	if step.Seconds() > 0 {
		return operand{g.let("steps", "%s", floorDivided(seconds, step.Seconds())), "int64"}
	}
	perSecond := int64(time.Second) / int64(step)
	steps := g.let("steps", "%s*%d + int64(uint32(%s.Nanosecond())/%d)", seconds, perSecond, g.timeOf(n, v), int64(step))

	// Below 2^32 seconds no step can overflow, and that test spares the division.
	g.say("if %s>>32 != 0 && %s != %[1]s {\n%[3]s // it has overflowed\n}", seconds, floorDivided(steps, perSecond), g.decline)
	return operand{steps, "int64"}
}

// setTimeSteps undoes timeSteps.
func (g *function) setTimeSteps(n *plan.Node, step quant.TimeStep, v place, raw operand) {
	steps := g.let("steps", "%s", raw.as("int64").bare())
	arguments := fmt.Sprintf("%s*%d, 0", steps, step.Seconds())
	if step.Seconds() == 0 {
		// time.Unix borrows a second for nanoseconds that are negative.
		arguments = fmt.Sprintf("%s/%d, %[1]s%%%[2]d*%d", steps, int64(time.Second)/int64(step), int64(step))
	}
	g.assign(n, v, operand{fmt.Sprintf("%s.Unix(%s).UTC()", g.time, arguments), g.time + ".Time"})
}
