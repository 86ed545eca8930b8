package pk

import "github.com/pkwire/pk/internal/engine"

// An Option configures a [Codec], a [Word], a [Writer] or a [Reader]. The other
// packages of this module take the same options.
type Option func(*engine.Settings)

// Version selects protocol version n, in which a field tagged since=S,until=U
// exists if S ≤ n < U. Without it, the newest version is used.
func Version(n int) Option { return func(s *engine.Settings) { s.Version = n } }

// WithRegistry selects the translators, unions and limits of r. A nil r is the
// default registry.
func WithRegistry(r *Registry) Option { return func(s *engine.Settings) { s.Source = r.source } }

// WithLimits overrides those of the registry's limits that are not zero in limits.
func WithLimits(limits Limits) Option {
	return func(s *engine.Settings) { s.Limits = engine.Limits(limits) }
}

// MaxBytes makes [Compile] refuse a type whose message could be longer than n
// bytes. The error names the field that is unbounded, or else the largest.
func MaxBytes(n int) Option { return func(s *engine.Settings) { s.MaxBytes = max(n, 0) } }

func configure(opts []Option) engine.Settings { return engine.Configure(WithRegistry(nil), opts) }
