package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/schema"
)

// These let tests use types that are made at run time.

func CaseOf(code uint64, t reflect.Type) UnionCase {
	return UnionCase{spec: schema.CaseSpec{Code: code, Type: t}}
}

func General() Option { return func(s *bind.Settings) { s.General = true } }

func Bind(t reflect.Type, opts ...Option) (*bind.Binding, error) {
	return bind.Resolve(opts).Bind(t, bind.Alone)
}
