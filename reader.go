package pk

import (
	"math"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A Reader takes a message apart piece by piece, in a [Translator] or on its
// own. Each method undoes the [Writer] method of the same name.
//
// A Reader keeps its first error, and from then on every method returns zero.
// So a loop that ends on something it reads must end on zero, or check Err.
// The zero Reader has no input, and the default registry.
type Reader engine.Decoder

// NewReader returns a Reader of data.
func NewReader(data []byte, opts ...Option) *Reader {
	r := new(Reader)
	r.decoder().Reset(data, newEnv(opts))
	return r
}

func (r *Reader) decoder() *engine.Decoder { return (*engine.Decoder)(r) }

// withEnv returns the decoder, ready to look types up.
func (r *Reader) withEnv() *engine.Decoder {
	d := r.decoder()
	if d.Env() == nil && d.Fault() == nil {
		d.Reset(nil, newEnv(nil))
	}
	return d
}

// Reset starts to read data with the same options, and forgets any error.
func (r *Reader) Reset(data []byte) {
	env := r.decoder().Env()
	if env == nil {
		env = newEnv(nil)
	}
	r.decoder().Reset(data, env)
}

// Err returns the first error, if any.
func (r *Reader) Err() error { return publish(r.decoder().Fault()) }

// Finish ends a message that was read on its own. It returns the first error,
// or else an [ErrInvalid] if any byte or set bit is left.
func (r *Reader) Finish() error {
	r.decoder().Finish()
	return r.Err()
}

// Len returns the number of bytes that have not been read, or 0 after an error.
// In a translator, they include whatever follows its value.
func (r *Reader) Len() int {
	if r.decoder().Fault() != nil {
		return 0
	}
	return len(r.decoder().Rest())
}

// Version returns the protocol version being read. If no [Version] was given, the
// result is greater than every since and until.
func (r *Reader) Version() int {
	if env := r.decoder().Env(); env != nil {
		return env.Version
	}
	return desc.Newest
}

// Align closes the open flag byte. Its unread bits must be zero.
func (r *Reader) Align() { r.decoder().Align() }

// number reads a raw number, unless its encoding could not be made.
func (r *Reader) number(num *quant.Number, err error) uint64 {
	if err != nil {
		r.decoder().Misuse(err)
		return 0
	}
	return r.decoder().Number(num)
}

func floatOf(raw uint64) float32 { return math.Float32frombits(uint32(raw)) }

// ReadBool reads one bit.
func (r *Reader) ReadBool() bool { return r.decoder().Code(oneBit) != 0 }

// ReadBits reads n bits, 0 to 64.
func (r *Reader) ReadBits(n int) uint64 {
	num, err := schema.RawBits(n)
	return r.number(&num, err)
}

// ReadRangedInt reads an integer from lo to hi.
func (r *Reader) ReadRangedInt(lo, hi int64) int64 {
	num, err := schema.RangedInt(lo, hi)
	return int64(r.number(&num, err))
}

// ReadUint8 reads one byte.
func (r *Reader) ReadUint8() uint8 { return uint8(r.decoder().Code(fixed(8))) }

// ReadUint16 reads 2 bytes, little-endian.
func (r *Reader) ReadUint16() uint16 { return uint16(r.decoder().Code(fixed(16))) }

// ReadUint32 reads 4 bytes, little-endian.
func (r *Reader) ReadUint32() uint32 { return uint32(r.decoder().Code(fixed(32))) }

// ReadUint64 reads 8 bytes, little-endian.
func (r *Reader) ReadUint64() uint64 { return r.decoder().Code(fixed(64)) }

// ReadInt8 reads one byte.
func (r *Reader) ReadInt8() int8 { return int8(r.ReadUint8()) }

// ReadInt16 reads 2 bytes, little-endian.
func (r *Reader) ReadInt16() int16 { return int16(r.ReadUint16()) }

// ReadInt32 reads 4 bytes, little-endian.
func (r *Reader) ReadInt32() int32 { return int32(r.ReadUint32()) }

// ReadInt64 reads 8 bytes, little-endian.
func (r *Reader) ReadInt64() int64 { return int64(r.ReadUint64()) }

// ReadVariableUint64 reads a uvarint.
func (r *Reader) ReadVariableUint64() uint64 { return r.decoder().Code(wire.Count) }

// ReadVariableInt64 reads a varint.
func (r *Reader) ReadVariableInt64() int64 { return int64(r.decoder().Code(zigzag)) }

// ReadFloat32 reads 4 bytes.
func (r *Reader) ReadFloat32() float32 { return math.Float32frombits(r.ReadUint32()) }

// ReadFloat64 reads 8 bytes.
func (r *Reader) ReadFloat64() float64 { return math.Float64frombits(r.ReadUint64()) }

// ReadFloat16 reads a float16.
func (r *Reader) ReadFloat16() float32 { return floatOf(r.decoder().Number(half)) }

// ReadVariableFloat16 reads a varfloat16.
func (r *Reader) ReadVariableFloat16() float32 { return floatOf(r.decoder().Number(varHalf)) }

// ReadNormalizedFloat8 reads a norm8.
func (r *Reader) ReadNormalizedFloat8() float32 { return floatOf(r.decoder().Number(norm8)) }

// ReadRangeLimitedFloat8 reads a float from lo to hi.
func (r *Reader) ReadRangeLimitedFloat8(lo, hi float64) float32 { return r.ReadRangedFloat(lo, hi, 8) }

// ReadRangedFloat reads a float from lo to hi, in n bits.
func (r *Reader) ReadRangedFloat(lo, hi float64, n int) float32 {
	num, err := schema.RangedFloat(lo, hi, n)
	return floatOf(r.number(&num, err))
}

// ReadRotationQuaternion32 reads a quat32.
func (r *Reader) ReadRotationQuaternion32() Quaternion { return r.rotation(quat32) }

// ReadRotationQuaternion64 reads a quat64.
func (r *Reader) ReadRotationQuaternion64() Quaternion { return r.rotation(quat64) }

func (r *Reader) rotation(rotation *quant.Rotation) Quaternion {
	q := r.decoder().Rotation(rotation)
	return Quaternion{float32(q[0]), float32(q[1]), float32(q[2]), float32(q[3])}
}

// ReadVector2Float32 reads two numbers, each a float32.
func (r *Reader) ReadVector2Float32() Vector2 { return Vector2{r.ReadFloat32(), r.ReadFloat32()} }

// ReadVector2Float16 reads two numbers, each a float16.
func (r *Reader) ReadVector2Float16() Vector2 { return Vector2{r.ReadFloat16(), r.ReadFloat16()} }

// ReadVector3Float32 reads three numbers, each a float32.
func (r *Reader) ReadVector3Float32() Vector3 {
	return Vector3{r.ReadFloat32(), r.ReadFloat32(), r.ReadFloat32()}
}

// ReadVector3Float16 reads three numbers, each a float16.
func (r *Reader) ReadVector3Float16() Vector3 {
	return Vector3{r.ReadFloat16(), r.ReadFloat16(), r.ReadFloat16()}
}

// ReadString reads a string with a uvarint length.
func (r *Reader) ReadString() string { return r.decoder().Text(anyString) }

// ReadString8 reads a string with a one-byte length.
func (r *Reader) ReadString8() string { return r.decoder().Text(shortString) }

// ReadString16 reads a string with a two-byte length.
func (r *Reader) ReadString16() string { return r.decoder().Text(longString) }

// ReadBytes reads bytes with a uvarint length, and returns a copy.
func (r *Reader) ReadBytes() []byte { return append([]byte(nil), r.decoder().Borrow(anyString)...) }

// ReadRawBytes reads n bytes, and returns a copy. It checks n against the input
// first, so n may come from there.
func (r *Reader) ReadRawBytes(n int) []byte {
	return append([]byte(nil), r.decoder().Raw(n)...)
}

// ReadCString reads a cstring.
func (r *Reader) ReadCString() string { return r.decoder().Text(cString) }
