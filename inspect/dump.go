package inspect

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// A Packet is bytes that have been taken apart.
type Packet struct {
	// Parts has every bit of the packet once, in the order of decoding. If that
	// stopped early, the last part is what was not decoded.
	Parts []Part

	// Err says where and why decoding stopped, or is nil.
	Err error

	data []byte
}

// A Part is the bits that the decoder took for one purpose.
type Part struct {
	Path  string // empty for bits that belong to no field
	Value string
	Bits  int

	pieces []engine.Piece
}

// Dump takes apart a message of T. It decodes as [pk.Unmarshal] does.
func Dump[T any](data []byte, opts ...pk.Option) *Packet {
	p := &Packet{data: bytes.Clone(data)}
	b, err := bindingOf[T](bind.Resolve(opts))
	if err != nil {
		return p.finish(err)
	}
	n, err := p.trace(b, 0, b.Schema.Name())
	if err == nil && n < len(data) {
		err = b.Unmarshal(data, new(T)) // only for its error, which counts the bytes left over
	}
	return p.finish(err)
}

// DumpPipe takes apart a packet of a protocol, in the given version, or in the
// newest if that is 0. The packet has neither a frame's length nor a datagram's
// stamp.
func DumpPipe(packet []byte, of *pipe.Protocol, version int) *Packet {
	p := &Packet{data: bytes.Clone(packet)}
	view, err := protocol.TableOf(of).Newest()
	switch {
	case err != nil || version == 0:
	case version < 0 || version > view.Version:
		err = fmt.Errorf("%w: there is no version %d; the newest is %d", pipe.ErrMismatch, version, view.Version)
	default:
		view, err = view.At(version)
	}
	if err != nil {
		return p.finish(err)
	}
	return p.finish(p.messages(view, 0))
}

// DumpDatagram is [DumpPipe] for a datagram that starts with its stamp, which
// gives the version.
func DumpDatagram(datagram []byte, of *pipe.Protocol) *Packet {
	p := &Packet{data: bytes.Clone(datagram)}
	view, err := protocol.TableOf(of).Newest()
	if err != nil {
		return p.finish(err)
	}
	if view, err = view.Stamped(datagram, 0); err != nil {
		return p.finish(fmt.Errorf("%w: %w", pipe.ErrMismatch, err))
	}
	p.add("", fmt.Sprint("the check of version ", view.Version), engine.Piece{Len: len(view.Stamp), Mask: 0xff})
	return p.finish(p.messages(view, len(view.Stamp)))
}

func (p *Packet) messages(view *protocol.View, at int) error {
	for at < len(p.data) {
		entry, err := view.EntryAt(p.data, at)
		if err != nil {
			return err
		}
		p.add(printable(entry.Name), fmt.Sprint("code ", entry.Code), engine.Piece{Index: at, Len: 1, Mask: 0xff})
		n, err := p.trace(view.Bindings[entry.Index], at+1, entry.Name)
		if err != nil {
			return entry.Failed(at, err)
		}
		at += 1 + n
	}
	return nil
}

// trace adds the parts of the message at start, with name at the head of their paths.
func (p *Packet) trace(b *bind.Binding, start int, name string) (int, error) {
	return b.Trace(p.data[start:], name, func(s engine.Part) {
		for i := range s.Pieces {
			s.Pieces[i].Index += start
		}
		path, value := describe(s)
		p.add(path, value, s.Pieces...)
	})
}

// describe returns the path and the value of a part, as they are shown.
func describe(s engine.Part) (path, value string) {
	path = pathOf(s.Path)
	switch s.Role {
	case engine.Padding:
		return "", "unused"
	case engine.Length:
		return path, "length " + s.Text
	case engine.Case:
		return path, "case " + s.Text
	case engine.End:
		return path, "end, after " + s.Text
	case engine.Value, engine.Header, engine.Edit:
	}
	return path, printable(s.Text)
}

func (p *Packet) add(path, value string, pieces ...engine.Piece) {
	p.Parts = append(p.Parts, Part{path, value, countBits(pieces), pieces})
}

// finish gives the bits that no part has to a last one.
func (p *Packet) finish(err error) *Packet {
	left := bytes.Repeat([]byte{0xff}, len(p.data))
	for _, part := range p.Parts {
		part.eachByte(func(index int, mask uint8) { left[index] &^= mask })
	}
	var pieces []engine.Piece
	for i, mask := range left {
		if last := len(pieces) - 1; mask == 0xff && last >= 0 && left[i-1] == 0xff {
			pieces[last].Len++
		} else if mask != 0 {
			pieces = append(pieces, engine.Piece{Index: i, Len: 1, Mask: mask})
		}
	}
	p.Err = err
	if pieces != nil {
		p.add("", "not decoded", pieces...)
	}
	return p
}

func (part Part) eachByte(do func(index int, mask uint8)) {
	for _, piece := range part.pieces {
		for i := range piece.Len {
			do(piece.Index+i, piece.Mask)
		}
	}
}

// String returns a table of the parts. Whole bytes are in hex, and bits stand
// at their places in a byte, with bit 0 on the right.
func (p *Packet) String() string {
	const perRow = 8
	var t table
	t.add("Byte\tData\tField\tValue")
	for _, part := range p.Parts {
		label := part.Path + "\t" + part.Value
		if part.Bits == 0 {
			t.add("\t\t%s", label)
		}
		for _, piece := range part.pieces {
			at := piece.Index
			for row := range slices.Chunk(p.data[at:at+piece.Len], perRow) {
				t.add("%d\t%s\t%s", at, show(row, piece.Mask), label)
				at += perRow
				label = "\t"
			}
		}
	}
	if p.Err != nil {
		return t.String() + "Stopped: " + printable(p.Err.Error()) + "\n"
	}
	return t.String()
}

func show(data []byte, mask uint8) string {
	if mask == 0xff {
		return fmt.Sprintf("% x", data)
	}
	digits := fmt.Appendf(nil, "%08b", data[0])
	for i := range digits {
		if mask&(0x80>>i) == 0 {
			digits[i] = '.'
		}
	}
	return string(digits)
}
