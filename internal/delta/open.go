package delta

import (
	"reflect"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/plan"
	"github.com/pkwire/pk/internal/wire"
)

// This file is for entities, which are packed together: each is a bare patch or
// a whole value, and leaves its last flag byte open.

// AppendPatch appends the patch that turns *base into *v. It fails if there is
// none, as when they are the same.
func (p *Coder) AppendPatch(b *engine.Runner, dst []byte, base, v any) (w wire.Writer, ok bool) {
	from, to, err := targets(b, base, v)
	if err != nil {
		return wire.Writer{Buf: dst}, false
	}
	x := p.newDiffer(b, dst)
	defer x.release()
	ok = x.field(b.Root.Only(), from, to) == changed
	x.flush()
	return *x.w, ok
}

// ConsumeOpen sets *v to what the patch at the start of data makes of *base or,
// unless patched, to the whole value there. It returns the reader as that leaves it.
func (p *Coder) ConsumeOpen(b *engine.Runner, data []byte, base, v any, patched bool, account *engine.Account) (r wire.Reader, err error) {
	err = p.rebuild(b, data, base, v, func(x *patcher, root *plan.Record, dst, base unsafe.Pointer) (ok bool) {
		x.d.SwapBudget(account)
		if patched {
			ok = x.derive(root.Only(), dst, base, true)
		} else {
			ok = x.d.Record(root, dst)
		}
		x.d.SwapBudget(account)
		r = *x.r
		return ok
	})
	return r, err
}

// KeyTypes returns the type of the key of each struct that a value of b's type
// can be or lead to, through pointers and unions, and nil for each that has none.
func (p *Coder) KeyTypes(b *engine.Runner) (types []reflect.Type) {
	var visit func(n *plan.Node, hops int)
	visit = func(n *plan.Node, hops int) {
		switch key := p.nodes[n.ID].key; {
		case key != nil:
			types = append(types, key.field.Node.Go)
		case hops+1 < maxHops && (desc.Is[*desc.Pointer](n.Desc) || desc.Is[*desc.Union](n.Desc) || n.StandIn() != nil):
			for _, r := range n.Records() {
				visit(r.Only().Node, hops+1)
			}
		default:
			types = append(types, nil)
		}
	}
	visit(b.Root.Only().Node, 0)
	return types
}

// Key returns a pointer to the key of *v, or nil if that is nil on the way there.
func (p *Coder) Key(b *engine.Runner, v any) any {
	at, err := b.Target(v)
	if err != nil {
		return nil
	}
	key, at, _ := (&keyTable{coder: p}).find(b.Root.Only().Node, at)
	if key == nil {
		return nil
	}
	return key.field.Node.Pointer(at)
}
