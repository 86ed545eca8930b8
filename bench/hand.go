package main

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"
)

// This is the baseline: what a careful programmer would write for each message,
// with every length checked, and buffers and slices reused.

var (
	le     = binary.LittleEndian
	errBad = errors.New("bad message")
)

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func done(rest []byte) error {
	if len(rest) != 0 {
		return errBad
	}
	return nil
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func appendTile(b []byte, t *Tile) ([]byte, error) {
	at, flags := len(b), bit(t.CanWalkOn)<<3|bit(!t.CanSeePast)<<4
	b = append(b, 0)
	if t.Graphic1 != 0 {
		b, flags = le.AppendUint16(b, uint16(t.Graphic1)), flags|1
	}
	if t.Graphic2 != 0 {
		b, flags = le.AppendUint16(b, uint16(t.Graphic2)), flags|2
	}
	if t.Light != -1 {
		b, flags = le.AppendUint32(b, uint32(t.Light)), flags|4
	}
	b[at] = flags
	return b, nil
}

func readTile(b []byte, t *Tile) error {
	if len(b) == 0 || b[0] > 31 {
		return errBad
	}
	flags, b := b[0], b[1:]
	*t = Tile{Light: -1, CanWalkOn: flags&8 != 0, CanSeePast: flags&16 == 0}
	if flags&1 != 0 {
		if len(b) < 2 {
			return errBad
		}
		t.Graphic1, b = int16(le.Uint16(b)), b[2:]
	}
	if flags&2 != 0 {
		if len(b) < 2 {
			return errBad
		}
		t.Graphic2, b = int16(le.Uint16(b)), b[2:]
	}
	if flags&4 != 0 {
		if len(b) < 4 {
			return errBad
		}
		t.Light, b = int32(le.Uint32(b)), b[4:]
	}
	return done(b)
}

func putVector(b []byte, v *Vector) {
	le.PutUint32(b[8:], math.Float32bits(v.Z))
	le.PutUint32(b[4:], math.Float32bits(v.Y))
	le.PutUint32(b, math.Float32bits(v.X))
}

func getVector(b []byte, v *Vector) {
	v.Z, v.Y, v.X = math.Float32frombits(le.Uint32(b[8:])), math.Float32frombits(le.Uint32(b[4:])), math.Float32frombits(le.Uint32(b))
}

// extend returns b with n more bytes, and those bytes.
func extend(b []byte, n int) (all, added []byte) {
	all = slices.Grow(b, n)[:len(b)+n]
	return all, all[len(b):][:n]
}

func appendPhysicsState(b []byte, s *PhysicsState) ([]byte, error) {
	b, out := extend(b, 48)
	putVector(out, &s.Position)
	putVector(out[12:], &s.Velocity)
	putVector(out[24:], &s.Spin)
	putVector(out[36:], &s.Force)
	return b, nil
}

func readPhysicsState(b []byte, s *PhysicsState) error {
	if len(b) != 48 {
		return errBad
	}
	getVector(b, &s.Position)
	getVector(b[12:], &s.Velocity)
	getVector(b[24:], &s.Spin)
	getVector(b[36:], &s.Force)
	return nil
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func readString(b []byte) (s string, rest []byte, ok bool) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return "", nil, false
	}
	return string(b[n : n+int(length)]), b[n+int(length):], true
}

func appendChat(b []byte, c *Chat) ([]byte, error) {
	return append(appendString(b, c.Text), c.Color), nil
}

func readChat(b []byte, c *Chat) error {
	var ok bool
	if c.Text, b, ok = readString(b); !ok || len(b) != 1 {
		return errBad
	}
	c.Color = b[0]
	return nil
}

func appendPerson(b []byte, p *Person) ([]byte, error) {
	b, out := extend(appendString(appendString(b, p.Name), p.Phone), 21)
	le.PutUint64(out, uint64(p.Born.Unix()))
	le.PutUint32(out[8:], uint32(p.Born.Nanosecond()))
	le.PutUint64(out[12:], math.Float64bits(p.Money))
	out[20] = bit(p.Spouse)
	return binary.AppendVarint(b, int64(p.Siblings)), nil
}

func readPerson(b []byte, p *Person) error {
	var ok bool
	if p.Name, b, ok = readString(b); !ok {
		return errBad
	}
	if p.Phone, b, ok = readString(b); !ok || len(b) < 22 {
		return errBad
	}
	p.Born = time.Unix(int64(le.Uint64(b)), int64(le.Uint32(b[8:]))).UTC()
	p.Money, p.Spouse = math.Float64frombits(le.Uint64(b[12:])), b[20] != 0
	siblings, n := binary.Varint(b[21:])
	if p.Siblings = int(siblings); n != len(b)-21 {
		return errBad
	}
	return nil
}

const entitySize = 23

func appendSnapshot(b []byte, s *Snapshot) ([]byte, error) {
	b = binary.AppendUvarint(le.AppendUint32(b, s.Tick), uint64(len(s.Entities)))
	for i := range s.Entities {
		e := &s.Entities[i]
		var out []byte
		b, out = extend(b, entitySize)
		le.PutUint32(out, e.ID)
		putVector(out[4:], &e.Position)
		le.PutUint32(out[16:], math.Float32bits(e.Yaw))
		out[20], out[21], out[22] = e.Health, e.Weapon, bit(e.Alive)|bit(e.Crouching)<<1|bit(e.Firing)<<2|bit(e.Name != "")<<3
		if e.Name != "" {
			b = appendString(b, e.Name)
		}
	}
	return b, nil
}

// readHead reads a tick, and a count of elements that take least bytes each.
func readHead(b []byte, least int) (tick uint32, count int, rest []byte, ok bool) {
	if len(b) < 5 {
		return 0, 0, nil, false
	}
	claimed, n := binary.Uvarint(b[4:])
	if n <= 0 || claimed > uint64(len(b)/least) {
		return 0, 0, nil, false
	}
	return le.Uint32(b), int(claimed), b[4+n:], true
}

func readSnapshot(b []byte, s *Snapshot) error {
	tick, count, b, ok := readHead(b, entitySize)
	if !ok {
		return errBad
	}
	s.Tick, s.Entities = tick, resize(s.Entities, count)
	for i := range s.Entities {
		if len(b) < entitySize {
			return errBad
		}
		e, flags := &s.Entities[i], b[22]
		e.ID, e.Yaw, e.Health, e.Weapon = le.Uint32(b), math.Float32frombits(le.Uint32(b[16:])), b[20], b[21]
		getVector(b[4:], &e.Position)
		e.Alive, e.Crouching, e.Firing, e.Name = flags&1 != 0, flags&2 != 0, flags&4 != 0, ""
		if b = b[entitySize:]; flags&8 != 0 {
			if e.Name, b, ok = readString(b); !ok {
				return errBad
			}
		}
	}
	return done(b)
}
