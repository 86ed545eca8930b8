package generated

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/quant"
)

// A Role says what a piece is.
type Role uint8

// The roles.
const (
	Message  Role = iota // a put and a get for the whole message
	Record               // the same for the record Index of a node
	Run                  // the same for Count fields of a struct, from the field Index on
	Case                 // the Go type of the case Index of a union
	Fallback             // an Encoding that is to be filled from a node
)

// A Piece is one thing that a file registers.
type Piece struct {
	Role               Role
	Node, Index, Count int
	Type               reflect.Type // that the functions take a pointer to, or that the case holds

	// These are functions of the types below, but with pkrt's own types and a typed pointer.
	Put, Get, Header any

	Encoding *Encoding
}

type (
	putFunc    func(w *Writer, b []byte, at Out, p unsafe.Pointer, depth int) Out
	getFunc    func(r *Reader, b []byte, at In, p unsafe.Pointer, depth int) In
	headerFunc func(p unsafe.Pointer) uint64
)

// recast returns the function in f as an F. A closure that converted the
// arguments would cost a small message a tenth of its time.
func recast[F putFunc | getFunc | headerFunc](f any) F {
	word := mem.WordsOf(f).Data
	return *(*F)(unsafe.Pointer(&word))
}

// An Encoding is pk's own way to code one number or rotation, for the values that
// generated code does not do in line. It is filled before any code that uses it runs.
type Encoding struct {
	Number   *quant.Number
	Rotation *quant.Rotation
}

var (
	mu          sync.Mutex
	bySignature = map[string][][]Piece{}
	registered  atomic.Int64
)

// Register offers pieces to each plan that has the given signature.
func Register(signature string, pieces []Piece) {
	mu.Lock()
	defer mu.Unlock()
	bySignature[signature] = append(bySignature[signature], pieces)
	registered.Add(1)
}

// Registered counts the calls of Register. A package-level codec is compiled before any
// init function has run, so whoever keeps what Link gave must notice when this changes.
func Registered() int64 { return registered.Load() }

// Link puts the code that is registered for p into a, in place of the coders that a has
// for the same work. It reports whether there is any.
func Link(p *plan.Plan, a *engine.Accelerator) bool {
	if Registered() == 0 {
		return false
	}
	l := linker{plan: p, nodes: Nodes(p.Root.Only().Node), accelerator: a}
	signature := Signature(p.Root.Only())

	mu.Lock()
	defer mu.Unlock()
	for _, pieces := range bySignature[signature] {
		if !slices.ContainsFunc(pieces, l.isForAnotherType) {
			l.link(pieces)
			return true
		}
	}
	return false
}

type linker struct {
	plan        *plan.Plan
	nodes       []*plan.Node
	accelerator *engine.Accelerator

	stateful, reallocating plan.FieldSet
}

// isForAnotherType reports whether piece was compiled for other Go types than the plan has.
// Types may have one signature and yet differ, as two with the same fields do.
func (l *linker) isForAnotherType(piece Piece) bool {
	n := l.nodes[piece.Node]
	switch piece.Role {
	case Message, Run:
		return !canStandFor(piece.Type, n)
	case Record:
		if n.Fields != nil {
			return !canStandFor(piece.Type, n)
		}
		return !canStandFor(piece.Type, n.Records()[piece.Index].Only().Node)
	case Case:
		return piece.Type != n.Cases[piece.Index].Go
	case Fallback:
	}
	return false
}

// canStandFor reports whether code for a t may run on a value of n. It may wherever Go would
// convert the pointer, unless methods matter. So a file can serve a struct that it cannot
// name, such as the request of a call, through a struct with the same fields.
func canStandFor(t reflect.Type, n *plan.Node) bool {
	if n.Go.Kind() == reflect.Interface || desc.Is[desc.Opaque](n.Desc) {
		return t == n.Go
	}
	return reflect.PointerTo(n.Go).ConvertibleTo(reflect.PointerTo(t))
}

func (l *linker) link(pieces []Piece) {
	a := l.accelerator
	if a.Records == nil {
		a.Records = make([]engine.RecordCoder, len(l.plan.Records))
		a.Runs = make([]*engine.Run, len(l.plan.Fields))
	}
	l.reallocating = l.plan.Reaching(reallocates)
	l.stateful = l.plan.Reaching(func(f *plan.Field) bool {
		return reallocates(f) || f.Node.Length != nil || desc.Is[*desc.Pointer](f.Type)
	})
	for _, piece := range pieces {
		switch n := l.nodes[piece.Node]; piece.Role {
		case Message:
			l.linkMessage(piece)
		case Record:
			r := n.Records()[piece.Index]
			a.Records[r.ID] = l.newCoder(piece, r, r.Fields)
		case Run:
			l.linkRun(piece, n.Fields)
		case Fallback:
			piece.Encoding.fill(n)
		case Case:
		}
	}
}

func reallocates(f *plan.Field) bool {
	return desc.Is[*desc.Map](f.Type) || desc.Is[*desc.Union](f.Type)
}

func (l *linker) newCoder(piece Piece, r *plan.Record, fields []*plan.Field) *coder {
	return &coder{
		put:         recast[putFunc](piece.Put),
		get:         recast[getFunc](piece.Get),
		size:        r.Size,
		needsReader: piece.Role == Run || l.stateful.HasAny(fields),
		reallocates: l.reallocating.HasAny(fields),
	}
}

func (l *linker) linkMessage(piece Piece) {
	a, root := l.accelerator, l.plan.Root
	c := l.newCoder(piece, root, root.Fields)
	if desc.Holds[desc.Opaque](root.Only().Type) {
		a.Calling = callingCoder{c}
		return
	}
	a.Message = c
	if steps := a.Records[root.ID]; steps != nil {
		a.Records[root.ID] = &rootCoder{c, steps}
	}
}

func (l *linker) linkRun(piece Piece, r *plan.Record) {
	fields := r.Fields[piece.Index:][:piece.Count]
	run := &engine.Run{
		Coder:  &runCoder{l.newCoder(piece, r, fields), recast[headerFunc](piece.Header)},
		Fields: len(fields),
	}
	for _, f := range fields {
		if f.InHeader() {
			run.HeaderBits++
		}
	}
	l.accelerator.Runs[fields[0].ID] = run
}

// fill does nothing the second time, since code may be reading e by then. Plans
// share an Encoding only for nodes that have the same signature.
func (e *Encoding) fill(n *plan.Node) {
	if *e != (Encoding{}) {
		return
	}
	if rotation, ok := n.Desc.(*desc.Rotation); ok {
		e.Rotation = rotation.Rotation
	} else {
		e.Number = &desc.NumberOf(n.Desc).Number
	}
}
