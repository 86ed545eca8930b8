package pk

import "math"

// This file is the big-endian methods of Writer and Reader.

// WriteUint16BE writes 2 bytes, big-endian.
func (w *Writer) WriteUint16BE(v uint16) { w.encoder().Code(bigEndian(16), uint64(v)) }

// ReadUint16BE reads 2 bytes, big-endian.
func (r *Reader) ReadUint16BE() uint16 { return uint16(r.decoder().Code(bigEndian(16))) }

// WriteInt16BE writes 2 bytes, big-endian.
func (w *Writer) WriteInt16BE(v int16) { w.WriteUint16BE(uint16(v)) }

// ReadInt16BE reads 2 bytes, big-endian.
func (r *Reader) ReadInt16BE() int16 { return int16(r.ReadUint16BE()) }

// WriteUint32BE writes 4 bytes, big-endian.
func (w *Writer) WriteUint32BE(v uint32) { w.encoder().Code(bigEndian(32), uint64(v)) }

// ReadUint32BE reads 4 bytes, big-endian.
func (r *Reader) ReadUint32BE() uint32 { return uint32(r.decoder().Code(bigEndian(32))) }

// WriteInt32BE writes 4 bytes, big-endian.
func (w *Writer) WriteInt32BE(v int32) { w.WriteUint32BE(uint32(v)) }

// ReadInt32BE reads 4 bytes, big-endian.
func (r *Reader) ReadInt32BE() int32 { return int32(r.ReadUint32BE()) }

// WriteUint64BE writes 8 bytes, big-endian.
func (w *Writer) WriteUint64BE(v uint64) { w.encoder().Code(bigEndian(64), v) }

// ReadUint64BE reads 8 bytes, big-endian.
func (r *Reader) ReadUint64BE() uint64 { return r.decoder().Code(bigEndian(64)) }

// WriteInt64BE writes 8 bytes, big-endian.
func (w *Writer) WriteInt64BE(v int64) { w.WriteUint64BE(uint64(v)) }

// ReadInt64BE reads 8 bytes, big-endian.
func (r *Reader) ReadInt64BE() int64 { return int64(r.ReadUint64BE()) }

// WriteFloat32BE writes 4 bytes, big-endian.
func (w *Writer) WriteFloat32BE(v float32) { w.WriteUint32BE(math.Float32bits(v)) }

// ReadFloat32BE reads 4 bytes, big-endian.
func (r *Reader) ReadFloat32BE() float32 { return math.Float32frombits(r.ReadUint32BE()) }

// WriteFloat64BE writes 8 bytes, big-endian.
func (w *Writer) WriteFloat64BE(v float64) { w.WriteUint64BE(math.Float64bits(v)) }

// ReadFloat64BE reads 8 bytes, big-endian.
func (r *Reader) ReadFloat64BE() float64 { return math.Float64frombits(r.ReadUint64BE()) }
