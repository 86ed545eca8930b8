package engine

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/plan"
)

// An Executable is a plan with all the code that running it calls. It never changes,
// so any goroutine may run it.
type Executable struct {
	*plan.Plan
	Accelerator Accelerator
	Migrator    Migrator // nil unless a migration applies to this version

	CallsUser  bool // a value can reach a translator, a conversion or a marshal method
	Translates bool // a value can reach a translator

	keyed plan.FieldSet // the fields that hold a slice with keys
	hooks []*Hooks      // by the ID of a translated node
	word  func() *wordLayout
}

// A Migrator converts a whole value between the newest version and an Executable's own.
// The general path and accelerators only ever see the Executable's version. Whoever starts
// a message, or a part of one in a translator, calls the Migrator around that.
type Migrator interface {
	// Down returns the value to encode in place of the one at p, which it leaves alone.
	Down(p unsafe.Pointer, depth int) (unsafe.Pointer, *fault.Fault)

	// Up changes the value at p, which has just been decoded.
	Up(p unsafe.Pointer, depth int) *fault.Fault
}

// Link returns p, ready to run. Each translated type of p must be in translators.
func Link(p *plan.Plan, translators map[reflect.Type]*Hooks, accelerator Accelerator) *Executable {
	x := &Executable{
		Plan:        p,
		Accelerator: accelerator,
		CallsUser:   p.Reaching(isOpaque).HasAny(p.Root.Fields),
		Translates:  desc.Holds[*desc.Translated](p.Message.Root.Type),
		keyed:       p.Reaching(isKeyedSlice),
		hooks:       make([]*Hooks, len(p.Nodes)),
	}
	for _, n := range p.Nodes {
		x.hooks[n.ID] = translators[n.Go]
	}
	x.word = sync.OnceValue(x.layOutWord)
	return x
}

func isOpaque(f *plan.Field) bool { return desc.Is[desc.Opaque](f.Type) }

func isKeyedSlice(f *plan.Field) bool {
	s, ok := f.Type.(*desc.Slice)
	return ok && s.ElementKey() != nil
}
