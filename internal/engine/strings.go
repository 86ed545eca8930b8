package engine

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/pkwire/pk/internal/desc"
	"github.com/pkwire/pk/internal/fault"
	"github.com/pkwire/pk/internal/mem"
	"github.com/pkwire/pk/internal/plan"
)

const (
	tooLong  = "a length of %d is more than the %d that len and maxlen allow"
	badCount = "the fields that give its count are negative, or make it negative or too large"
)

// length writes or checks the length of a string or container.
func (e *Encoder) length(l *desc.Length, length int) bool {
	switch n := uint64(length); {
	case l.Extent == desc.Counted && e.count == plan.BadCount:
		return e.fail(fault.ErrRange, badCount)
	case l.Extent == desc.Counted && n != e.count:
		return e.fail(fault.ErrRange, "its length is %d, and the fields that give its count say %d; set those, since pk never fills them in", n, e.count)
	case l.Extent == desc.Fixed && n != l.Max:
		return e.fail(fault.ErrRange, "its length is %d, and its count is %d", n, l.Max)
	case n > l.Max:
		return e.fail(fault.ErrRange, tooLong, n, l.Max)
	case l.Extent == desc.Prefixed:
		e.w.Code(l.Format, n)
	}
	return true
}

// length reads or finds a length that no end byte tells.
func (d *Decoder) length(l *desc.Length) (length uint64, ok bool) {
	at := d.r.Pos
	switch l.Extent {
	case desc.Prefixed:
		length, ok = d.code(l.Format)
		if !ok {
			return 0, false
		}
	case desc.Counted:
		if d.count == plan.BadCount {
			return 0, d.Fail(fault.ErrInvalid, at, badCount)
		}
		length = d.count
	case desc.Rest:
		length = uint64(len(d.r.Data) - at)
	case desc.Fixed, desc.Terminated:
		length = l.Max
	}
	if length > l.Max {
		return 0, d.Fail(fault.ErrInvalid, at, tooLong, length, l.Max)
	}
	return length, true
}

// text writes a string or bytes. If padded, zeros fill it out to its fixed length.
func (e *Encoder) text(l *desc.Length, padded bool, text string) bool {
	size := len(text)
	if padded && uint64(size) < l.Max {
		size = int(l.Max)
	}
	if !e.length(l, size) {
		return false
	}
	if l.Extent == desc.Terminated || padded {
		if i := strings.IndexByte(text, l.End); i >= 0 {
			return e.fail(fault.ErrRange, "the %s at index %d would end the string", desc.ByteName(l.End), i)
		}
	}
	out := e.w.Extend(size)
	copy(out, text)
	clear(out[len(text):])
	if l.Extent == desc.Terminated {
		e.w.Fixed(uint64(l.End), 1)
	}
	return true
}

// text returns bytes that are still part of the input, and charges for a copy.
func (d *Decoder) text(l *desc.Length, padded bool) (text []byte, ok bool) {
	if l.Extent == desc.Terminated {
		text, ok = d.terminated(l)
		return text, ok && d.Charge(uint64(len(text)), 1)
	}
	at := d.r.Pos
	length, ok := d.length(l)
	if !ok {
		return nil, false
	}
	if !d.r.HasBytes(length) {
		return nil, d.Fail(fault.ErrTruncated, at, "a length of %d needs more input than is left", length)
	}
	d.trace.count(Length, d.r.Mark(), length)
	text, _ = d.r.Next(int(length))
	if padded {
		text, _, _ = bytes.Cut(text, []byte{0})
	}
	return text, d.Charge(uint64(len(text)), 1)
}

// terminated reads up to an end byte. On a stream it asks for a byte at a time,
// so as not to wait for any that follow.
func (d *Decoder) terminated(l *desc.Length) ([]byte, bool) {
	at := d.r.Pos
	for searched := at; ; {
		end := len(d.r.Data)
		if i := bytes.IndexByte(d.r.Data[searched:], l.End); i >= 0 {
			end = searched + i
		}
		if length := uint64(end - at); length > l.Max {
			return nil, d.Fail(fault.ErrInvalid, at, tooLong, length, l.Max)
		}
		if end < len(d.r.Data) {
			d.r.Pos = end + 1
			return d.r.Data[at:end], true
		}
		searched = end
		if !d.r.HasBytes(uint64(end-at) + 1) {
			return nil, d.Truncated(at)
		}
	}
}

// next returns the next size bytes, which are still part of the input.
func (d *Decoder) next(size uint64) ([]byte, bool) {
	if !d.r.HasBytes(size) {
		return nil, d.Truncated(d.r.Pos)
	}
	return d.r.Next(int(size))
}

func (d *Decoder) string(t *desc.String, p unsafe.Pointer) bool {
	text, ok := d.text(&t.Length, t.Padded())
	switch {
	case !ok:
	case t.IsBytes:
		plan.SetBytes(p, text, d.r.Data, nil)
	case *(*string)(p) != string(text):
		*(*string)(p) = mem.NewString(text)
	}
	return ok
}
