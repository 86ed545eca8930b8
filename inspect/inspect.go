// Package inspect shows where a type's bits go, and how to spend fewer.
//
// [LayoutOf] describes a type, [Dump] takes a packet apart, [ProfileOf] adds up
// the bits of sample values, and [Suggest] finds better tags for them.
// [ListCapture] and [ProfileCapture] take apart and add up real traffic. Each
// result can be printed. They all read the schema and watch the decoder that
// package pk uses.
//
// Text that comes from a packet is escaped for a terminal. For a web page, use
// [Packet.SVG], or escape the text as HTML.
package inspect

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind"
	"github.com/pkwire/pk/internal/engine"
)

func bindingOf[T any](settings bind.Settings) (*bind.Binding, error) {
	return settings.Bind(reflect.TypeFor[T](), bind.Alone)
}

// forSamples returns settings with no memory limit: samples are no stranger's.
func forSamples(opts []pk.Option) bind.Settings {
	settings := bind.Resolve(opts)
	settings.Limits.Memory = math.MaxInt
	return settings
}

// traceSamples encodes each sample, reports its parts, and returns the sum of
// their lengths.
func traceSamples[T any](b *bind.Binding, samples []T, emit func(engine.Part)) (total int, err error) {
	var message []byte
	for i := range samples {
		if message, err = b.Append(message[:0], &samples[i]); err == nil {
			_, err = b.Trace(message, b.Schema.Name(), emit)
		}
		if err != nil {
			return 0, fmt.Errorf("inspect: sample %d: %w", i, err)
		}
		total += len(message)
	}
	return total, nil
}

func countBits(pieces []engine.Piece) (n int) {
	for _, p := range pieces {
		n += p.Len * bits.OnesCount8(p.Mask)
	}
	return n
}

// pathOf returns a part's path as it is shown.
func pathOf(path string) string {
	if path == "" {
		return "(value)"
	}
	return printable(strings.TrimPrefix(path, "."))
}

// printable escapes whatever could move a cursor, or reorder or hide text.
func printable(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if char := text[:size]; strconv.IsPrint(r) && utf8.ValidString(char) {
			b.WriteString(char)
		} else {
			b.WriteString(strings.Trim(strconv.Quote(char), `"`))
		}
		text = text[size:]
	}
	return b.String()
}

// A table is rows of cells that are separated by tabs.
type table struct{ rows strings.Builder }

func (t *table) add(format string, args ...any) { fmt.Fprintf(&t.rows, format+"\n", args...) }

func (t *table) String() string {
	var aligned, trimmed strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = w.Write([]byte(t.rows.String())) // a strings.Builder cannot fail
	_ = w.Flush()
	for _, line := range strings.Split(strings.TrimSuffix(aligned.String(), "\n"), "\n") {
		trimmed.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return trimmed.String()
}
