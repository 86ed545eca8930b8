package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/frame"
	"github.com/pkwire/pk/internal/protocol"
	"github.com/pkwire/pk/pipe"
)

// A Record is one event of a capture, as the tap saw it. Its Packet is valid until the
// next record. Its Err has only the text of the original, which may be a stranger's.
type Record struct {
	pipe.Event
	Conn *Connection // the same for all the records of a connection
}

// A Connection is one connection of a capture.
type Connection struct {
	ID       uint64 // counts the capture's connections from 1
	Version  int    // of the protocol
	IsServer bool   // The tapped end was the server's.
	Address  string // the peer's, or empty; in a forged capture it is any text

	view *protocol.View
}

// Read returns the records of a capture, in order. It streams them from r, in bounded
// memory whatever r holds. Each connection has an EventBegan first.
//
// An error comes last, after every record that is whole. It matches:
//
//   - [ErrIncomplete], if the capture is torn, has reached its limit, or lacks records;
//   - [pk.ErrInvalid], if it is damaged, or is no capture that this release can read;
//   - [pipe.ErrMismatch], if a connection did not speak a version of the protocol.
//
// Any other error is r's.
func Read(r io.Reader, of *pipe.Protocol) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		in, err := newReader(r, of)
		for err == nil {
			var record Record
			record, err = in.next()
			if err == nil && !yield(record, nil) {
				return
			}
		}
		if !errors.Is(err, errWhole) {
			yield(Record{}, err)
		}
	}
}

// errWhole ends a capture that lacks nothing.
var errWhole = errors.New("the capture has ended")

type reader struct {
	frames *frame.Reader
	newest *protocol.View
	open   map[uint64]*Connection
	offset int64 // of the next block

	start      start
	hasStarted bool
	firstPart  uint32
	lost       uint64 // records
	hasStopped bool   // The last block was a stop block.
	stopReason byte
}

func newReader(r io.Reader, of *pipe.Protocol) (*reader, error) {
	newest, err := protocol.TableOf(of).Newest()
	if err != nil {
		return nil, fmt.Errorf("capture: %w", err)
	}
	in := bufio.NewReader(r)
	head, err := in.Peek(len(magic) + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("capture: %w", err)
	}
	if !strings.HasPrefix(magic, string(head[:min(len(head), len(magic))])) {
		return nil, fmt.Errorf("capture: %w: it does not start as a capture does", pk.ErrInvalid)
	}
	if len(head) > len(magic) && head[len(magic)] != formatNumber {
		return nil, fmt.Errorf("capture: %w: it has format %d, and this release reads format %d", pk.ErrInvalid, head[len(magic)], formatNumber)
	}
	return &reader{frames: frame.NewReader(in), newest: newest, open: map[uint64]*Connection{}}, nil
}

// next returns the next record, or why there is none.
func (r *reader) next() (Record, error) {
	for {
		at := r.offset
		body, err := r.block()
		var record Record
		if err == nil {
			record, err = r.parse(body)
		}
		if err != nil {
			return Record{}, r.ending(at, err)
		}
		if record.Conn != nil {
			return record, nil
		}
	}
}

// block returns the body of the next block.
func (r *reader) block() ([]byte, error) {
	size, err := r.frames.Length()
	if err != nil {
		return nil, err
	}
	if size == 0 || size > maxBody {
		return nil, fmt.Errorf("%w: a block claims %d bytes", pk.ErrInvalid, size)
	}
	data, err := r.frames.Next(size + checksumSize)
	if err != nil {
		return nil, err
	}
	body := data[:size:size]
	if crc32.ChecksumIEEE(body) != binary.LittleEndian.Uint32(data[size:]) {
		return nil, fmt.Errorf("%w: a block's checksum is wrong", pk.ErrInvalid)
	}
	sizeOfSize := (bits.Len(uint(size)) + 6) / 7
	r.offset += int64(sizeOfSize + len(data))
	return body, nil
}

// ending returns the last error of Read, given what went wrong with the block at an offset.
func (r *reader) ending(offset int64, err error) error {
	var lacks []string
	if r.firstPart > 0 {
		lacks = append(lacks, "its oldest packets were dropped to keep within its limit")
	}
	if r.lost > 0 {
		lacks = append(lacks, leftOut(r.lost))
	}
	say := func(last string) string { return strings.Join(append(lacks, last), "; ") }

	isAtEnd := err == io.EOF //nolint:errorlint // A frame.Reader gives a bare io.EOF between blocks.
	switch {
	case isAtEnd && r.hasStopped && r.stopReason == stopContinued:
		return fmt.Errorf("%w: %s", ErrIncomplete, say("it goes on in another file"))
	case isAtEnd && r.hasStopped && r.stopReason == stopFull:
		return fmt.Errorf("%w: %s", ErrIncomplete, say("it reached its limit, and later packets were left out"))
	case isAtEnd && r.hasStopped && lacks != nil:
		return fmt.Errorf("%w: %s", ErrIncomplete, strings.Join(lacks, "; "))
	case isAtEnd && r.hasStopped:
		return errWhole
	case isAtEnd, err == io.ErrUnexpectedEOF: //nolint:errorlint // Likewise inside a block.
		return fmt.Errorf("%w: %s: %w", ErrIncomplete, say(fmt.Sprintf("it is torn after byte %d, or is still being written", offset)), pk.ErrTruncated)
	case errors.Is(err, pk.ErrInvalid):
		return fmt.Errorf("capture: %s: %w", say(fmt.Sprintf("it is damaged from byte %d on", offset)), err)
	default:
		return fmt.Errorf("capture: %w", err)
	}
}

// parse acts on a block. The record has no Conn unless the block is an event to pass on.
// Bytes after the known fields of a block are passed over, so that a later release can add to it.
func (r *reader) parse(body []byte) (Record, error) {
	kind := body[0]
	if kind == kindStart {
		return Record{}, r.parseStart(body)
	}
	if r.hasStopped {
		return Record{}, fmt.Errorf("%w: a block follows the last", pk.ErrInvalid)
	}
	switch {
	case kind >= byte(pipe.EventBegan) && kind <= byte(pipe.EventEnded):
		return r.parseEvent(body)
	case kind == kindLost:
		var l loss
		_, err := consume(losses, body, &l)
		r.lost = max(r.lost+l.Records, r.lost, l.Records) // A sum that wraps must not come to zero.
		return Record{}, err
	case kind == kindStop && (len(body) < 2 || body[1] > stopContinued):
		return Record{}, fmt.Errorf("%w: a stop block has no known reason", pk.ErrInvalid)
	case kind == kindStop:
		r.hasStopped = true
		r.stopReason = body[1]
	}
	return Record{}, nil
}

// consume decodes the start of a body. The body is whole, so any failure is damage, and not a tear.
func consume[T any](codec *pk.Codec[T], body []byte, v *T) (rest []byte, err error) {
	rest, err = codec.Consume(body, v)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", pk.ErrInvalid, err.Error())
	}
	return rest, nil
}

func (r *reader) parseStart(body []byte) error {
	var s start
	if _, err := consume(starts, body, &s); err != nil {
		return err
	}
	isNextPart := r.hasStopped && r.stopReason == stopContinued && s.Format == formatNumber && s.follows(r.start)
	if r.hasStarted && !isNextPart {
		return fmt.Errorf("%w: another capture starts there", pk.ErrInvalid)
	}
	if !r.hasStarted {
		r.firstPart = s.Part
	}
	r.start = s
	r.hasStarted = true
	r.hasStopped = false
	return nil
}

func (r *reader) parseEvent(body []byte) (Record, error) {
	var head eventHead
	rest, err := consume(eventHeads, body, &head)
	if err != nil {
		return Record{}, err
	}
	record := Record{Conn: r.open[head.Conn], Event: pipe.Event{
		Kind:     pipe.EventKind(head.Kind),
		Time:     time.UnixMicro(r.start.Time + head.Time),
		Datagram: head.Flags&flagDatagram != 0,
		AfterGap: head.Flags&flagAfterGap != 0,
	}}
	switch isBeginning := record.Kind == pipe.EventBegan; {
	case isBeginning && record.Conn != nil:
		return Record{}, nil // It is repeated for those who read only this part.
	case isBeginning:
		record.Conn, err = r.begin(head, rest)
		return record, err
	case record.Conn == nil:
		return Record{}, fmt.Errorf("%w: connection %d is not open", pk.ErrInvalid, head.Conn)
	}

	if record.Kind == pipe.EventRefused || record.Kind == pipe.EventEnded {
		var why reason
		rest, err = consume(reasons, rest, &why)
		if why.Text != "" {
			record.Err = errors.New(why.Text)
		}
	}
	if record.Kind == pipe.EventEnded {
		delete(r.open, head.Conn)
	} else {
		record.Packet = rest
	}
	return record, err
}

func (r *reader) begin(head eventHead, rest []byte) (*Connection, error) {
	var b beginning
	if _, err := consume(beginnings, rest, &b); err != nil {
		return nil, err
	}
	if len(r.open) == maxOpen {
		return nil, fmt.Errorf("%w: more than %d connections are open", pk.ErrInvalid, maxOpen)
	}
	c := &Connection{ID: head.Conn, Version: int(b.Version), IsServer: head.Flags&flagServer != 0, Address: b.Address}
	if int64(b.Version) > int64(r.newest.Version) {
		return nil, fmt.Errorf("%w: connection %d speaks version %d, and the protocol's newest is %d", pipe.ErrMismatch, c.ID, b.Version, r.newest.Version)
	}
	view, err := r.newest.At(c.Version)
	if err == nil {
		err = compare(b.Pipes, listingsOf(view))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: in version %d, which connection %d speaks, %w", pipe.ErrMismatch, c.Version, c.ID, err)
	}
	c.view = view
	r.open[c.ID] = c
	return c, nil
}

// compare has the rule of a handshake: a pipe may have been renamed, and nothing else may differ.
func compare(captured, own []listing) error {
	for _, was := range captured {
		byCode := slices.IndexFunc(own, func(l listing) bool { return l.Code == was.Code })
		byName := slices.IndexFunc(own, func(l listing) bool { return l.Name == was.Name })
		switch {
		case byName >= 0 && byName != byCode:
			return fmt.Errorf("%q has code %d in the capture, and %d in the protocol", was.Name, was.Code, own[byName].Code)
		case byCode < 0:
			return fmt.Errorf("the protocol lacks %q (code %d)", was.Name, was.Code)
		case own[byCode].Fingerprint != was.Fingerprint:
			return fmt.Errorf("%q (code %d) carries another type in the capture", was.Name, was.Code)
		}
	}
	for _, is := range own {
		if !slices.ContainsFunc(captured, func(l listing) bool { return l.Code == is.Code }) {
			return fmt.Errorf("the capture lacks %q (code %d)", is.Name, is.Code)
		}
	}
	return nil
}
