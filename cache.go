package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
)

// A generation is a registry between two changes, with what [Marshal] and
// [Unmarshal] have learnt in it.
type generation struct {
	*bind.Generation
	bindings bind.Table[*bind.Binding] // by the type of their argument
}

// binding returns the binding, with no options, of the type of v less one
// outer pointer.
func (r *Registry) binding(v any) (*bind.Binding, error) {
	g := r.current()
	if b, ok := g.bindings.Get(bind.TypeID(v)); ok {
		return b, nil
	}
	return g.bind(v)
}

func (g *generation) bind(v any) (*bind.Binding, error) {
	if v == nil {
		return nil, typeError("the value is nil")
	}
	scope := bind.Scope{Settings: bind.Resolve[Option](nil), Generation: g.Generation}
	scope.Settings.Registry = func() *bind.Generation { return g.Generation }
	b, err := scope.Bind(bind.MessageType(v), bind.Alone)
	if err != nil {
		return nil, err
	}
	return g.bindings.Add(bind.TypeID(v), reflect.TypeOf(v), b), nil
}
