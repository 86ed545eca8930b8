package pk

import (
	"math"

	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/quant"
	"github.com/pkwire/pk/internal/schema"
	"github.com/pkwire/pk/internal/wire"
)

// A Writer builds a message piece by piece, in a [Translator] or on its own as
// a packet buffer. Each method writes what the tag that it names would.
//
// A Writer keeps its first error, and then ignores further writes. The zero
// Writer is ready to use, with the default registry.
type Writer engine.Encoder

// NewWriter returns a Writer that appends to dst, and may overwrite any of its
// spare capacity.
func NewWriter(dst []byte, opts ...Option) *Writer {
	w := new(Writer)
	w.encoder().Reset(dst, newEnv(opts))
	return w
}

func newEnv(opts []Option) *engine.Env {
	env := bind.Resolve(opts).Now().Env()
	return &env
}

func (w *Writer) encoder() *engine.Encoder { return (*engine.Encoder)(w) }

// withEnv returns the encoder, ready to look types up.
func (w *Writer) withEnv() *engine.Encoder {
	e := w.encoder()
	if e.Env() == nil {
		e.SetEnv(newEnv(nil))
	}
	return e
}

// Reset starts a new message in the same buffer, and forgets any error.
func (w *Writer) Reset() {
	before, _ := w.encoder().Buffer()
	w.encoder().Reset(before, w.encoder().Env())
}

// Bytes returns the buffer, which is valid until the next write or Reset. After
// an error it holds no part of the message.
func (w *Writer) Bytes() []byte {
	before, all := w.encoder().Buffer()
	if w.encoder().Failure() != nil {
		return before
	}
	return all
}

// Err returns the first error, if any.
func (w *Writer) Err() error { return publish(w.encoder().Failure()) }

// Version returns the protocol version being written. If no [Version] was given, the
// result is greater than every since and until.
//
// Saved files, pipes and RPC bodies record their version. With those, a translator
// that calls Version gets an error unless the option was given.
func (w *Writer) Version() int { return w.withEnv().Version() }

// Align closes the open flag byte, so that the next bit starts a new one.
func (w *Writer) Align() { w.encoder().Align() }

// The encodings that Writer and Reader share with tags.
var (
	oneBit      = wire.Format{Layout: wire.Bits, Width: 1}
	zigzag      = wire.Format{Layout: wire.Varint, Width: 64}
	half        = &schema.Primitive[float32, *desc.Number](schema.Spec{Type: "float16"}).Number
	varHalf     = &schema.Primitive[float32, *desc.Number](schema.Spec{Type: "varfloat16"}).Number
	norm8       = &schema.Primitive[float32, *desc.Number](schema.Spec{Type: "norm8"}).Number
	quat32      = schema.Primitive[Quaternion, *desc.Rotation](schema.Spec{Type: "quat32"}).Rotation
	quat64      = schema.Primitive[Quaternion, *desc.Rotation](schema.Spec{Type: "quat64"}).Rotation
	count       = &schema.Primitive[int, *desc.Number](schema.Spec{Type: "uvarint"}).Number
	anyString   = stringLength(schema.Spec{})
	cString     = stringLength(schema.Spec{Type: "cstring"})
	shortString = stringLength(schema.Spec{Len: []string{"uint8"}})
	longString  = stringLength(schema.Spec{Len: []string{"uint16"}})
)

func fixed(width uint) wire.Format { return wire.Format{Layout: wire.Bytes, Width: width} }

func bigEndian(width uint) wire.Format {
	return wire.Format{Layout: wire.Bytes, Width: width, BigEndian: true}
}

func stringLength(s schema.Spec) *desc.Length {
	return &schema.Primitive[string, *desc.String](s).Length
}

// number writes raw, unless its encoding could not be made.
func (w *Writer) number(num *quant.Number, err error, raw uint64) {
	if err != nil {
		w.encoder().Misuse(err)
		return
	}
	w.encoder().Number(num, raw)
}

func rawFloat(v float32) uint64 { return uint64(math.Float32bits(v)) }

// WriteBool writes one bit.
func (w *Writer) WriteBool(v bool) {
	var bit uint64
	if v {
		bit = 1
	}
	w.encoder().Code(oneBit, bit)
}

// WriteBits writes v in n bits, 0 to 64, as bits=n does. A v that does not fit
// is an [ErrRange].
func (w *Writer) WriteBits(v uint64, n int) {
	num, err := schema.RawBits(n)
	w.number(&num, err, v)
}

// WriteRangedInt writes v as min=lo,max=hi does.
func (w *Writer) WriteRangedInt(v, lo, hi int64) {
	num, err := schema.RangedInt(lo, hi)
	w.number(&num, err, uint64(v))
}

// WriteUint8 writes one byte.
func (w *Writer) WriteUint8(v uint8) { w.encoder().Code(fixed(8), uint64(v)) }

// WriteUint16 writes 2 bytes, little-endian.
func (w *Writer) WriteUint16(v uint16) { w.encoder().Code(fixed(16), uint64(v)) }

// WriteUint32 writes 4 bytes, little-endian.
func (w *Writer) WriteUint32(v uint32) { w.encoder().Code(fixed(32), uint64(v)) }

// WriteUint64 writes 8 bytes, little-endian.
func (w *Writer) WriteUint64(v uint64) { w.encoder().Code(fixed(64), v) }

// WriteInt8 writes one byte.
func (w *Writer) WriteInt8(v int8) { w.WriteUint8(uint8(v)) }

// WriteInt16 writes 2 bytes, little-endian.
func (w *Writer) WriteInt16(v int16) { w.WriteUint16(uint16(v)) }

// WriteInt32 writes 4 bytes, little-endian.
func (w *Writer) WriteInt32(v int32) { w.WriteUint32(uint32(v)) }

// WriteInt64 writes 8 bytes, little-endian.
func (w *Writer) WriteInt64(v int64) { w.WriteUint64(uint64(v)) }

// WriteVariableUint64 writes a uvarint: 1 to 10 bytes.
func (w *Writer) WriteVariableUint64(v uint64) { w.encoder().Code(wire.Count, v) }

// WriteVariableInt64 writes a varint: 1 to 10 bytes.
func (w *Writer) WriteVariableInt64(v int64) { w.encoder().Code(zigzag, uint64(v)) }

// WriteFloat32 writes 4 bytes.
func (w *Writer) WriteFloat32(v float32) { w.WriteUint32(math.Float32bits(v)) }

// WriteFloat64 writes 8 bytes.
func (w *Writer) WriteFloat64(v float64) { w.WriteUint64(math.Float64bits(v)) }

// WriteFloat16 writes a float16: 2 bytes. A finite v that would become
// infinite is an [ErrRange].
func (w *Writer) WriteFloat16(v float32) { w.encoder().Number(half, rawFloat(v)) }

// WriteVariableFloat16 writes a varfloat16: 9 or 17 bits.
func (w *Writer) WriteVariableFloat16(v float32) { w.encoder().Number(varHalf, rawFloat(v)) }

// WriteNormalizedFloat8 writes a norm8: a v from 0 to 1, in 8 bits.
func (w *Writer) WriteNormalizedFloat8(v float32) { w.encoder().Number(norm8, rawFloat(v)) }

// WriteRangeLimitedFloat8 writes v as min=lo,max=hi,bits=8 does.
func (w *Writer) WriteRangeLimitedFloat8(v float32, lo, hi float64) { w.WriteRangedFloat(v, lo, hi, 8) }

// WriteRangedFloat writes v as min=lo,max=hi,bits=n does, in 2 to 32 bits.
func (w *Writer) WriteRangedFloat(v float32, lo, hi float64, n int) {
	num, err := schema.RangedFloat(lo, hi, n)
	w.number(&num, err, rawFloat(v))
}

// WriteRotationQuaternion32 writes a quat32: 32 bits.
func (w *Writer) WriteRotationQuaternion32(v Quaternion) { w.rotation(quat32, v) }

// WriteRotationQuaternion64 writes a quat64: 62 bits.
func (w *Writer) WriteRotationQuaternion64(v Quaternion) { w.rotation(quat64, v) }

func (w *Writer) rotation(rotation *quant.Rotation, q Quaternion) {
	w.encoder().Rotation(rotation, [4]float64{float64(q.X), float64(q.Y), float64(q.Z), float64(q.W)})
}

// WriteVector2Float32 writes each number of v as a float32.
func (w *Writer) WriteVector2Float32(v Vector2) {
	w.WriteFloat32(v.X)
	w.WriteFloat32(v.Y)
}

// WriteVector2Float16 writes each number of v as a float16.
func (w *Writer) WriteVector2Float16(v Vector2) {
	w.WriteFloat16(v.X)
	w.WriteFloat16(v.Y)
}

// WriteVector3Float32 writes each number of v as a float32.
func (w *Writer) WriteVector3Float32(v Vector3) {
	w.WriteFloat32(v.X)
	w.WriteFloat32(v.Y)
	w.WriteFloat32(v.Z)
}

// WriteVector3Float16 writes each number of v as a float16.
func (w *Writer) WriteVector3Float16(v Vector3) {
	w.WriteFloat16(v.X)
	w.WriteFloat16(v.Y)
	w.WriteFloat16(v.Z)
}

// WriteString writes a uvarint length, then the bytes of v.
func (w *Writer) WriteString(v string) { w.encoder().Text(anyString, v) }

// WriteString8 writes v as len=uint8 does. More than 255 bytes is an [ErrRange].
func (w *Writer) WriteString8(v string) { w.encoder().Text(shortString, v) }

// WriteString16 writes v as len=uint16 does. More than 65,535 bytes is an
// [ErrRange].
func (w *Writer) WriteString16(v string) { w.encoder().Text(longString, v) }

// WriteBytes writes a uvarint length, then v.
func (w *Writer) WriteBytes(v []byte) { w.encoder().Bytes(anyString, v) }

// WriteRawBytes writes v, and no length.
func (w *Writer) WriteRawBytes(v []byte) { w.encoder().Raw(v) }

// WriteCString writes a cstring: v, then a zero byte. One in v is an [ErrRange].
func (w *Writer) WriteCString(v string) { w.encoder().Text(cString, v) }

// WriteCount writes the number of elements that follow, for [ReadCount].
func (w *Writer) WriteCount(n int) { w.encoder().Number(count, uint64(n)) }
