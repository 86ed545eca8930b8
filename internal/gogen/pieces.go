package gogen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/generated"
	"github.com/pkwire/pk/internal/plan"
)

// This file decides which pieces a plan gets.

// A layout is a plan that is being added to a file.
type layout struct {
	*File
	plan   *plan.Plan
	nodes  []*plan.Node
	name   string // of its type, for people
	pieces []string

	obstacles   []string      // by the ID of each field
	blocked     plan.FieldSet // the fields that have an obstacle, or hold one that has
	holdsOpaque plan.FieldSet // the fields that hold a value which a user's code encodes or converts
}

// Add prints the code of p, unless the file has it. version is the first that has that layout.
func (f *File) Add(p *plan.Plan, version int) {
	f.root = p.Root.Only()
	f.version = version
	id := identityOf("message", f.root)
	if f.added[id] {
		return
	}
	f.added[id] = true

	l := &layout{File: f, plan: p, nodes: generated.Nodes(f.root.Node), name: shortName(f.root.Node.Go)}
	l.findObstacles()
	switch {
	case !l.blocked[f.root.ID]:
		l.addMessage()
	case l.holdsOpaque[f.root.ID]:
		l.addParts()
	default:
		// The steps take all of this message. They are quicker alone than the general path is with some pieces.
		l.noteBlocked(f.root, l.name, "all of "+l.name)
	}
	if l.pieces == nil {
		return
	}
	l.addNeeds()
	f.registrations = append(f.registrations,
		fmt.Sprintf("// %s\n%s.Register(%q,\n%s,\n)", l.heading(), f.pkrt, generated.Signature(f.root), strings.Join(l.pieces, ",\n")))
}

// heading returns the name of the type, with its version if an earlier one has another layout.
func (l *layout) heading() string {
	if l.version == 0 {
		return l.name
	}
	return fmt.Sprint(l.name, ", from version ", l.version)
}

func (l *layout) findObstacles() {
	l.obstacles = make([]string, len(l.plan.Fields))
	for _, r := range l.plan.Records {
		for _, field := range r.Fields {
			l.obstacles[field.ID] = l.obstacle(r, field)
		}
	}
	l.blocked = l.plan.Reaching(func(field *plan.Field) bool { return l.obstacles[field.ID] != "" })
	l.holdsOpaque = l.plan.Reaching(func(field *plan.Field) bool { return isOpaque(field.Node) })
}

// isStoodIn reports whether field is a whole message that the file cannot name, but
// for which it can declare a struct with the same fields.
func (f *File) isStoodIn(field *plan.Field) bool {
	t := field.Node.Go
	isStruct := t.Kind() == reflect.Struct && field.Node.Fields != nil
	return field == f.root && isStruct && f.whyUnnamed(t) != "" && f.whyFieldsUnnamed(t) == ""
}

// targetName returns the type that the functions of a piece for field take a pointer to.
func (f *File) targetName(field *plan.Field) string {
	if f.isStoodIn(field) {
		return f.structLike(field.Node.Go)
	}
	return f.typeName(field.Node.Go)
}

func (l *layout) addPiece(format string, args ...any) {
	l.pieces = append(l.pieces, l.pkrt+"."+fmt.Sprintf(format, args...))
}

func (l *layout) addMessage() {
	what := "a whole message of type " + l.heading()
	name := l.functionsFor(identityOf("message", l.root), what, l.targetName(l.root), 0, func(g *function) { g.record(l.plan.Root, target) })
	l.addPiece("Message(pkPut%s, pkGet%[1]s)", name)
}

// addParts prints what lies beside the values that a user's code encodes. The general
// path walks each record that holds such a value, and offers the rest to the pieces.
func (l *layout) addParts() {
	seen := map[*plan.Node]bool{}
	var visit func(field *plan.Field, path string)
	visit = func(field *plan.Field, path string) {
		n := field.Node
		if isOpaque(n) {
			l.noteOpaque(field, path)
		}
		if seen[n] {
			return
		}
		seen[n] = true
		if n.Fields != nil {
			l.addRuns(field, path, l.holdsOpaque)
		}
		for i, r := range n.Records() {
			for _, inner := range r.Fields {
				innerPath := path + stepTo(n, inner)
				switch {
				case l.holdsOpaque[inner.ID]:
					visit(inner, innerPath)
				case n.StandIn() != nil:
					l.addStandIn(inner, path)
				case n.Fields == nil:
					l.addRecord(n, i, innerPath)
				}
			}
		}
	}
	visit(l.root, l.name)
}

func (l *layout) noteOpaque(field *plan.Field, path string) {
	why := l.obstacles[field.ID]
	if why == "" {
		// Its methods could be called, if all of the message were generated.
		blockedPath, reason := l.firstObstacle(l.root, l.name, map[*plan.Node]bool{})
		why = fmt.Sprintf("it is marshaled, and %s stands in the way: %s", blockedPath, reason)
	}
	l.note(path, path, why)
}

func (l *layout) addRecord(holder *plan.Node, index int, path string) {
	r := holder.Records()[index]
	field := r.Only()
	if l.blocked[field.ID] {
		l.noteBlocked(field, path, path)
		return
	}
	what := "a value of type " + shortName(field.Node.Go) + ", with any header bit that it has"
	name := l.functionsFor(identityOf("record", field), what, l.targetName(field), unknown, func(g *function) { g.record(r, target) })
	l.addPiece("Record(%d, %d, pkPut%s, pkGet%[3]s)", slices.Index(l.nodes, holder), index, name)
}

// addStandIn prints what lies within the stand-in of a converted value. The general path
// calls the conversion, and does the stand-in's header bit and its length or code.
func (l *layout) addStandIn(field *plan.Field, path string) {
	n := field.Node
	switch {
	case desc.Is[*desc.Pointer](n.Desc):
		// The target may take its count from the field, which the code of a record is not told.
		if target := n.Elem.Only(); target.Node.Fields != nil {
			l.addStandIn(target, path)
		}
	case n.Fields == nil:
		for i, r := range n.Records() {
			l.addRecord(n, i, path+stepTo(n, r.Only()))
		}
	case l.blocked[field.ID]:
		l.noteBlocked(field, path, "the stand-in of "+path)
	default:
		l.addPiece("Record(%d, 0, pkPut%s, pkGet%[2]s)", slices.Index(l.nodes, n), l.functionsOfValue(n))
	}
}

// stepTo returns what a field of n adds to a path.
func stepTo(n *plan.Node, inner *plan.Field) string {
	if n.StandIn() != nil {
		return ""
	}
	return desc.StepTo(n.Desc, inner.Field)
}

// addRuns prints the stretches of a struct's fields that lie between those in apart. The steps
// have runs for the same stretches, so each is printed whole or left whole.
func (l *layout) addRuns(holder *plan.Field, path string, apart plan.FieldSet) {
	for fields := holder.Node.Fields.Fields; len(fields) > 0; {
		length := slices.IndexFunc(fields, func(f *plan.Field) bool { return apart[f.ID] })
		if length < 0 {
			length = len(fields)
		}
		if stretch := fields[:length]; length > 0 && l.canPrintStretch(holder, path, stretch) {
			for len(stretch) > 0 {
				stretch = stretch[l.addRun(holder, stretch):]
			}
		}
		fields = fields[min(length+1, len(fields)):]
	}
}

// stretchName names some neighbouring fields of the struct at path.
func stretchName(path string, stretch []*plan.Field) string {
	name := path + stretch[0].Step
	if len(stretch) > 1 {
		name += " to " + path + stretch[len(stretch)-1].Step
	}
	return name
}

func (l *layout) canPrintStretch(holder *plan.Field, path string, stretch []*plan.Field) bool {
	what := stretchName(path, stretch)
	for _, why := range []string{l.whyUnreachable(holder), l.whyFieldsHidden(holder.Node)} {
		if why != "" {
			l.note(what, path, why)
			return false
		}
	}
	// A condition or a count may read an earlier field, which is not in the stretch.
	for _, field := range holder.Node.Fields.Fields[:stretch[0].Position] {
		if desc.NumberOf(field.Type) != nil && l.blocked[field.ID] {
			l.noteBlocked(field, path+field.Step, what)
			return false
		}
	}
	for _, field := range stretch {
		if l.blocked[field.ID] {
			l.noteBlocked(field, path+field.Step, what)
			return false
		}
	}
	return true
}

// addRun prints as many of fields as have their header bits in one number, and returns how many that is.
func (l *layout) addRun(holder *plan.Field, fields []*plan.Field) (count int) {
	for bits := 0; count < len(fields) && bits < maxMerged; count++ {
		if fields[count].InHeader() {
			bits++
		}
	}
	fields = fields[:count]
	n, first := holder.Node, fields[0].Position
	id, typ := identityOf(fmt.Sprint("run ", first), bare(n)), l.targetName(holder)
	isNew := l.functionNames[id] == ""
	name := l.functionsFor(id, stretchName(shortName(n.Go), fields), typ, unknown, func(g *function) { g.run(n.Fields, fields) })
	if isNew {
		l.headerFunction(name, typ, fields)
	}
	l.addPiece("Run(%d, %d, %d, pkPut%s, pkGet%[4]s, pkHeader%[4]s)", slices.Index(l.nodes, n), first, count, name)
	return count
}

// addNeeds adds the pieces that the functions count on. Functions are shared among
// plans, so this goes by the nodes, and not by what has just been printed.
func (l *layout) addNeeds() {
	filled := map[string]bool{}
	for i, n := range l.nodes {
		if name := l.variables[encodingIdentity(n)]; name != "" && !filled[name] {
			filled[name] = true
			l.addPiece("Fill(%d, &%s)", i, name)
		}
		for j, c := range n.Cases {
			if l.whyUnnamed(c.Go) == "" {
				l.addPiece("Case[%s](%d, %d)", l.typeName(c.Go), i, j)
			}
		}
	}
}

// noteBlocked notes that what is left to pk, because of an obstacle at or below field.
func (l *layout) noteBlocked(field *plan.Field, path, what string) {
	path, why := l.firstObstacle(field, path, map[*plan.Node]bool{})
	l.note(what, path, why)
}

func (l *layout) note(what, path, why string) {
	note := fmt.Sprintf("%s, because of %s: %s.", what, path, why)
	if what == path || what == "all of "+path {
		note = fmt.Sprintf("%s: %s.", what, why)
	}
	if !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}

func (l *layout) firstObstacle(field *plan.Field, path string, seen map[*plan.Node]bool) (where, why string) {
	n := field.Node
	if l.obstacles[field.ID] != "" || seen[n] {
		return path, l.obstacles[field.ID]
	}
	seen[n] = true
	for _, r := range n.Records() {
		for _, inner := range r.Fields {
			if where, why := l.firstObstacle(inner, path+stepTo(n, inner), seen); why != "" {
				return where, why
			}
		}
	}
	return path, ""
}
