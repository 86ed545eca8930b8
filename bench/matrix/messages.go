package matrix

import (
	"fmt"
	"math/rand/v2"
)

//msgp:tuple Update Vessel Helm Pose Patch Player Stack Powers Ship Lobby Seat Input Bodies Body Point Turn Scores
//msgp:maps binkeys

// An Update is what a naval game sends each tick, in the manner of mk48.io.
type Update struct {
	Vessels []Vessel
	Score   uint32
	Reach   float32
	Patches []Patch
}

// These are the parts of an Update.
type (
	Vessel struct {
		Harm    uint8  `pk:"default=0"`
		ID      uint32 `pk:"uvarint"`
		Class   *uint8 `pk:"bits=4"`
		Helm    Helm
		Captain *uint16
		Loaded  []bool
		Pose    Pose
		Guns    []uint16
	}
	Helm struct {
		Course uint16
		Dive   bool
		Speed  int16
	}
	Pose struct {
		Height  int8
		Heading uint16
		Place   [2]float32
		Speed   int16
	}
	Patch struct {
		Column, Row int8
		Heights     []byte
	}
)

// A Player is a saved character, in the manner of Minecraft.
type Player struct {
	Mode   uint8 `pk:"bits=2"`
	Points int64 `pk:"varint"`
	Realm  string
	Held   Stack
	Bed    *string
	Hunger float32
	Rank   uint32 `pk:"uvarint"`
	Pack   []Stack
	Powers Powers
	Known  []string
	At     [3]float64
}

// These are the parts of a Player.
type (
	Stack struct {
		Amount int8
		Place  uint8
		Item   string
	}
	Powers struct {
		Ground, Air                        float32
		CanFly, Aloft, Immune, Edits, Fast bool
	}
)

// A Ship is a small message of ranged integers.
type Ship struct {
	Hull   uint8    `pk:"min=0,max=5"`
	At     [3]int32 `pk:"min=-8388608,max=8388608"`
	Turn   [4]int16 `pk:"min=-1024,max=1024"`
	Drift  [3]int32 `pk:"min=-2097152,max=2097152"`
	Lights uint8    `pk:"bits=4,default=0"`
	Side   uint8    `pk:"min=0,max=2"`
	Armour int16    `pk:"min=0,max=1000"`
	Engine int8     `pk:"min=0,max=100"`
}

// A Lobby has maps, and no tags.
type Lobby struct {
	Title string
	Seats map[string]Seat
	Rules map[string]int
}

// A Seat is one player in a Lobby.
type Seat struct {
	Nick      string
	Rank, Lag int
	Ready     bool
}

// An Input is what a player sends each tick.
type Input struct {
	Tick          uint32  `pk:"uvarint"`
	Side, Forward float32 `pk:"min=-1,max=1,bits=8"`
	Yaw           float32 `pk:"min=0,max=360,bits=12,wrap"`
	Pitch         float32 `pk:"float16"`
	Slot          uint8   `pk:"oneof=0|1|2|7"`
	Jump, Fire    bool
}

// Bodies are what a physics game sends each tick.
type Bodies struct {
	Tick uint32
	List []Body
}

// These are the parts of Bodies.
type (
	Body struct {
		ID       uint16
		Position Point `pk:"min=-512,max=512,step=0.01"`
		Rotation Turn  `pk:"quat32"`
		Velocity Point `pk:"float16"`
	}
	Point struct{ X, Y, Z float32 }
	Turn  struct{ X, Y, Z, W float32 }
)

// Scores has maps of 100 entries.
type Scores struct {
	ByName map[string]int32
	ByID   map[uint32]uint16
}

// Messages returns the ordinary messages.
func Messages() []Message {
	return []Message{
		messageOf(largeMessages, newUpdate), messageOf(largeMessages, newPlayer), messageOf(smallMessages, newShip),
		messageOf(largeMessages, newLobby), messageOf(smallMessages, newInput),
		messageOf(largeMessages, newBodies), messageOf(largeMessages, newScores),
	}
}

func newUpdate(r *rand.Rand) Update {
	patch := func(r *rand.Rand) Patch { return Patch{3, 4, make([]byte, 20+r.IntN(200))} }
	return Update{several(r, 5+r.IntN(35), newVessel), r.Uint32N(5000), 1500, several(r, r.IntN(3), patch)}
}

func newVessel(r *rand.Rand) Vessel {
	speed := below[int16](900)
	v := Vessel{
		Harm: uint8(r.IntN(2) * r.IntN(200)), ID: r.Uint32N(2000), Helm: Helm{whole[uint16](r), r.IntN(10) == 0, speed(r)},
		Pose: Pose{Heading: whole[uint16](r), Place: [2]float32{750 * r.Float32(), 750 * r.Float32()}, Speed: speed(r)},
	}
	if inSight := r.IntN(10) < 7; inSight {
		v.Class, v.Captain = new(uint8(r.IntN(10))), new(uint16(r.IntN(100)))
		v.Loaded, v.Guns = several(r, 2+r.IntN(18), coin), several(r, r.IntN(5), whole[uint16])
	}
	return v
}

func newPlayer(r *rand.Rand) Player {
	stack := func(r *rand.Rand) Stack { return Stack{int8(r.IntN(64)), uint8(r.IntN(36)), word(r)} }
	return Player{
		Mode: uint8(r.IntN(4)), Points: r.Int64N(1e6), Realm: word(r), Held: stack(r), Bed: new(word(r)), Hunger: r.Float32(), Rank: r.Uint32N(200),
		Pack: several(r, r.IntN(40), stack), Powers: Powers{Ground: 1, Air: 2, CanFly: true, Immune: coin(r), Edits: true},
		Known: several(r, r.IntN(30), word), At: [3]float64{4, 5, 6},
	}
}

func newShip(r *rand.Rand) Ship {
	s := Ship{Hull: uint8(r.IntN(6)), Lights: uint8(r.IntN(3)), Side: uint8(r.IntN(3)), Armour: int16(r.IntN(1001)), Engine: int8(r.IntN(101))}
	for axis := range s.At {
		s.At[axis], s.Turn[axis], s.Drift[axis] = r.Int32N(1<<24)-1<<23, int16(r.IntN(2048)-1024), r.Int32N(1<<22)-1<<21
	}
	return s
}

func newLobby(r *rand.Rand) Lobby {
	l := Lobby{Title: word(r), Seats: map[string]Seat{}, Rules: map[string]int{}}
	for seat := range 8 {
		l.Seats[fmt.Sprint(word(r), seat)] = Seat{word(r), r.IntN(100), r.IntN(200), seat%2 == 0}
		l.Rules[word(r)] = r.IntN(1000)
	}
	return l
}

func newInput(r *rand.Rand) Input {
	return Input{
		Tick: r.Uint32N(100_000), Side: r.Float32(), Forward: -r.Float32(), Yaw: 360 * r.Float32(), Pitch: r.Float32(),
		Slot: uint8(r.IntN(3)), Jump: r.IntN(9) == 0, Fire: r.IntN(3) == 0,
	}
}

func newBodies(r *rand.Rand) Bodies {
	point := func(reach float32) Point {
		return Point{reach * (2*r.Float32() - 1), reach * (2*r.Float32() - 1), reach * (2*r.Float32() - 1)}
	}
	body := func(r *rand.Rand) Body {
		b := Body{ID: whole[uint16](r), Position: point(500), Rotation: Turn(rotation(r))}
		if isMoving := r.IntN(4) > 0; isMoving {
			b.Velocity = point(30)
		}
		return b
	}
	return Bodies{r.Uint32N(1e6), several(r, 8+r.IntN(48), body)}
}

func newScores(r *rand.Rand) Scores {
	s := Scores{ByName: map[string]int32{}, ByID: map[uint32]uint16{}}
	for len(s.ByName) < 100 {
		s.ByName[fmt.Sprint(word(r), r.IntN(1000))] = r.Int32N(100_000)
	}
	for len(s.ByID) < 100 {
		s.ByID[r.Uint32N(1e6)] = uint16(r.IntN(1000))
	}
	return s
}
