package main

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gamedata"
)

// This is the baseline for the messages that quantise or pack bits. It checks
// that each value fits its bits, and decodes to the same values as pk.

var errRange = errors.New("value out of range")

const (
	positionSteps = 100_000
	rotationSteps = 1022
	rotationReach = 0.7071067811865476
	quantisedSize = 17
)

func positionCode(v float32) uint64 { return uint64(int64((float64(v)+500)*100 + 0.5)) }

func positionOf(code uint64) float32 {
	c := float64(int64(code))
	return float32((-500*(positionSteps-c) + 500*c) / positionSteps)
}

func rotationCode(q *pk.Quaternion) (code uint32, ok bool) {
	c := [4]float64{float64(q.X), float64(q.Y), float64(q.Z), float64(q.W)}
	norm := math.Sqrt(c[0]*c[0] + c[1]*c[1] + c[2]*c[2] + c[3]*c[3])
	largest := 0
	for i := 1; i < 4; i++ {
		if math.Abs(c[i]) > math.Abs(c[largest]) {
			largest = i
		}
	}
	code, shift := uint32(largest), 2
	signed := math.Copysign(norm, c[largest])
	for i, v := range c {
		if i != largest {
			code |= uint32((v/signed+rotationReach)*(rotationSteps/(2*rotationReach))+0.5) << shift
			shift += 10
		}
	}
	return code, norm > 0 && norm <= math.MaxFloat64
}

func rotationOf(code uint32) (pk.Quaternion, bool) {
	var c [4]float64
	var sum float64
	largest := int(code & 3)
	code >>= 2
	for i := range c {
		if i != largest {
			n := float64(code & 1023)
			c[i], code = (-rotationReach*(rotationSteps-n)+rotationReach*n)/rotationSteps, code>>10
			sum += c[i] * c[i]
		}
	}
	c[largest] = math.Sqrt(1 - sum)
	return pk.Quaternion{X: float32(c[0]), Y: float32(c[1]), Z: float32(c[2]), W: float32(c[3])}, sum <= 1
}

func appendQuantised(b []byte, s *quantisedSnapshot) ([]byte, error) {
	b = binary.AppendUvarint(le.AppendUint32(b, s.Tick), uint64(len(s.Entities)))
	inside := func(v float32) bool { return v >= -500 && v <= 500 }
	for i := range s.Entities {
		e := &s.Entities[i]
		rotation, ok := rotationCode(&e.Rotation)
		if !ok || !inside(e.Position.X) || !inside(e.Position.Y) || !inside(e.Position.Z) {
			return b, errRange
		}
		flags := bit(e.Alive) | bit(e.Crouching)<<1 | bit(e.Firing)<<2 | bit(e.Name != "")<<3
		var out []byte
		b, out = extend(b, quantisedSize)
		le.PutUint64(out, positionCode(e.Position.X)|positionCode(e.Position.Y)<<17|positionCode(e.Position.Z)<<34|uint64(flags)<<51|uint64(e.Health)<<56)
		le.PutUint32(out[8:], e.ID)
		le.PutUint32(out[12:], rotation)
		if out[16] = e.Weapon; e.Name != "" {
			b = appendString(b, e.Name)
		}
	}
	return b, nil
}

func readQuantised(b []byte, s *quantisedSnapshot) error {
	tick, count, b, ok := readHead(b, quantisedSize)
	if !ok {
		return errBad
	}
	s.Tick, s.Entities = tick, resize(s.Entities, count)
	for i := range s.Entities {
		if len(b) < quantisedSize {
			return errBad
		}
		const mask = 1<<17 - 1
		e, word := &s.Entities[i], le.Uint64(b)
		x, y, z := word&mask, word>>17&mask, word>>34&mask
		if e.Rotation, ok = rotationOf(le.Uint32(b[12:])); !ok || max(x, y, z) > positionSteps {
			return errBad
		}
		e.ID, e.Position, e.Health, e.Weapon = le.Uint32(b[8:]), pk.Vector3{X: positionOf(x), Y: positionOf(y), Z: positionOf(z)}, uint8(word>>56), b[16]
		e.Alive, e.Crouching, e.Firing, e.Name = word>>51&1 != 0, word>>52&1 != 0, word>>53&1 != 0, ""
		if b = b[quantisedSize:]; word>>54&1 != 0 {
			if e.Name, b, ok = readString(b); !ok {
				return errBad
			}
		}
	}
	return done(b)
}

// A bitWriter is a plain bit stream that remembers whether a value was too wide.
type bitWriter struct {
	out      []byte
	held     uint64
	width    uint
	overflow uint32
}

func (w *bitWriter) put(v uint32, n uint) {
	w.overflow |= v >> n
	w.held |= uint64(v) << (w.width & 63)
	if w.width += n; w.width >= 32 {
		w.out, w.held, w.width = le.AppendUint32(w.out, uint32(w.held)), w.held>>32, w.width-32
	}
}

func (w *bitWriter) finish() ([]byte, error) {
	if w.overflow != 0 {
		return w.out, errRange
	}
	return le.AppendUint32(w.out, uint32(w.held))[:len(w.out)+int(w.width+7)/8], nil
}

type bitReader struct {
	in    []byte
	held  uint64
	width int // negative once the input has run out
}

func (r *bitReader) get(n uint) uint32 {
	if r.width < int(n) {
		r.refill()
	}
	v := uint32(r.held & (1<<n - 1))
	r.held, r.width = r.held>>n, r.width-int(n)
	return v
}

func (r *bitReader) refill() {
	if len(r.in) >= 4 {
		r.held, r.width, r.in = r.held|uint64(le.Uint32(r.in))<<(r.width&63), r.width+32, r.in[4:]
		return
	}
	for _, b := range r.in {
		r.held, r.width = r.held|uint64(b)<<(r.width&63), r.width+8
	}
	r.in = nil
}

func (r *bitReader) finish() error {
	if r.width < 0 || r.width > 7 {
		return errBad
	}
	return done(r.in)
}

func appendMapRow(b []byte, row *MapRow) ([]byte, error) {
	w := bitWriter{out: b}
	w.put(uint32(len(row.Tiles)), 8)
	for i := range row.Tiles {
		t := &row.Tiles[i]
		w.put(uint32(bit(t.Blocked)|bit(t.Overlay != 0)<<1|bit(t.Object != 0)<<2|bit(t.Roof != 0)<<3|bit(t.Trigger != 0)<<4)|uint32(t.Ground)<<5, 20)
		if t.Overlay != 0 {
			w.put(uint32(t.Overlay), 15)
		}
		if t.Object != 0 {
			w.put(uint32(t.Object), 15)
		}
		if t.Roof != 0 {
			w.put(uint32(t.Roof), 15)
		}
		if t.Trigger != 0 {
			w.put(uint32(t.Trigger+1), 4)
		}
	}
	return w.finish()
}

func readMapRow(b []byte, row *MapRow) error {
	r := bitReader{in: b}
	row.Tiles = resize(row.Tiles, int(r.get(8)))
	for i := range row.Tiles {
		t, head := &row.Tiles[i], r.get(20)
		*t = MapTile{Blocked: head&1 != 0, Ground: uint16(head >> 5)}
		if head&2 != 0 {
			t.Overlay = uint16(r.get(15))
		}
		if head&4 != 0 {
			t.Object = uint16(r.get(15))
		}
		if head&8 != 0 {
			t.Roof = uint16(r.get(15))
		}
		if head&16 != 0 {
			t.Trigger = int8(r.get(4)) - 1
		}
	}
	return r.finish()
}

func (w *bitWriter) vector(v gamedata.Vector, reach int32, n uint) {
	w.put(uint32(v.X+reach), n)
	w.put(uint32(v.Y+reach), n)
	w.put(uint32(v.Z+reach), n)
}

func (r *bitReader) vector(reach int32, n uint) gamedata.Vector {
	return gamedata.Vector{X: int32(r.get(n)) - reach, Y: int32(r.get(n)) - reach, Z: int32(r.get(n)) - reach}
}

func appendFrame(b []byte, f *gamedata.Frame) ([]byte, error) {
	w := bitWriter{out: b}
	w.put(f.Number, 32)
	w.put(f.TimeMS, 32)
	w.put(uint32(len(f.Bodies)), 8)
	for i := range f.Bodies {
		v := &f.Bodies[i]
		w.put(uint32(v.Actor), 10)
		w.put(uint32(v.Kind), 1)
		w.put(uint32(v.Position.X+1_000_000), 21)
		w.put(uint32(v.Position.Y+1_000_000), 21)
		w.put(uint32(v.Position.Z), 18)
		w.put(uint32(v.Rotation.Largest), 2)
		w.put(v.Rotation.A, 18)
		w.put(v.Rotation.B, 18)
		w.put(v.Rotation.C, 18)
		w.vector(v.Velocity, 524_287, 20)
		w.vector(v.Spin, 65_535, 17)
		flags := bit(v.Sleeping) | bit(v.Handbrake)<<1 | bit(v.Boosting)<<2 | bit(v.Jumping)<<3 | bit(v.Dodging)<<4
		w.put(uint32(v.Throttle)|uint32(v.Steer)<<8|uint32(v.Boost)<<16|uint32(flags)<<24, 29)
	}
	return w.finish()
}

func readFrame(b []byte, f *gamedata.Frame) error {
	r := bitReader{in: b}
	f.Number, f.TimeMS = r.get(32), r.get(32)
	f.Bodies = resize(f.Bodies, int(r.get(8)))
	for i := range f.Bodies {
		v := &f.Bodies[i]
		v.Actor, v.Kind = uint16(r.get(10)), uint8(r.get(1))
		v.Position = gamedata.Vector{X: int32(r.get(21)) - 1_000_000, Y: int32(r.get(21)) - 1_000_000, Z: int32(r.get(18))}
		v.Rotation = gamedata.Rotation{Largest: uint8(r.get(2)), A: r.get(18), B: r.get(18), C: r.get(18)}
		v.Velocity, v.Spin = r.vector(524_287, 20), r.vector(65_535, 17)
		rest := r.get(29)
		v.Throttle, v.Steer, v.Boost = uint8(rest), uint8(rest>>8), uint8(rest>>16)
		v.Sleeping, v.Handbrake, v.Boosting, v.Jumping, v.Dodging = rest>>24&1 != 0, rest>>25&1 != 0, rest>>26&1 != 0, rest>>27&1 != 0, rest>>28&1 != 0
		if max(v.Position.X, v.Position.Y) > 1_000_000 {
			return errBad
		}
	}
	return r.finish()
}
