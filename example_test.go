package pk_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/pkwire/pk"
)

func ExampleMarshal() {
	type Shot struct {
		Weapon   uint8 `pk:"bits=3"`
		Damage   int   `pk:"min=0,max=1000,default=25"`
		Headshot bool
	}
	data, err := pk.Marshal(Shot{Weapon: 5, Damage: 25, Headshot: true})
	fmt.Printf("%08b %v\n", data, err)
	// Output: [00010110] <nil>
}

func ExampleUnmarshal() {
	type Player struct {
		Name   string
		Health int `pk:"min=0,max=100"`
	}
	var player Player
	fmt.Println(pk.Unmarshal([]byte{2, 'B', 'o', 99}, &player), player)

	err := pk.Unmarshal([]byte{2, 'B', 'o', 127}, &player)
	var e *pk.Error
	if errors.As(err, &e) && errors.Is(err, pk.ErrInvalid) {
		fmt.Println("refused", e.Path, "at byte", e.Offset)
	}
	// Output:
	// <nil> {Bo 99}
	// refused Player.Health at byte 3
}

func ExampleCodec() {
	type Entity struct {
		ID       uint32        `pk:"bits=10,key"`
		Position pk.Vector3    `pk:"min=-500|-500|0,max=500|500|100,step=0.02"`
		Rotation pk.Quaternion `pk:"quat32"`
		Health   float32       `pk:"min=0,max=100,step=1,default=100"`
		Weapon   string        `pk:"oneof=knife|pistol|rifle"`
		Firing   bool
	}

	entities := pk.MustCompile[Entity](pk.MaxBytes(525))
	buffer, err := entities.Append(nil, &Entity{Health: 100, Weapon: "knife"})

	most, _ := entities.MaxSize()
	fmt.Println(len(buffer), most, err)
	// Output: 12 13 <nil>
}

func ExampleCodec_AppendDelta() {
	codec := pk.MustCompile[[]uint32]()
	previous, current := []uint32{10, 20, 30, 40}, []uint32{10, 21, 30, 40}
	held := []uint32{10, 20, 30, 40} // what the receiver decoded last

	delta, err := codec.AppendDelta(nil, &previous, &current)
	if err == nil {
		err = codec.UnmarshalDelta(delta, &held, &held) // in place
	}

	fmt.Println(len(delta), held, err)
	// Output: 2 [10 21 30 40] <nil>
}

func ExampleVersion() {
	type Player struct {
		Level  uint8
		Rested bool  `pk:"until=2"`
		Speed  uint8 `pk:"since=2,default=5"`
	}

	old := pk.MustCompile[Player](pk.Version(1))

	var player Player
	err := old.Unmarshal([]byte{1, 42}, &player)
	fmt.Println(player, err)
	// Output: {42 true 5} <nil>
}

type Velocity struct {
	Direction pk.Vector3
	Speed     float32
}

type VelocityTranslator struct{}

func (VelocityTranslator) ToBytes(w *pk.Writer, v Velocity) error {
	pk.Write(w, v.Direction)
	w.WriteFloat16(v.Speed)
	return nil
}

func (VelocityTranslator) FromBytes(r *pk.Reader) (Velocity, error) {
	return Velocity{pk.Read[pk.Vector3](r), r.ReadFloat16()}, nil
}

func ExampleRegisterIn() {
	registry := pk.NewRegistry()
	if err := pk.RegisterIn[Velocity](registry, VelocityTranslator{}); err != nil {
		panic(err)
	}
	data, err := registry.Marshal(Velocity{Speed: 1})

	fmt.Println(len(data), err)
	// Output: 14 <nil>
}

type (
	Command interface{ isCommand() }
	Walk    struct{ Steps uint8 }
	Say     struct{ Text string }
)

func (Walk) isCommand() {}
func (*Say) isCommand() {}

var errCommands = pk.RegisterUnion[Command](pk.Case[Walk](1), pk.Case[*Say](2))

func ExampleRegisterUnion() {
	data, err := pk.Marshal([]Command{Walk{3}, &Say{"hi"}, nil})
	fmt.Printf("% x %v %v\n", data, err, errCommands)
	// Output: 03 01 03 02 02 68 69 00 <nil> <nil>
}

func ExampleWriter() {
	var w pk.Writer
	w.WriteBool(true)
	w.WriteRangedInt(7, 1, 8)
	w.WriteString8("hi")

	r := pk.NewReader(w.Bytes())
	fmt.Println(r.ReadBool(), r.ReadRangedInt(1, 8), r.ReadString8(), w.Err(), r.Finish())
	// Output: true 7 hi <nil> <nil>
}

func ExampleReadCount() {
	r := pk.NewReader([]byte{0xff, 0xff, 0xff, 0xff, 0x07})

	points := make([]pk.Vector2, pk.ReadCount[pk.Vector2](r))
	for i := range points {
		points[i] = pk.Read[pk.Vector2](r)
	}

	fmt.Println(len(points), errors.Is(r.Err(), pk.ErrTruncated))
	// Output: 0 true
}

func ExamplePack32() {
	type Limits struct{ Buy, Sell uint16 }
	word, err := pk.Pack32(Limits{Buy: 1, Sell: 2})
	fmt.Printf("%#08x %v\n", word, err)
	// Output: 0x00020001 <nil>
}

func ExampleWithLimits() {
	strict := pk.MustCompile[[]int64](pk.WithLimits(pk.Limits{Memory: 16, MemoryPerByte: -1}))

	var values []int64
	fmt.Println(errors.Is(strict.Unmarshal(append([]byte{3}, make([]byte, 24)...), &values), pk.ErrLimit))
	// Output: true
}

func ExampleStrict() {
	type Stats struct {
		Health uint16 `pk:"uint16,min=0,max=100"` // takes 7 bits, and not 16
	}
	registry := pk.NewRegistry() // or pk.DefaultRegistry(), for pk.Marshal
	registry.SetStrict(true)
	_, err := registry.Marshal(Stats{})
	fmt.Println(errors.Is(err, pk.ErrType))
	// Output: true
}

func ExampleNewDecoder() {
	var file bytes.Buffer
	for _, turn := range []string{"e4", "e5"} {
		_ = pk.NewEncoder(&file).Encode(turn)
	}

	decoder := pk.NewDecoder(&file)
	var turn string
	err := decoder.Decode(&turn)
	for ; err == nil; err = decoder.Decode(&turn) {
		fmt.Println(turn)
	}
	fmt.Println(errors.Is(err, io.EOF))
	// Output:
	// e4
	// e5
	// true
}

// These bytes are worked out in docs/formats/deltas.md.
func ExampleCodec_AppendDelta_bytes() {
	type Pilot struct {
		X    uint8
		On   bool
		Name string
	}
	base, next := Pilot{10, true, "Ada Lovelace"}, Pilot{13, true, "Ida Lovelace"}

	delta, _ := pk.MustCompile[Pilot]().AppendDelta(nil, &base, &next)
	fmt.Printf("% x\n", delta)
	// Output: 95 62 47 49 02
}
