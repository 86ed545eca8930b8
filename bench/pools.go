package main

import (
	"math/rand/v2"
	"time"

	"github.com/pkwire/pk"
)

// The pools are large enough that a branch predictor cannot learn them by heart.
const (
	smallPool = 16384
	largePool = 256
)

func pool[T any](size int, one func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(1, uint64(size)))
	values := make([]T, size)
	for i := range values {
		values[i] = one(r)
	}
	return values
}

func percent(r *rand.Rand, n int) bool { return r.IntN(100) < n }

func text(r *rand.Rand, least, most int) string {
	b := make([]byte, least+r.IntN(most-least+1))
	for i := range b {
		b[i] = 'a' + byte(r.IntN(26))
	}
	return string(b)
}

func newTile(r *rand.Rand) Tile {
	t := Tile{Light: -1, CanWalkOn: percent(r, 70), CanSeePast: percent(r, 80)}
	if !percent(r, 60) {
		t.Graphic1 = int16(1 + r.IntN(32767))
	}
	if !percent(r, 85) {
		t.Graphic2 = int16(1 + r.IntN(32767))
	}
	if !percent(r, 90) {
		t.Light = r.Int32N(1 << 24)
	}
	return t
}

func newVector(r *rand.Rand) Vector {
	return Vector{X: r.Float32()*1000 - 500, Y: r.Float32()*1000 - 500, Z: r.Float32() * 100}
}

func newPhysicsState(r *rand.Rand) PhysicsState {
	return PhysicsState{Position: newVector(r), Velocity: newVector(r), Spin: newVector(r), Force: newVector(r)}
}

func newChat(r *rand.Rand) Chat { return Chat{Text: text(r, 5, 60), Color: uint8(r.IntN(16))} }

func newPerson(r *rand.Rand) Person {
	return Person{
		Name: text(r, 8, 20), Phone: text(r, 10, 10), Born: time.UnixMicro(r.Int64N(1.7e15)).UTC(), // Avro keeps microseconds
		Siblings: r.IntN(5), Spouse: percent(r, 50), Money: r.Float64() * 1e5,
	}
}

func newSnapshot(r *rand.Rand) Snapshot {
	s := Snapshot{Tick: r.Uint32N(1e6), Entities: make([]Entity, 64)}
	for i := range s.Entities {
		s.Entities[i] = Entity{
			ID: r.Uint32N(4096), Position: newVector(r), Yaw: r.Float32() * 360, Health: uint8(r.IntN(101)), Weapon: uint8(r.IntN(8)),
			Alive: percent(r, 90), Crouching: percent(r, 20), Firing: percent(r, 30),
		}
		if !percent(r, 90) {
			s.Entities[i].Name = text(r, 4, 12)
		}
	}
	return s
}

// quantisedEntity is Entity with its position in centimetres, and a rotation
// in place of its yaw.
type quantisedEntity struct {
	ID                       uint32
	Position                 pk.Vector3    `pk:"min=-500,max=500,step=0.01"`
	Rotation                 pk.Quaternion `pk:"quat32"`
	Health, Weapon           uint8
	Alive, Crouching, Firing bool
	Name                     string `pk:"omitzero"`
}

type quantisedSnapshot struct {
	Tick     uint32
	Entities []quantisedEntity
}

func newRotation(r *rand.Rand) pk.Quaternion {
	return pk.Quaternion{X: float32(r.NormFloat64()), Y: float32(r.NormFloat64()), Z: float32(r.NormFloat64()), W: float32(r.NormFloat64())}
}

func newQuantisedSnapshot(r *rand.Rand) quantisedSnapshot {
	plain := newSnapshot(r)
	s := quantisedSnapshot{Tick: plain.Tick}
	for _, e := range plain.Entities {
		at := pk.Vector3{X: e.Position.X, Y: e.Position.Y, Z: e.Position.Z}
		s.Entities = append(s.Entities, quantisedEntity{e.ID, at, newRotation(r), e.Health, e.Weapon, e.Alive, e.Crouching, e.Firing, e.Name})
	}
	return s
}
