// Package savefile stores a value in a small envelope, so that it can be read
// years later, by a program whose struct has grown, and never be misread.
//
// The envelope records the protocol version and the type's fingerprint, and
// checksums everything. docs/formats/saves.md gives its bytes.
package savefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"reflect"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/frame"
)

// A file that cannot be read gives a [*pk.Error] that wraps one of these, each
// of which also matches [pk.ErrInvalid]. A file that is cut off gives [pk.ErrTruncated].
var (
	// ErrNotSave is a file of some other kind.
	ErrNotSave = fmt.Errorf("%w: not a saved file", pk.ErrInvalid)
	// ErrDamaged is a file whose checksum does not match.
	ErrDamaged = fmt.Errorf("%w: the file is damaged", pk.ErrInvalid)
	// ErrNewer is a file from a later version of the protocol, or of this package.
	ErrNewer = fmt.Errorf("%w: the file is from a newer version", pk.ErrInvalid)
	// ErrChanged is a file written from another type, or from this one before
	// it was changed without since or until.
	ErrChanged = fmt.Errorf("%w: the file was written from a different type", pk.ErrInvalid)
)

const (
	magic  = "\x89PKS"
	format = 1

	// The offsets of the header's parts. Any later format keeps the header's
	// size and checksum, so that it is not taken for damage.
	atFormat      = 4
	atVersion     = 5
	atFingerprint = 9
	atLength      = 17
	atChecksum    = 25
	headerSize    = atChecksum + crc32.Size
)

// defaultMemory is far above a packet's limit, since a sparse world saves to few bytes.
const defaultMemory = 256 << 20

var errNoFile = fmt.Errorf("%w (%w)", pk.ErrTruncated, io.EOF)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendChecksum(dst, of []byte) []byte {
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(of, castagnoli))
}

// intact reports whether data ends with the checksum of the rest of it.
func intact(data []byte) bool {
	end := len(data) - crc32.Size
	return crc32.Checksum(data[:end], castagnoli) == binary.LittleEndian.Uint32(data[end:])
}

// Write writes *v to w, in one call of w.Write, or not at all if it cannot be
// encoded. Without [pk.Version], the file records the greatest since or until
// in T, or 1 if there is none.
func Write[T any](w io.Writer, v *T, opts ...pk.Option) error {
	b, err := bind.Resolve(opts).Bind(reflect.TypeFor[T](), bind.Numbered)
	if err != nil {
		return err
	}
	file, err := b.Append(make([]byte, headerSize, 512), v)
	if err != nil {
		return err
	}
	header := append(append(file[:0], magic...), format)
	header = binary.LittleEndian.AppendUint32(header, uint32(b.Version))
	header = binary.LittleEndian.AppendUint64(header, b.Fingerprint())
	header = binary.LittleEndian.AppendUint64(header, uint64(len(file)-headerSize))
	appendChecksum(header, header[atFormat:])
	return frame.WriteAll(w, appendChecksum(file, file[headerSize:]))
}

// Read reads one saved value from r into *v, as [pk.Unmarshal] does, and returns
// the protocol version that wrote it. Fields that did not exist then get their
// defaults. [pk.Version] gives the newest version to accept. Without it, a later
// version than T mentions is accepted only if T is provably the same in it.
//
// Read does not touch *v until the whole envelope has been checked, and reads
// nothing past it. Memory grows with the bytes that arrive, never with the
// length that a file claims; bound a stranger's stream with [io.LimitReader].
// The value may take 256 MiB; lower that with [pk.WithLimits] for uploads.
//
// If r has ended already, the error also matches [io.EOF].
func Read[T any](r io.Reader, v *T, opts ...pk.Option) (version int, err error) {
	settings := bind.Resolve(opts)
	settings.Fallback.Memory = defaultMemory
	b, err := settings.BindRecorded(reflect.TypeFor[T]())
	if err != nil {
		return 0, err
	}
	in := reader{r, b}
	header, err := in.header()
	if err != nil {
		return 0, err
	}
	written := binary.LittleEndian.Uint32(header[atVersion:])
	fingerprint := binary.LittleEndian.Uint64(header[atFingerprint:])
	b, verdict, err := b.Recorded(uint64(written), func(own uint64) bool { return own == fingerprint })
	switch {
	case err != nil:
		return 0, err
	case verdict == bind.Newer, int64(written) > int64(settings.Version):
		return 0, in.Refuse(ErrNewer, atVersion, "it is of version %d, and this program knows up to %d", written, in.Version)
	case verdict == bind.Changed:
		return 0, in.Refuse(ErrChanged, atFingerprint, "its version %d had fingerprint %016x, and this type's has %016x; "+
			"undo the change, or make it with since and until", written, fingerprint, b.Fingerprint())
	}
	message, err := in.message(binary.LittleEndian.Uint64(header[atLength:]))
	if err == nil {
		err = b.Unmarshal(message, v)
	}
	if err != nil {
		return 0, err
	}
	return int(written), nil
}

type reader struct {
	r             io.Reader
	*bind.Binding // for its errors
}

// read returns the next size bytes, or fewer if the input ends.
func (in reader) read(size uint64) (data []byte, torn bool, err error) {
	data, err = io.ReadAll(io.LimitReader(in.r, int64(min(size, math.MaxInt64))))
	if errors.Is(err, io.ErrUnexpectedEOF) { // as from a gzip.Reader
		return data, true, nil
	}
	return data, false, err
}

func (in reader) header() ([]byte, error) {
	header, torn, err := in.read(headerSize)
	if err != nil {
		return nil, err
	}
	start := min(len(header), len(magic))
	marked := string(header[:start]) == magic[:start]
	whole := len(header) == headerSize
	sound := whole && intact(header[atFormat:])
	switch {
	case len(header) == 0 && !torn:
		return nil, in.Refuse(errNoFile, 0, "the input ends where a saved value would start")
	case !marked && !sound:
		return nil, in.Refuse(ErrNotSave, 0, "it starts with %q", header[:start])
	case !whole:
		return nil, in.Refuse(pk.ErrTruncated, len(header), "the file is cut off in its header")
	case !marked || !sound:
		return nil, in.Refuse(ErrDamaged, 0, "its header does not match its checksum")
	case header[atFormat] != format:
		return nil, in.Refuse(ErrNewer, atFormat, "its envelope is of format %d, and this release of pk reads %d", header[atFormat], format)
	}
	return header, nil
}

func (in reader) message(length uint64) ([]byte, error) {
	size := min(length, math.MaxInt64) + crc32.Size
	data, _, err := in.read(size)
	switch {
	case err != nil:
		return nil, err
	case uint64(len(data)) < size:
		return nil, in.Refuse(pk.ErrTruncated, headerSize+len(data), "the file is cut off; its value should take %d bytes", length)
	case !intact(data):
		return nil, in.Refuse(ErrDamaged, headerSize, "its value does not match its checksum")
	}
	return data[:length], nil
}
