package conformance_test

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/conformance"
)

// FuzzInput gives any bytes to many types, as a message and as a delta. Either
// they are refused, and all that the docs say is left alone is as it was, or they
// make a value that its type allows.
func FuzzInput(f *testing.F) {
	subjects := slices.Concat(declared(), conformance.Mixed(0, 20), conformance.Wide(0, 20))
	for i, subject := range subjects {
		message, delta := conformance.Seeds(f, subject)
		f.Add(uint8(i), message)
		f.Add(uint8(i), delta)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		conformance.Input(t, conformance.Builtin, subjects[int(which)%len(subjects)], data)
	})
}

// An order has one of most of the rules that docs/format.md gives a decoder.
type order struct {
	Urgent bool
	Kind   uint8    `pk:"min=1,max=5"`
	Magic  uint8    `pk:"const=7"`
	Paid   bool     `pk:"bool"`
	Price  uint16   `pk:"uvarint"`
	Note   string   `pk:"maxlen=3"`
	Items  []uint16 `pk:"uint16,len=uint8,maxlen=2,min=0,max=999,check"`
	Draft  string   `pk:"-"`
}

// readOrder is a decoder that is written from docs/format.md, and shares no code with pk.
func readOrder(data []byte) (o order, ok bool) {
	if len(data) < 3 {
		return o, false
	}
	flags, rest := data[0], data[3:]
	o.Urgent = flags&1 != 0
	o.Kind = flags>>1&7 + 1
	o.Magic = data[1]
	o.Paid = data[2] == 1
	if flags>>4 != 0 || o.Kind > 5 || o.Magic != 7 || data[2] > 1 {
		return o, false
	}

	price, size := binary.Uvarint(rest)
	isShortest := size == len(binary.AppendUvarint(nil, price))
	if !isShortest || price > 0xffff {
		return o, false
	}
	o.Price = uint16(price)
	rest = rest[size:]

	if len(rest) == 0 || rest[0] > 3 || len(rest) < 1+int(rest[0]) {
		return o, false
	}
	o.Note = string(rest[1 : 1+rest[0]])
	rest = rest[1+rest[0]:]

	if len(rest) == 0 || rest[0] > 2 || len(rest) != 1+2*int(rest[0]) {
		return o, false
	}
	for item := range slices.Chunk(rest[1:], 2) {
		o.Items = append(o.Items, binary.LittleEndian.Uint16(item))
	}
	return o, !slices.ContainsFunc(o.Items, func(item uint16) bool { return item > 999 })
}

// FuzzRefusal requires that pk refuses exactly the input that readOrder refuses.
func FuzzRefusal(f *testing.F) {
	greatest := []byte{0b100_1, 7, 1, 0xff, 0xff, 3, 3, 'a', 'b', 'c', 2, 0xe7, 3, 0xe7, 3}
	for i := range greatest {
		f.Add(greatest[:i+1])
		for _, step := range []byte{1, 2, 0x10, 0xff} {
			changed := slices.Clone(greatest)
			changed[i] += step
			f.Add(changed)
		}
	}
	codecs := []*pk.Codec[order]{pk.MustCompile[order](), pk.MustCompile[order](conformance.General())}
	f.Fuzz(func(t *testing.T, data []byte) {
		want, isValid := readOrder(data)
		want.Draft = "kept"
		for _, codec := range codecs {
			input, got := slices.Clone(data), order{Draft: "kept"}
			err := codec.Unmarshal(input, &got)
			require.Equal(t, data, input)
			if isValid {
				require.NoError(t, err)
				require.Equal(t, want, got)
			} else {
				require.ErrorAs(t, err, new(*pk.Error))
				require.Equal(t, "kept", got.Draft)
			}
		}
	})
}
