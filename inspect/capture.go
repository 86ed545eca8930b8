package inspect

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/engine"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
)

// An Entry is one message of a capture, or a record that has no message, such as the
// beginning of a connection. It may be kept.
type Entry struct {
	capture.Record // has the whole packet

	Pipe  string // empty for bytes that are no pipe's
	Bytes int    // of the message, with its pipe's code

	// Parts has the bits of the message in the order of decoding, inside snapshots and worlds too.
	// Their paths are those of [CaptureProfile.Fields], with each index and each entity's key filled in.
	// A value in brackets is a change to a state that the capture does not have.
	Parts []Part

	// Stopped says why some of the message could not be read, or is nil.
	Stopped error

	values []string // for String
}

// maxParts is the most parts that an Entry lists one by one. A last part has the bits of any others.
const maxParts = 1 << 16

// ListCapture returns the messages of a capture, taken apart. It ends as [capture.Read] does.
//
// It finds a world's models in the capture. Give it any that the capture lacks.
func ListCapture(r io.Reader, of *pipe.Protocol, models ...replica.Model) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		d := newDissector(of, models)
		for record, err := range capture.Read(r, of) {
			if err != nil {
				yield(nil, err)
				return
			}
			record.Packet = bytes.Clone(record.Packet)
			l := lister{entry: &Entry{Record: record}}
			for m := range d.dissect(record, l.add) {
				if !yield(l.finish(m), nil) {
					return
				}
			}
			if len(record.Packet) == 0 && !yield(l.entry, nil) {
				return
			}
		}
	}
}

// A lister makes the entries of one record.
type lister struct {
	entry *Entry // of the present message
	bits  int    // in its parts
}

func (l *lister) add(of *protocol.Entry, part engine.Part, bits int) {
	e := l.entry
	l.bits += bits
	if len(e.Parts) == maxParts {
		e.Parts = append(e.Parts, Part{Value: "further parts"})
		e.values = append(e.values, "(and more)")
	}
	if len(e.Parts) > maxParts {
		e.Parts[maxParts].Bits += bits
		return
	}
	path, text := describe(part)
	e.Parts = append(e.Parts, Part{Path: path, Value: text, Bits: bits})

	value := valueOf(part)
	if value == "" {
		return
	}
	field := strings.TrimPrefix(strings.TrimPrefix(part.Path, of.Name), ".")
	if field != "" {
		value = field + "=" + value
	}
	e.values = append(e.values, printable(value))
}

// valueOf returns the value that a part settles, or "" if it settles none.
func valueOf(part engine.Part) string {
	switch part.Role {
	case engine.Value:
		return part.Text
	case engine.Header:
		if part.Literal == "" && !part.Set {
			return part.Text // It is nil or zero.
		}
		return part.Literal
	case engine.Case:
		return "case " + part.Text
	case engine.Length, engine.End, engine.Padding, engine.Edit:
	}
	return ""
}

// finish returns the entry of a message that has ended, and starts the next entry.
func (l *lister) finish(m message) *Entry {
	e := l.entry
	e.Bytes = m.size
	e.Stopped = m.err
	if m.pipe != nil {
		e.Pipe = m.pipe.Name
	}
	if left := 8*m.size - l.bits; left > 0 {
		e.Parts = append(e.Parts, Part{Value: "not decoded", Bits: left})
	}
	*l = lister{entry: &Entry{Record: e.Record}}
	return e
}

// String returns one line, with no newline. Of a snapshot or a world, it has the values that were sent.
func (e *Entry) String() string {
	words := []string{e.Time.UTC().Format("2006-01-02T15:04:05.000000Z"), fmt.Sprint("#", e.Conn.ID), e.Kind.String()}
	if e.Kind == pipe.EventBegan {
		side := "client"
		if e.Conn.IsServer {
			side = "server"
		}
		words = append(words, fmt.Sprintf("as %s in version %d", side, e.Conn.Version))
		if e.Conn.Address != "" {
			words = append(words, "with", printable(e.Conn.Address))
		}
	}
	if e.Pipe != "" {
		words = append(words, printable(e.Pipe))
	}
	if e.Bytes > 0 {
		words = append(words, fmt.Sprintf("%dB", e.Bytes))
	}
	words = append(words, e.values...)
	if e.Stopped != nil {
		words = append(words, "(stopped: "+printable(e.Stopped.Error())+")")
	}
	if e.Err != nil {
		words = append(words, "(reason: "+printable(e.Err.Error())+")")
	}
	if e.AfterGap {
		words = append(words, "(after a gap)")
	}
	return strings.Join(words, " ")
}
