package gogen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/plan"
)

// A function is a put or a get that is being printed. In it, b is the buffer and at is the cursor.
//
// The cursor is not kept true after each field. The printer keeps track of how far
// it lags, and of the free bits of the flag byte for as long as all paths agree on them.
type function struct {
	*File
	reads   bool   // it is a get
	decline string // the statement that declines

	lines  []string
	locals []local
	names  map[string]int // how many variables have each stem
	cursor
	pending   []bitField   // that wait to be moved together
	highBits  []bitField   // the same for big-endian bit fields
	flagBits  []string     // terms that wait to be added to the open flag byte
	level     int          // of nesting, as the limit on depth counts it
	loops     int          // that enclose what is being printed
	weight    int          // of what has been printed
	enclosing []*plan.Node // the values that are being printed in line

	// passedCount is the length of the next value, which is the target of a counted pointer.
	passedCount operand
}

// A cursor is what the printer knows of the variable at.
type cursor struct {
	ahead      int // bytes that have not been added to at.Pos
	free       int // bits of the flag byte, or unknown
	storedFree int // what at.Free holds, or unknown

	optional     string // a variable with more bytes that at.Pos lacks, which passIf has kept; or ""
	mostOptional int    // that it can hold

	window     string // or ""
	windowLine int    // that declares it
	windowSize int
}

const unknown = -1

// A local is a variable, with the line that declares it. Go refuses one that is
// never read, so the line has a second form for that case.
type local struct {
	name, ifUnread string
	line           int
}

// functionsFor returns what follows pkPut and pkGet in the names of the functions with an
// identity. If they are new, it prints them with body. They start with free bits in the flag byte.
// what says what they write and read, for their comments.
func (f *File) functionsFor(id identity, what, typ string, free int, body func(*function)) string {
	if name := f.functionNames[id]; name != "" {
		return name
	}
	name := title(id.typ)
	if id.role != "message" {
		name += capitalized(id.role)
	}
	if f.version > 0 && f.isTaken("pkPut"+name+f.suffix) {
		name += fmt.Sprint("V", f.version)
	}
	name += f.suffix
	for stem, i := name, 2; f.isTaken("pkPut"+name, "pkGet"+name, "pkHeader"+name); i++ {
		name = fmt.Sprint(stem, "_", i)
	}
	f.taken["pkPut"+name] = true
	f.functionNames[id] = name

	heads := []string{
		fmt.Sprintf("func pkPut%s(w *%s.Writer, b []byte, at %[2]s.Out, v *%s, depth int) %[2]s.Out", name, f.pkrt, typ),
		fmt.Sprintf("func pkGet%s(r *%s.Reader, b []byte, at %[2]s.In, v *%s, depth int) %[2]s.In", name, f.pkrt, typ),
	}
	comments := []string{
		fmt.Sprintf("// pkPut%s writes %s.\n", name, what),
		fmt.Sprintf("// pkGet%s reads what pkPut%[1]s writes.\n", name),
	}
	var texts []string
	for i, head := range heads {
		g := f.newFunction(i == 1, free)
		g.say("b = b[:len(b):len(b)]") // the guide says why
		body(g)
		g.settle()
		texts = append(texts, comments[i]+g.finish(head, "at"))
	}
	f.functions = append(f.functions, texts...)
	return name
}

func (f *File) isTaken(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return f.taken[name] || f.own.declared[name] })
}

func (f *File) newFunction(reads bool, free int) *function {
	return &function{
		File: f, reads: reads, decline: "return at.Decline()",
		names: map[string]int{}, cursor: cursor{free: free, storedFree: free},
	}
}

// finish returns the text of the function.
func (g *function) finish(head, result string) string {
	g.say("return %s", result)
	counts := countNames(strings.Join(g.lines, "\n"))
	for _, l := range g.locals {
		if counts[l.name] == 1 {
			g.lines[l.line] = l.ifUnread
		}
	}
	return head + " {\n" + strings.TrimSpace(strings.Join(g.lines, "\n")) + "\n}"
}

func (g *function) say(format string, args ...any) {
	g.lines = append(g.lines, fmt.Sprintf(format, args...))
}

func (g *function) declineIf(format string, args ...any) {
	g.say("if %s {\n%s\n}", fmt.Sprintf(format, args...), g.decline)
}

// stopIfStopped follows a call that has moved the cursor.
func (g *function) stopIfStopped() { g.say("if at.Pos < 0 {\nreturn at\n}") }

// newName returns the name of a new variable. It ends with a digit, as localName expects.
func (g *function) newName(stem string) string {
	g.names[stem]++
	return fmt.Sprint(stem, g.names[stem])
}

// let declares a variable, and returns its name.
func (g *function) let(stem, format string, args ...any) string {
	name, value := g.newName(stem), fmt.Sprintf(format, args...)
	g.locals = append(g.locals, local{name, "_ = " + value, len(g.lines)})
	g.say("%s := %s", name, value)
	return name
}

// hold returns x as a variable of type uint64.
func (g *function) hold(stem string, x operand) operand {
	x = x.wide()
	if localName.MatchString(x.text) {
		return x
	}
	return operand{g.let(stem, "%s", x.bare()), "uint64"}
}

// need checks that b has some more bytes after at.Pos.
func (g *function) need(size string) string { return g.stopIf("len(b)-at.Pos < " + size) }

// needBytes is need for a constant. The test is the one that Go makes of a slice's end, so Go leaves out its own.
func (g *function) needBytes(size int) string {
	return g.stopIf(fmt.Sprintf("uint(at.Pos+%d) > uint(len(b))", size))
}

// stopIf returns the statement that stops for want of room or of input.
func (g *function) stopIf(isShort string) string {
	stop := "return at.NoRoom()"
	if g.reads {
		stop = g.decline
	}
	return fmt.Sprintf("if %s {\n%s\n}", isShort, stop)
}

// reach returns a window that has the next size bytes, and the value of ahead where they start.
func (g *function) reach(size int) (window string, start int) {
	if g.window == "" {
		g.window = g.newName("window")
		g.windowLine = len(g.lines)
		g.windowSize = 0
		g.say("")
	}
	g.windowSize = max(g.windowSize, g.ahead+g.mostOptional+size)
	g.lines[g.windowLine] = fmt.Sprintf("%s\n%s := (*[%d]byte)(b[at.Pos : at.Pos+%[3]d : at.Pos+%[3]d])",
		g.needBytes(g.windowSize), g.window, g.windowSize)
	return g.window, g.ahead
}

// offset returns the distance from at.Pos of the place that a value of ahead stands for.
func (g *function) offset(ahead int) string {
	switch {
	case g.optional == "":
		return fmt.Sprint(ahead)
	case ahead == 0:
		return g.optional
	default:
		return fmt.Sprintf("%s+%d", g.optional, ahead)
	}
}

// advance makes at.Pos true, so that it may then move by an amount that is not known.
func (g *function) advance() {
	switch distance := g.offset(g.ahead); distance {
	case "0":
	case "1":
		g.say("at.Pos++")
	default:
		g.say("at.Pos += %s", distance)
	}
	g.ahead = 0
	g.optional = ""
	g.mostOptional = 0
	g.window = ""
}

// passIf takes back the last size bytes that were stored, unless bit is 1. The window stays
// open, and has room for either case, so the stores that follow need no check of their own.
func (g *function) passIf(bit operand, size int) {
	kept := bit.as("int").text
	if size > 1 {
		kept = fmt.Sprintf("%d*%s", size, kept)
	}
	if g.optional != "" {
		kept = g.optional + " + " + kept
	}
	g.optional = g.let("optional", "%s", kept)
	g.mostOptional += size
	g.ahead -= size
}

// catchUp moves any waiting bits, and makes at.Pos true.
func (g *function) catchUp() {
	g.flush()
	g.advance()
}

// settle makes all of the cursor true.
func (g *function) settle() {
	g.catchUp()
	g.fillFlagByte()
	if g.free != g.storedFree {
		g.say("at.Free = %d", g.free)
		g.storedFree = g.free
	}
}

// forgetFree follows code that has moved a settled cursor by some number of bits.
func (g *function) forgetFree() {
	g.free = unknown
	g.storedFree = unknown
}

// An arm is one branch of a choice.
type arm struct {
	head string // the line that opens it; empty for the branch that does nothing
	body func() // nil for a branch that declines
}

// choose prints branches, of which one runs.
func (g *function) choose(arms ...arm) {
	g.settle()
	start, free := g.cursor, unknown
	for i, a := range arms {
		g.cursor = start
		if a.head != "" && a.body == nil {
			g.say("%s\n%s", a.head, g.decline)
			continue
		}
		if a.head != "" {
			g.say("%s", a.head)
			a.body()
			g.settle()
		}
		if i == 0 {
			free = g.free
		} else if g.free != free {
			free = unknown
		}
	}
	g.say("}")
	g.free = free
	g.storedFree = free
}

// loop prints a loop. It first guesses that the body leaves as many
// bits free as it finds, and prints the body again if that was wrong.
func (g *function) loop(head string, body func()) {
	g.settle()
	lines, locals, weight, free := len(g.lines), len(g.locals), g.weight, g.free
	names := maps.Clone(g.names)
	g.say("%s", head)
	g.loops++
	body()
	g.loops--
	g.settle()
	if g.free != free && free != unknown {
		g.lines = g.lines[:lines]
		g.locals = g.locals[:locals]
		g.weight = weight
		g.names = names
		g.forgetFree()
		g.loop(head, body)
		return
	}
	g.say("}")
	if free == unknown {
		g.forgetFree() // the body may have aligned, but may not run
	}
}

// descend prints what lies one level deeper. Unless that is empty, it must be within the limit.
func (g *function) descend(isNotEmpty string, body func()) {
	g.level++
	if isNotEmpty == "" {
		g.declineIf("depth < %d", g.level)
	} else {
		g.declineIf("depth < %d && %s", g.level, isNotEmpty)
	}
	body()
	g.level--
}
