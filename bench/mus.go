package main

import (
	"github.com/mus-format/mus-go/ord"
	"github.com/mus-format/mus-go/raw"
	"github.com/mus-format/mus-go/varint"
)

// mus-go is a kit of primitives from which serializers are written or
// generated. These decode in place, and so reuse the value.

func mus[T any](values []T, size func(*T) int, put func(*T, []byte) int, get func([]byte, *T) (int, error)) contender {
	return newContender("mus-go", values,
		func(b []byte, v *T) ([]byte, error) {
			b, out := extend(b, size(v))
			put(v, out)
			return b, nil
		},
		func(b []byte, v *T) error {
			_, err := get(b, v)
			return err
		})
}

func musSizeTile(v *Tile) int {
	return varint.Int16.Size(v.Graphic1) + varint.Int16.Size(v.Graphic2) + varint.Int32.Size(v.Light) +
		ord.Bool.Size(v.CanWalkOn) + ord.Bool.Size(v.CanSeePast)
}

func musPutTile(v *Tile, b []byte) (n int) {
	n += varint.Int16.Marshal(v.Graphic1, b[n:])
	n += varint.Int16.Marshal(v.Graphic2, b[n:])
	n += varint.Int32.Marshal(v.Light, b[n:])
	n += ord.Bool.Marshal(v.CanWalkOn, b[n:])
	n += ord.Bool.Marshal(v.CanSeePast, b[n:])
	return n
}

func musGetTile(b []byte, v *Tile) (n int, err error) {
	var m int
	v.Graphic1, m, err = varint.Int16.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Graphic2, m, err = varint.Int16.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Light, m, err = varint.Int32.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.CanWalkOn, m, err = ord.Bool.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.CanSeePast, m, err = ord.Bool.Unmarshal(b[n:])
	return n + m, err
}

func musSizeVector(v *Vector) int {
	return raw.Float32.Size(v.X) + raw.Float32.Size(v.Y) + raw.Float32.Size(v.Z)
}

func musPutVector(v *Vector, b []byte) (n int) {
	n += raw.Float32.Marshal(v.X, b[n:])
	n += raw.Float32.Marshal(v.Y, b[n:])
	n += raw.Float32.Marshal(v.Z, b[n:])
	return n
}

func musGetVector(b []byte, v *Vector) (n int, err error) {
	var m int
	v.X, m, err = raw.Float32.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Y, m, err = raw.Float32.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Z, m, err = raw.Float32.Unmarshal(b[n:])
	return n + m, err
}

func musSizePhysicsState(v *PhysicsState) int {
	return musSizeVector(&v.Position) + musSizeVector(&v.Velocity) + musSizeVector(&v.Spin) +
		musSizeVector(&v.Force)
}

func musPutPhysicsState(v *PhysicsState, b []byte) (n int) {
	n += musPutVector(&v.Position, b[n:])
	n += musPutVector(&v.Velocity, b[n:])
	n += musPutVector(&v.Spin, b[n:])
	n += musPutVector(&v.Force, b[n:])
	return n
}

func musGetPhysicsState(b []byte, v *PhysicsState) (n int, err error) {
	var m int
	m, err = musGetVector(b[n:], &v.Position)
	if n += m; err != nil {
		return n, err
	}
	m, err = musGetVector(b[n:], &v.Velocity)
	if n += m; err != nil {
		return n, err
	}
	m, err = musGetVector(b[n:], &v.Spin)
	if n += m; err != nil {
		return n, err
	}
	m, err = musGetVector(b[n:], &v.Force)
	return n + m, err
}

func musSizeChat(v *Chat) int {
	return ord.String.Size(v.Text) + raw.Uint8.Size(v.Color)
}

func musPutChat(v *Chat, b []byte) (n int) {
	n += ord.String.Marshal(v.Text, b[n:])
	n += raw.Uint8.Marshal(v.Color, b[n:])
	return n
}

func musGetChat(b []byte, v *Chat) (n int, err error) {
	var m int
	v.Text, m, err = ord.String.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Color, m, err = raw.Uint8.Unmarshal(b[n:])
	return n + m, err
}

func musSizePerson(v *Person) int {
	return ord.String.Size(v.Name) + ord.String.Size(v.Phone) + raw.TimeUnixNanoUTC.Size(v.Born) +
		varint.Int.Size(v.Siblings) + ord.Bool.Size(v.Spouse) + raw.Float64.Size(v.Money)
}

func musPutPerson(v *Person, b []byte) (n int) {
	n += ord.String.Marshal(v.Name, b[n:])
	n += ord.String.Marshal(v.Phone, b[n:])
	n += raw.TimeUnixNanoUTC.Marshal(v.Born, b[n:])
	n += varint.Int.Marshal(v.Siblings, b[n:])
	n += ord.Bool.Marshal(v.Spouse, b[n:])
	n += raw.Float64.Marshal(v.Money, b[n:])
	return n
}

func musGetPerson(b []byte, v *Person) (n int, err error) {
	var m int
	v.Name, m, err = ord.String.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Phone, m, err = ord.String.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Born, m, err = raw.TimeUnixNanoUTC.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Siblings, m, err = varint.Int.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Spouse, m, err = ord.Bool.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Money, m, err = raw.Float64.Unmarshal(b[n:])
	return n + m, err
}

func musSizeEntity(v *Entity) int {
	return varint.Uint32.Size(v.ID) + musSizeVector(&v.Position) + raw.Float32.Size(v.Yaw) +
		raw.Uint8.Size(v.Health) + raw.Uint8.Size(v.Weapon) + ord.Bool.Size(v.Alive) +
		ord.Bool.Size(v.Crouching) + ord.Bool.Size(v.Firing) + ord.String.Size(v.Name)
}

func musPutEntity(v *Entity, b []byte) (n int) {
	n += varint.Uint32.Marshal(v.ID, b[n:])
	n += musPutVector(&v.Position, b[n:])
	n += raw.Float32.Marshal(v.Yaw, b[n:])
	n += raw.Uint8.Marshal(v.Health, b[n:])
	n += raw.Uint8.Marshal(v.Weapon, b[n:])
	n += ord.Bool.Marshal(v.Alive, b[n:])
	n += ord.Bool.Marshal(v.Crouching, b[n:])
	n += ord.Bool.Marshal(v.Firing, b[n:])
	n += ord.String.Marshal(v.Name, b[n:])
	return n
}

func musGetEntity(b []byte, v *Entity) (n int, err error) {
	var m int
	v.ID, m, err = varint.Uint32.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	m, err = musGetVector(b[n:], &v.Position)
	if n += m; err != nil {
		return n, err
	}
	v.Yaw, m, err = raw.Float32.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Health, m, err = raw.Uint8.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Weapon, m, err = raw.Uint8.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Alive, m, err = ord.Bool.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Crouching, m, err = ord.Bool.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Firing, m, err = ord.Bool.Unmarshal(b[n:])
	if n += m; err != nil {
		return n, err
	}
	v.Name, m, err = ord.String.Unmarshal(b[n:])
	return n + m, err
}

func musSizeSnapshot(v *Snapshot) int {
	n := varint.Uint32.Size(v.Tick) + varint.PositiveInt.Size(len(v.Entities))
	for i := range v.Entities {
		n += musSizeEntity(&v.Entities[i])
	}
	return n
}

func musPutSnapshot(v *Snapshot, b []byte) int {
	n := varint.Uint32.Marshal(v.Tick, b)
	n += varint.PositiveInt.Marshal(len(v.Entities), b[n:])
	for i := range v.Entities {
		n += musPutEntity(&v.Entities[i], b[n:])
	}
	return n
}

func musGetSnapshot(b []byte, v *Snapshot) (n int, err error) {
	if v.Tick, n, err = varint.Uint32.Unmarshal(b); err != nil {
		return n, err
	}
	count, m, err := varint.PositiveInt.Unmarshal(b[n:])
	if n += m; err != nil || count < 0 || count > len(b) {
		return n, errBad
	}
	v.Entities = resize(v.Entities, count)
	for i := 0; i < count && err == nil; i++ {
		m, err = musGetEntity(b[n:], &v.Entities[i])
		n += m
	}
	return n, err
}
