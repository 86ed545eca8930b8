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

// arenaSize is the size of the blocks that short strings share, and so the most
// that keeping one can pin. It covers all the strings of a packet of the
// default size. A Decoder keeps the unused end of its block for the next message.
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
		b := (*[]byte)(p)
		if overlap((*b)[:cap(*b)], d.r.Data) {
			*b = nil
		}
		*b = append((*b)[:0], text...)
	case *(*string)(p) != string(text):
		*(*string)(p) = d.newString(text)
	}
	return ok
}

// newString returns a copy of text.
func (d *Decoder) newString(text []byte) string {
	if len(text) == 0 || len(text) >= arenaSize {
		return string(text)
	}
	if len(text) >= len(d.arena)-d.arenaUsed {
		d.arena, d.arenaUsed = make([]byte, arenaSize), 0
	}
	s := d.arena[d.arenaUsed:]
	d.arenaUsed += copy(s, text)
	return unsafe.String(unsafe.SliceData(s), len(text))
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
