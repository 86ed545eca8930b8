package integration_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color/palette"
	"image/png"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	mc "github.com/Tnze/go-mc/net/packet"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"github.com/pkwire/pk"
)

// fixedType returns a random type that encoding/binary takes.
func fixedType(r *rand.Rand, depth int) reflect.Type {
	leaves := []any{false, int8(0), uint8(0), int16(0), uint16(0), int32(0), uint32(0), int64(0), uint64(0), float32(0), 0.0, pk.Vector3{}}
	switch r.IntN(4*min(depth, 1) + 1) {
	case 1:
		return reflect.ArrayOf(r.IntN(12), fixedType(r, depth-1))
	case 2:
		return reflect.StructOf(fixedFields(r, depth-1))
	default:
		return reflect.TypeOf(leaves[r.IntN(len(leaves))])
	}
}

func fixedFields(r *rand.Rand, depth int) (fields []reflect.StructField) {
	for i := range 1 + r.IntN(6) {
		if fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", i), Type: fixedType(r, depth)}); r.IntN(6) == 0 {
			fields = append(fields, reflect.StructField{Name: "_", PkgPath: "test", Type: fixedType(r, depth)})
		}
	}
	return fields
}

func TestPlainLayoutsAgreeWithEncodingBinary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		for layout, order := range map[string]binary.ByteOrder{"le": binary.LittleEndian, "be": binary.BigEndian} {
			first := reflect.StructField{Name: "_", PkgPath: "test", Type: reflect.TypeFor[struct{}](), Tag: reflect.StructTag(`pk:"layout=` + layout + `"`)}
			typ := reflect.StructOf(append([]reflect.StructField{first}, fixedFields(r, 3)...))
			v, got := reflect.New(typ).Interface(), reflect.New(typ).Interface()
			noise := make([]byte, binary.Size(v))
			for i := range noise {
				noise[i] = byte(r.IntN(2) * r.IntN(127)) // which makes no NaN
			}
			must(binary.Decode(noise, order, v))
			want := must(binary.Append([]byte{}, order, v))
			require.Equal(t, want, must(pk.Marshal(v)), typ)
			require.NoError(t, pk.Unmarshal(want, got))
			require.Equal(t, v, got)
		}
	}
}

type DNSHeader struct {
	_        struct{} `pk:"layout=be"`
	ID       uint16
	Response bool  `pk:"bits=1"`
	Opcode   uint8 `pk:"bits=4"`
	Flags    uint8 `pk:"bits=7"`
	Code     uint8 `pk:"bits=4"`
	Counts   [4]uint16
}

func TestDNSHeaders(t *testing.T) {
	for n := range 1 << 10 {
		theirs := dnsmessage.Header{ID: uint16(n * 61), Response: n&1 != 0, OpCode: dnsmessage.OpCode(n >> 1 & 15), Authoritative: n&32 != 0, RCode: dnsmessage.RCode(n >> 6), CheckingDisabled: true}
		question := dnsmessage.Question{Name: dnsmessage.MustNewName("example.com."), Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
		want := must((&dnsmessage.Message{Header: theirs, Questions: []dnsmessage.Question{question}}).Pack())[:12]
		ours := DNSHeader{ID: theirs.ID, Response: theirs.Response, Opcode: uint8(theirs.OpCode), Flags: uint8(n&32)<<1 | 1, Code: uint8(theirs.RCode), Counts: [4]uint16{1}}
		requireBytes(t, want, ours)
	}
}

func requireBytes[T any](t *testing.T, want []byte, v T) {
	t.Helper()
	require.Equal(t, want, must(pk.Marshal(v)))
	var got T
	require.NoError(t, pk.Unmarshal(want, &got))
	require.Equal(t, v, got)
}

type Handshake struct {
	_       struct{} `pk:"layout=be"`
	_       uint32   `pk:"uvarint,const=0"`
	Version uint32   `pk:"uvarint"`
	Host    string   `pk:"maxlen=255"`
	Port    uint16
	Next    uint32 `pk:"uvarint,oneof=1|2,check"`
}

type (
	statusPacket   any
	statusResponse struct{ JSON string }
	statusPong     struct{ Time int64 }
	status         struct {
		_      struct{}     `pk:"layout=be"`
		Packet statusPacket `pk:"uvarint"`
	}
	position struct {
		_    struct{} `pk:"layout=be"`
		X, Z int32    `pk:"bits=26"`
		Y    int16    `pk:"bits=12"`
	}
)

func init() {
	check(pk.RegisterUnion[statusPacket](pk.ZeroCase[statusResponse](), pk.Case[statusPong](1)))
}

func TestMinecraft(t *testing.T) {
	theirs := func(fields ...mc.FieldEncoder) []byte { return mc.Marshal(0, fields...).Data }
	for _, version := range []int32{47, 767, -1} {
		requireBytes(t, theirs(mc.VarInt(0), mc.VarInt(version), mc.String("mc.example.com"), mc.UnsignedShort(25565), mc.VarInt(1)),
			Handshake{Version: uint32(version), Host: "mc.example.com", Port: 25565, Next: 1})
	}
	requireBytes(t, theirs(mc.VarInt(0), mc.String(`{"é":1}`)), status{Packet: statusResponse{`{"é":1}`}})
	requireBytes(t, theirs(mc.VarInt(1), mc.Long(-5)), status{Packet: statusPong{-5}})
	for r, i := rand.New(rand.NewPCG(1, 2)), 0; i < 1000; i++ {
		p := position{X: r.Int32N(1<<26) - 1<<25, Z: r.Int32N(1<<26) - 1<<25, Y: int16(r.IntN(4096) - 2048)}
		requireBytes(t, theirs(mc.Position{X: int(p.X), Y: int(p.Y), Z: int(p.Z)}), p)
	}
}

func TestPNGChunks(t *testing.T) {
	type chunk struct {
		_    struct{} `pk:"layout=be"`
		Size uint32
		Type string `pk:"count=4"`
		Data []byte `pk:"count=Size"`
		CRC  uint32
	}
	var file, again bytes.Buffer
	check(png.Encode(&file, image.NewPaletted(image.Rect(0, 0, 9, 9), palette.WebSafe)))
	decoder, encoder, types := pk.NewDecoder(bytes.NewReader(file.Bytes()[8:])), pk.NewEncoder(&again), ""
	for {
		var c chunk
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) {
			break
		} else {
			require.NoError(t, errors.Join(err, encoder.Encode(c)))
		}
		require.Equal(t, crc32.ChecksumIEEE(append([]byte(c.Type), c.Data...)), c.CRC)
		types += c.Type
	}
	require.Equal(t, "IHDRPLTEIDATIEND", types)
	require.Equal(t, file.Bytes()[8:], again.Bytes())
}
