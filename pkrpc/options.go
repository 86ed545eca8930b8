package pkrpc

import (
	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/frame"
)

// An Option configures a codec.
type Option func(*config)

type config struct {
	options  []pk.Option
	noCheck  bool
	maxFrame int
}

// With gives the codec pk's own options: a registry, limits, or the version to
// write. A later version is still read, if the type has it.
func With(opts ...pk.Option) Option {
	return func(c *config) { c.options = append(c.options, opts...) }
}

// NoCheck leaves out the version and fingerprint that start each body. Both
// sides must use it, and must be kept in step by other means.
func NoCheck() Option { return func(c *config) { c.noCheck = true } }

// MaxFrame sets the longest net/rpc request or reply that is sent or accepted,
// up to 1 GiB. The default is 4 MiB. Other layers have limits of their own.
func MaxFrame(bytes int) Option {
	return func(c *config) { c.maxFrame = min(max(bytes, minFrame), frame.MaxSize) }
}

// minFrame leaves room for the reply that says that a frame was too long.
const minFrame = 256

func newCoder(opts []Option) *coder {
	c := &coder{config: config{maxFrame: 4 << 20}}
	for _, opt := range opts {
		if opt != nil {
			opt(&c.config)
		}
	}
	c.settings = bind.Resolve(c.options)
	return c
}
