package corpus

import (
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/internal/gen"
	"github.com/pkwire/pk/internal/shapes"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// This file is the corpus of a client that speaks several versions.

const oldest, newest = 1, 3

// Gear is a union whose cases come and go.
type Gear interface{ isGear() }

type (
	// A Club is a retired case.
	Club struct{ Weight uint8 }
	// A Blade is a case in every version, whose own fields change.
	Blade struct {
		Edge uint8  `pk:"until=3,default=2"`
		Rune string `pk:"since=2,default=none"`
	}
	// A Wand is a new case.
	Wand struct{ Charges []uint8 }
)

func (Club) isGear()   {}
func (*Blade) isGear() {}
func (Wand) isGear()   {}

// Swapped has the same bytes in each version, from another field.
type Swapped struct {
	Before uint8 `pk:"until=2"`
	After  uint8 `pk:"since=2"`
}

// A Spot is the key of a map, and gains a field.
type Spot struct {
	X     int8
	Floor uint8 `pk:"since=2,default=1"`
}

// A Saga has what the random versioned types leave out.
type Saga struct {
	Gear    []Gear
	Swapped Swapped
	Spots   map[Spot]Blade
	Sequel  *Saga         `pk:"since=2"`
	Spare   Blade         `pk:"until=3"`
	Bow     string        `pk:"oneof=short|long,until=2"`
	Team    Team          `pk:"since=3,default=2"`
	Turn    pk.Quaternion `pk:"quat32,default=identity,since=2"`
	At      pk.Vector2    `pk:"float16,default=1,until=2"`
	When    time.Time     `pk:"since=3"`
	Magic   uint16        `pk:"const=513,since=2"`
	Rough   shapes.Rough  `pk:"since=2,until=3"`
}

// A Knight is an entity whose key is widened, from a number of JavaScript's to a bigint.
type Knight struct {
	OldID uint64 `pk:"uint16,key,until=2"`
	ID    uint64 `pk:"key,since=2"`
	Blade Blade
	Speed uint8 `pk:"since=3,default=5"`
}

func knight(r *rand.Rand, id int, k Knight) Knight {
	return Knight{OldID: uint64(id), ID: uint64(id), Blade: Blade{Edge: uint8(r.IntN(3)), Rune: anyOf(r, "none", "fire")}, Speed: k.Speed + 1}
}

func declaredWithVersions() []any {
	saga := Saga{
		Gear: []Gear{&Blade{Edge: 4, Rune: "ice"}, nil}, Swapped: Swapped{1, 2}, Spots: map[Spot]Blade{{1, 2}: {3, "a"}, {-1, 1}: {}},
		Spare: Blade{9, "b"}, Bow: "long", Team: TeamRed, Turn: pk.Quaternion{Y: 1}, At: pk.Vector2{X: 3}, When: time.Unix(7, 8), Magic: 513, Rough: shapes.NewRough(8),
	}
	first := saga
	first.Sequel = &saga
	type (
		OldGear struct{ Gear Gear }
		NewGear struct{ Gear [2]Gear }
	)
	return []any{&first, &OldGear{Club{3}}, &NewGear{[2]Gear{Wand{[]uint8{1}}, &Blade{}}}, &Omitted{Rough: shapes.NewRough(6)}, &[1]Medley{{N: 1, F: 1}}}
}

// NewVersioned is [New] for types that change, and a client that speaks versions 1 to 3.
func NewVersioned(seed, count int, bigInts bool) (model *gen.Model, cases string) {
	w := newWriter(seed, bigInts)
	check(pk.RegisterUnionIn[Gear](w.registry, pk.Case[Club](1).Until(2), pk.Case[*Blade](2), pk.Case[Wand](3).Since(3)))
	subjects := w.randomSubjects(seed, count, func(t *rapid.T) shapes.Shape { return shapes.Versioned(t, 3) })
	for _, v := range declaredWithVersions() {
		subjects = append(subjects, w.declaredSubject(v))
	}
	knights := w.declaredSubject(new(replica.Packet[Knight]))
	entities := w.entitiesOf(subjects[count/2:])
	// The clients' tests decode every world's packets as those of walkers, which have the same bytes.
	w.describe(gen.Input{Oldest: oldest, Newest: newest}, subjects, entities, knights, w.declaredSubject(new(replica.Packet[Walker])), w.declaredSubject(new(snapshot.Update[Lamp])))
	knights.name = "Knight"
	for version := oldest; version <= newest; version++ {
		w.line("version", version)
		w.options = []pk.Option{pk.WithRegistry(w.registry), pk.Version(version)}
		for _, s := range subjects {
			s.Binding = w.bind(s.Schema.Type)
			w.line("type", s.name)
			w.messages(s)
			w.chain(s)
		}
		for _, entity := range entities {
			entity.Binding = w.bind(entity.Schema.Type)
			w.writeLessons(entity)
		}
		writeWorld(w, knights, knight, func(k Knight) uint64 { return k.ID })
	}
	return w.model, w.String()
}
