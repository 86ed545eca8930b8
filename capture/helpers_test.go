package capture_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"testing"
	"time"

	"github.com/pkwire/pk/capture"
	"github.com/pkwire/pk/internal/testutil"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pipe/pipetest"
)

var (
	background = context.Background()

	notes   = pipe.Define[uint8]("note", 1)
	minimal = pipe.MustProtocol(pipe.List(notes))
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func connect(t testing.TB, of *pipe.Protocol, conditions pipetest.Conditions) (client, server *pipe.Conn) {
	link := pipetest.NewLink(1, conditions)
	t.Cleanup(link.Close)
	client, server, err := link.Connect(background, of, pipe.Config{MaxDelay: -1, Timeout: time.Minute})
	check(err)
	return client, server
}

// begin starts a connection of the minimal protocol in w, and returns what takes its later events.
func begin(t testing.TB, w *capture.Writer) func(pipe.Event) {
	_, server := connect(t, minimal, pipetest.Conditions{})
	see := w.Watch(server)
	see(pipe.Event{Kind: pipe.EventBegan})
	return see
}

func sent(packet ...byte) pipe.Event { return pipe.Event{Kind: pipe.EventSent, Packet: packet} }

func readAll(r io.Reader, of *pipe.Protocol) (records []capture.Record, err error) {
	for record, err := range capture.Read(r, of) {
		if err != nil {
			return records, err
		}
		record.Packet = bytes.Clone(record.Packet)
		records = append(records, record)
	}
	return records, nil
}

func lines(records []capture.Record) (lines []string) {
	for _, r := range records {
		line := fmt.Sprintf("%d %v", r.Conn.ID, r.Kind)
		if len(r.Packet) > 0 {
			line += fmt.Sprintf(" %x", r.Packet)
		}
		if r.Datagram {
			line += " by datagram"
		}
		if r.AfterGap {
			line += " after a gap"
		}
		if r.Err != nil {
			line += ": " + r.Err.Error()
		}
		lines = append(lines, line)
	}
	return lines
}

// blocks returns the blocks that have the given bodies, which are in hex. It follows docs/formats/captures.md.
func blocks(bodies ...string) (file []byte) {
	for _, body := range bodies {
		file = appendBlock(file, testutil.Hex(body))
	}
	return file
}

func appendBlock(file, body []byte) []byte {
	file = binary.AppendUvarint(file, uint64(len(body)))
	file = append(file, body...)
	return binary.LittleEndian.AppendUint32(file, crc32.ChecksumIEEE(body))
}
