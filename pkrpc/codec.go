// Package pkrpc puts pk inside an RPC layer, so that services use plain Go
// structs and need no .proto files.
//
// For net/rpc, use [Dial] and [ServeConn] in place of net/rpc/jsonrpc's. For gRPC
// and Connect, or any layer that moves bytes, use [Codec]. The package imports
// none of them but net/rpc.
//
// Each body starts with a stamp, its protocol version and part of its type's
// fingerprint, so a side whose layout differs gets [ErrMismatch], and a side
// built for a newer version reads an older one. A fingerprint has no names, so it
// misses two fields of one encoding that change places; package schemalock does not.
package pkrpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/frame"
)

// ErrMismatch is a body that was written from a different type, or in a newer
// version than this side knows. It also matches [pk.ErrInvalid].
var ErrMismatch = fmt.Errorf("%w: the two sides have different types", pk.ErrInvalid)

// IsMismatch reports whether err is an [ErrMismatch] of this side or the other.
// Unlike [errors.Is], it sees through net/rpc, gRPC and Connect, which turn an
// error into text. So it goes by that text, which no release changes.
func IsMismatch(err error) bool {
	return err != nil && (errors.Is(err, ErrMismatch) || strings.Contains(err.Error(), ErrMismatch.Error()))
}

// A Codec has the methods of gRPC's encoding.Codec and of Connect's Codec. The
// zero Codec has no options. It is safe for concurrent use.
type Codec struct{ coder *coder }

// NewCodec returns a codec with the given options.
func NewCodec(opts ...Option) Codec { return Codec{newCoder(opts)} }

var plain = newCoder(nil)

func (c Codec) get() *coder {
	if c.coder == nil {
		return plain
	}
	return c.coder
}

// Name returns "pk", the content subtype.
func (Codec) Name() string { return "pk" }

// IsBinary returns true, so that Connect puts a GET request's body in base64.
func (Codec) IsBinary() bool { return true }

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal returns the body of v, in memory that is the caller's to keep or pool.
func (c Codec) Marshal(v any) ([]byte, error) {
	buf, _ := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	body, err := c.MarshalAppend(*buf, v)
	if err != nil {
		return nil, err
	}
	*buf = frame.Recycle(body)
	return append([]byte{}, body...), nil
}

// MarshalStable is Marshal, which always gives the same bytes for the same value.
func (c Codec) MarshalStable(v any) ([]byte, error) { return c.Marshal(v) }

// MarshalAppend appends the body of v to dst, and treats dst as [pk.Append] does.
func (c Codec) MarshalAppend(dst []byte, v any) ([]byte, error) {
	return c.get().append(dst, v, desc.Newest)
}

// Unmarshal decodes a body into what v points to, and does not keep data.
func (c Codec) Unmarshal(data []byte, v any) error { return c.get().unmarshal(data, v) }

// A coder reads and writes bodies.
type coder struct {
	config
	settings bind.Settings
	bindings sync.Map // by reflect.Type
}

func (c *coder) binding(v any) (*bind.Binding, error) {
	t := reflect.TypeOf(v)
	if t == nil {
		return nil, &pk.Error{Err: fmt.Errorf("%w: the value is nil; use struct{}{} for no data", pk.ErrType)}
	}
	cached, _ := c.bindings.Load(t)
	if b, ok := cached.(*bind.Binding); ok && !b.Stale() {
		return b, nil
	}
	use := bind.Numbered
	if c.noCheck {
		use = bind.Alone
	}
	b, err := c.settings.Bind(bind.MessageType(v), use)
	if err == nil {
		c.bindings.Store(t, b)
	}
	return b, err
}

const checkSize = 4

func check(fingerprint uint64) uint32 { return uint32(fingerprint >> 32) }

// append appends a body of the given version, or of this side's if that is earlier.
func (c *coder) append(dst []byte, v any, version int) ([]byte, error) {
	b, err := c.binding(v)
	if err == nil && version < b.Version {
		b, err = b.At(version)
	}
	if err != nil {
		return dst, err
	}
	out := dst
	if !c.noCheck {
		out = binary.BigEndian.AppendUint32(binary.AppendUvarint(out, uint64(b.Version)), check(b.Fingerprint()))
	}
	if out, err = b.Append(out, v); err != nil {
		return dst, err
	}
	return out, nil
}

func (c *coder) unmarshal(data []byte, v any) error {
	own, err := c.binding(v)
	if err != nil {
		return err
	}
	if c.noCheck {
		return own.Unmarshal(data, v)
	}
	version, n := binary.Uvarint(data)
	if n <= 0 || len(data) < n+checkSize {
		return own.Refuse(pk.ErrTruncated, 0, "the body does not start with a version and a check; does the other side use NoCheck?")
	}
	sent := binary.BigEndian.Uint32(data[n:])
	b, verdict, err := own.Recorded(version, func(fingerprint uint64) bool { return check(fingerprint) == sent })
	switch {
	case err != nil:
		return err
	case verdict == bind.Newer:
		return own.Refuse(ErrMismatch, 0, "the body is of version %d, and this side knows up to %d", version, b.Version)
	case verdict == bind.Changed:
		return own.Refuse(ErrMismatch, 0, "in version %d the fingerprint starts %08x here, and %08x at the sender", version, check(b.Fingerprint()), sent)
	}
	return b.Unmarshal(data[n+checkSize:], v)
}
