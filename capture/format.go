// Package capture records what connections send and receive, and reads that back.
//
// A [Writer] is a [pipe.Tap]:
//
//	recorder, err := capture.Create("game.pkcap", 100<<20)
//	server, err := pipe.NewServer(Game, pipe.Config{Tap: recorder})
//
// [Read] gives the records of a capture, and [Replay] gives its packets to the
// handlers of a Mux. Package inspect lists and profiles them.
//
// A capture holds all that players sent and were sent, in the clear, even if the
// connection was encrypted: passwords, tokens, chat and addresses. Guard it as you
// guard those.
//
// docs/captures.md is the manual, and docs/formats/captures.md specifies the bytes.
package capture

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/protocol"
)

// ErrIncomplete says that a capture lacks something that its tap was shown. The text
// of the error says what, and why.
var ErrIncomplete = errors.New("capture: incomplete")

// A capture is blocks, each with a size and a checksum. The first byte of a block's
// body is its kind. Kinds 1 to 5 are events, and are those of pipe.EventKind.
const (
	kindLost  = 6
	kindStop  = 7
	kindStart = 'p'
)

// magic is how every part of a capture starts: the size and the kind of its first block, and a
// name. The number of the format follows it, and a later format may change all that follows that.
const magic = "\x12pkcap"

const formatNumber = 1

// The flags of an event.
const (
	flagDatagram = 1 << iota
	flagAfterGap
	flagServer
)

// The reasons in a stop block.
const (
	stopClosed = iota
	stopFull
	stopContinued // The next part follows.
)

const (
	// maxBody is the bytes of the longest body of a block.
	maxBody = 8 << 20

	// maxOpen is how many connections may have begun and not ended. It bounds a reader's memory.
	maxOpen = 1 << 14

	// maxText is the bytes of the longest error or address.
	maxText = 1024

	checksumSize = 4
)

// The structs below are the bodies of blocks, or their starts.

type start struct {
	Name   [5]byte // with the kind
	Format uint8
	Time   int64 // in microseconds since 1970; the same in every part
	Part   uint32
}

type eventHead struct {
	Kind, Flags uint8
	Conn        uint64 `pk:"uvarint"`
	Time        int64  `pk:"varint"` // in microseconds since the start
}

// A beginning follows the head of a connection's first event.
type beginning struct {
	Version uint32    `pk:"uvarint"`
	Address string    `pk:"maxlen=1024"`
	Pipes   []listing `pk:"maxlen=256"`
}

type listing struct {
	Code        uint8
	Fingerprint uint64
	Name        string `pk:"len=uint8"`
}

// A reason follows the head of a refusal, and of a connection's last event.
type reason struct {
	Text string `pk:"maxlen=1024"`
}

type loss struct {
	Kind    uint8
	Records uint64 `pk:"uvarint"`
}

// A registry of their own keeps users' translators and limits out of these.
var (
	ownRegistry = pk.WithRegistry(pk.NewRegistry())

	starts     = pk.MustCompile[start](ownRegistry)
	eventHeads = pk.MustCompile[eventHead](ownRegistry)
	beginnings = pk.MustCompile[beginning](ownRegistry)
	reasons    = pk.MustCompile[reason](ownRegistry)
	losses     = pk.MustCompile[loss](ownRegistry)
)

// mustAppend is for the values of this file, which a Writer keeps within their tags.
func mustAppend[T any](dst []byte, codec *pk.Codec[T], v *T) []byte {
	dst, err := codec.Append(dst, v)
	if err != nil {
		panic(err)
	}
	return dst
}

// appendBlock appends the block whose body is head followed by tail.
func appendBlock(dst, head, tail []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(head)+len(tail)))
	bodyStart := len(dst)
	dst = append(dst, head...)
	dst = append(dst, tail...)
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[bodyStart:]))
}

// shortened returns text, cut to maxText with a mark if it is longer.
func shortened(text string) string {
	const mark = "…"
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText-len(mark)], "") + mark
}

func listingsOf(view *protocol.View) (listings []listing) {
	for i, entry := range view.Table.Entries() {
		if binding := view.Bindings[i]; binding != nil {
			listings = append(listings, listing{entry.Code, binding.Fingerprint(), entry.Name})
		}
	}
	return listings
}
