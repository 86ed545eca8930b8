// Package rpg is what three releases of a small game share. Each subpackage has the types
// of one release, as its source stood then, so that no release can see a later one.
package rpg

import (
	"errors"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// A Rank has a translator that depends on the version: it takes a byte in version 1, and two after that.
type Rank struct{ Level uint8 }

type rankTranslator struct{}

func (rankTranslator) WireID() string { return "rank" }

func (rankTranslator) ToBytes(w *pk.Writer, v Rank) error {
	w.WriteBits(uint64(v.Level), rankBits(w.Version()))
	return nil
}

func (rankTranslator) FromBytes(r *pk.Reader) (Rank, error) {
	return Rank{uint8(r.ReadBits(rankBits(r.Version())))}, nil
}

func rankBits(version int) int {
	if version < 2 {
		return 8
	}
	return 16
}

// A Hero is the entity of one release, whose type is H.
type Hero[H any] interface {
	// Key returns the hero's key in a world.
	Key() uint8
	// Stepped returns the hero one step further on.
	Stepped() H
	// Summary returns the hero's key, gold, item, speed and rank, with colons between them.
	Summary() string
}

// A Release is one build of the game.
type Release[H Hero[H]] struct {
	Options  []pk.Option
	Protocol *pipe.Protocol
	Join     pipe.Definition[H] // The server echoes it.
	Mirror   pipe.CallDefinition[H, H]
	Founder  snapshot.Definition[H]
	Heroes   replica.Definition[uint8, H]

	// NewHero returns a hero with the most gold and the best item of a version.
	NewHero func(id uint8, version int) H
}

// NewRelease returns a release that has the common pipes and some more. It panics if register fails.
func NewRelease[H Hero[H]](version int, register func(*pk.Registry) error, newHero func(uint8, int) H, more ...pipe.Declaration) *Release[H] {
	registry := pk.NewRegistry()
	if err := errors.Join(pk.RegisterIn[Rank](registry, rankTranslator{}), register(registry)); err != nil {
		panic(err)
	}
	r := &Release[H]{
		Options: []pk.Option{pk.WithRegistry(registry), pk.Version(version)},
		Join:    pipe.Define[H]("join", 1),
		Mirror:  pipe.DefineCall[H, H]("mirror", 2, 3).FromClient(),
		Founder: snapshot.Define[H]("founder", 4, 5),
		Heroes:  replica.Define[uint8, H]("heroes", 6, 7),
		NewHero: newHero,
	}
	r.Protocol = pipe.MustProtocol(append(pipe.List(r.Join, r.Mirror, r.Founder, r.Heroes), more...), r.Options...)
	return r
}
