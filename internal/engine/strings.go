package engine

import (
	"bytes"
	"encoding"
	"reflect"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/schema"
)

// arenaSize is the most that the strings of a message share in one allocation,
// and so the most that keeping one of them can pin. It covers a whole packet
// of the default size.
const arenaSize = 576

func (e *Encoder) text(n *schema.Node, text string) bool {
	if !n.Terminated {
		if !e.length(n.Format, n.MaxLen, len(text)) {
			return false
		}
		copy(e.w.Extend(len(text)), text)
		return true
	}
	if uint64(len(text)) > n.MaxLen {
		return e.length(n.Format, n.MaxLen, len(text))
	}
	if i := strings.IndexByte(text, 0); i >= 0 {
		return e.fail(fault.ErrRange, "a cstring cannot hold the zero byte at index %d", i)
	}
	out := e.w.Extend(len(text) + 1)
	out[copy(out, text)] = 0
	return true
}

// text returns bytes that are still part of the input, and charges for a copy.
func (d *Decoder) text(n *schema.Node) ([]byte, bool) {
	at := d.r.Pos
	if n.Terminated {
		text, _, found := bytes.Cut(d.r.Data[at:], []byte{0})
		if uint64(len(text)) > n.MaxLen {
			return nil, d.tooLong(at, uint64(len(text)), n.MaxLen)
		}
		if !found {
			return nil, d.short(at)
		}
		d.r.Pos += len(text) + 1
		return text, d.charge(uint64(len(text)), 1)
	}
	length, ok := d.length(n.Format, n.MaxLen)
	if !ok {
		return nil, false
	}
	if length > uint64(len(d.r.Data)-d.r.Pos) {
		return nil, d.fail(fault.ErrTruncated, at, "a length of %d needs more input than is left", length)
	}
	d.trace.count(Length, d.r.Mark(), length)
	text, _ := d.r.Next(int(length))
	return text, d.charge(length, 1)
}

func (d *Decoder) string(n *node, p unsafe.Pointer) bool {
	text, ok := d.text(&n.Node)
	switch {
	case !ok:
	case n.isBytes:
		old := *(*[]byte)(p)
		if overlap(old[:cap(old)], d.r.Data) {
			old = nil
		}
		*(*[]byte)(p) = append(old[:0], text...)
	case *(*string)(p) != string(text):
		*(*string)(p) = d.newString(text)
	}
	return ok
}

// newString copies text, which has just been read, into the arena if there may
// be other strings to share it with.
func (d *Decoder) newString(text []byte) string {
	if !d.manyStrings || len(text) <= 1 || len(text) >= arenaSize {
		return string(text)
	}
	if len(text) > len(d.arena) {
		left := d.r.Left()
		toCome := (left - min(left, d.owed)) / 8 // at the most
		d.arena = make([]byte, min(uint64(len(text))+toCome, arenaSize))
	}
	s := d.arena[:copy(d.arena, text)]
	d.arena = d.arena[len(s):]
	return unsafe.String(unsafe.SliceData(s), len(s))
}

func (e *Encoder) binary(n *node, p unsafe.Pointer) bool {
	marshaler, _ := reflect.NewAt(n.Type, p).Interface().(encoding.BinaryMarshaler)
	data, err := marshaler.MarshalBinary()
	if err != nil {
		return e.fail(fault.ErrRange, "MarshalBinary: %w", err)
	}
	return e.text(&n.Node, unsafe.String(unsafe.SliceData(data), len(data)))
}

func (d *Decoder) binary(n *node, p unsafe.Pointer) bool {
	at := d.r.Pos
	data, ok := d.text(&n.Node)
	if !ok {
		return false
	}
	n.wipe(p)
	unmarshaler, _ := reflect.NewAt(n.Type, p).Interface().(encoding.BinaryUnmarshaler)
	// It gets a copy, in case it keeps what it is given.
	if err := unmarshaler.UnmarshalBinary(bytes.Clone(data)); err != nil {
		return d.fail(fault.ErrInvalid, at, "UnmarshalBinary: %w", err)
	}
	return true
}
