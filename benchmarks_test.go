package pk_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/bind/bindtest"
	"github.com/pkwire/pk/pkrpc"
	"github.com/pkwire/pk/savefile"
)

// These benchmarks are for benchstat and profiles. The module in bench compares pk
// with other libraries, and gives the figures in the docs.

// input is what a player sends each tick.
type input struct {
	Tick          uint32  `pk:"uvarint"`
	Side, Forward float32 `pk:"min=-1,max=1,bits=8"`
	Yaw           float32 `pk:"min=0,max=360,bits=12,wrap"`
	Pitch         float32 `pk:"float16"`
	Slot          uint8   `pk:"oneof=0|1|2|7"`
	Jump, Fire    bool
}

type chatLine struct {
	Text  string
	Color uint8
}

type actor struct {
	ID             uint32 `pk:"key"`
	Position       pk.Vector3
	Health, Weapon uint8
	Alive, Firing  bool
	Name           string `pk:"omitzero"`
}

type scene struct {
	Tick   uint32
	Actors []actor
}

// sceneAt returns 64 actors, of which every fourth moves.
func sceneAt(tick uint32) scene {
	s := scene{Tick: tick}
	for id := range uint32(64) {
		a := actor{ID: id, Position: pk.Vector3{X: float32(id), Z: 2}, Health: 100, Alive: true}
		if id%4 == 0 {
			a.Position.Y = float32(tick) / 4
			a.Name = fmt.Sprint("player ", id)
		}
		s.Actors = append(s.Actors, a)
	}
	return s
}

// measure times one operation, which must not fail.
func measure(b *testing.B, name string, operation func() error) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for range b.N {
			if err := operation(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func measureMessage[T any](b *testing.B, v T) {
	codec, message := pk.MustCompile[T](), bindtest.Marshal(b, &v)
	buffer, got := make([]byte, 0, 4096), new(T)
	measure(b, "Marshal", func() error {
		_, err := pk.Marshal(&v)
		return err
	})
	measure(b, "Unmarshal", func() error { return pk.Unmarshal(message, got) })
	measure(b, "Codec.Append", func() error {
		_, err := codec.Append(buffer, &v)
		return err
	})
	measure(b, "Codec.Unmarshal", func() error { return codec.Unmarshal(message, got) })
}

func BenchmarkTile(b *testing.B) {
	measureMessage(b, Tile{Graphic1: 8, Light: -1, CanWalkOn: true, CanSeePast: true})
}

func BenchmarkInput(b *testing.B) {
	measureMessage(b, input{Tick: 70_000, Side: -0.5, Forward: 1, Yaw: 123.4, Pitch: 0.3, Slot: 7, Fire: true})
}

func BenchmarkChat(b *testing.B) { measureMessage(b, chatLine{"Meet me at the north gate.", 3}) }

func BenchmarkScene(b *testing.B) { measureMessage(b, sceneAt(1)) }

func BenchmarkDelta(b *testing.B) {
	codec, base, next := pk.MustCompile[scene](), sceneAt(1), sceneAt(2)
	delta, err := codec.AppendDelta(nil, &base, &next)
	require.NoError(b, err)
	buffer, got := make([]byte, 0, 4096), new(scene)
	measure(b, "AppendDelta", func() error {
		_, err := codec.AppendDelta(buffer, &base, &next)
		return err
	})
	measure(b, "UnmarshalDelta", func() error { return codec.UnmarshalDelta(delta, &base, got) })
}

func BenchmarkStream(b *testing.B) {
	v := sceneAt(1)
	var stream bytes.Buffer
	encoder, decoder := pk.NewEncoder(&stream), pk.NewDecoder(&stream)
	measure(b, "Encode", func() error {
		stream.Reset()
		return encoder.Encode(&v)
	})
	message, got := bindtest.Marshal(b, &v), new(scene)
	measure(b, "Decode", func() error {
		stream.Reset()
		stream.Write(message)
		return decoder.Decode(got)
	})
}

func BenchmarkWord(b *testing.B) {
	type trade struct {
		Item, Count, Price int16 `pk:"bits=10"`
		Selling            bool
	}
	word, v := pk.MustCompileWord[trade, uint32](), trade{300, 5, -20, true}
	packed, err := word.Pack(v)
	require.NoError(b, err)
	measure(b, "Pack", func() error {
		_, err := word.Pack(v)
		return err
	})
	measure(b, "Unpack", func() error {
		_, err := word.Unpack(packed)
		return err
	})
}

func BenchmarkSave(b *testing.B) {
	v, got := sceneAt(1), new(scene)
	var file bytes.Buffer
	require.NoError(b, savefile.Write(&file, &v))
	measure(b, "Write", func() error { return savefile.Write(io.Discard, &v) })
	measure(b, "Read", func() error {
		_, err := savefile.Read(bytes.NewReader(file.Bytes()), got)
		return err
	})
}

func BenchmarkRPC(b *testing.B) {
	codec, v, got := pkrpc.NewCodec(), sceneAt(1), new(scene)
	body, err := codec.Marshal(&v)
	require.NoError(b, err)
	measure(b, "Marshal", func() error {
		_, err := codec.Marshal(&v)
		return err
	})
	measure(b, "Unmarshal", func() error { return codec.Unmarshal(body, got) })
}
