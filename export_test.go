package pk

import (
	"reflect"

	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/schema"
)

// These let tests use types that are made at run time.

func CaseOf(code uint64, t reflect.Type) UnionCase {
	return UnionCase{schema.CaseSpec{Code: code, Type: t}}
}

func General() Option { return func(s *engine.Settings) { s.General = true } }

func Bind(t reflect.Type, opts ...Option) (*engine.Binding, error) {
	settings := configure(opts)
	return settings.Bind(t)
}
