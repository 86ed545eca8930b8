package pk

import (
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
)

// An Option configures a [Codec], a [Word], a [Writer], a [Reader], an [Encoder]
// or a [Decoder]. The other packages of this module take the same options.
type Option func(*bind.Settings)

// Version selects protocol version n, in which a field tagged since=S,until=U
// exists if S ≤ n < U. Without it, the newest version is used.
func Version(n int) Option { return func(s *bind.Settings) { s.Version = n } }

// WithRegistry selects the translators, unions and limits of r. A nil r is the
// default registry.
func WithRegistry(r *Registry) Option { return func(s *bind.Settings) { s.Registry = r.generation } }

// WithLimits overrides the registry's limits. A field that is zero in limits keeps
// the registry's value.
func WithLimits(limits Limits) Option {
	return func(s *bind.Settings) { s.Limits = engine.Limits(limits) }
}

// MaxBytes makes [Compile] refuse a type whose message could be longer than n
// bytes. The error names the field that is unbounded, or else the largest.
//
// An [Encoder], a [Decoder], a [Writer] and a [Reader] take any type. They give
// an [ErrLimit] for a message that is longer.
func MaxBytes(n int) Option { return func(s *bind.Settings) { s.MaxBytes = max(n, 0) } }

// Strict makes an [ErrType] of what is allowed but is probably a mistake, such
// as private state that would be lost, or a width that has no effect. Each
// error says how to write either meaning. It never changes a byte.
// [Registry.SetStrict] does the same for [Marshal].
func Strict() Option { return func(s *bind.Settings) { s.Strict = true } }
