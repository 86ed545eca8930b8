package pk_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/savefile"
)

type Purse struct {
	Small uint16 `pk:"until=2"`
	Gold  uint32 `pk:"since=2"`
}

// A number is widened: an old save keeps its gold, and an old client sees as much as it can.
func ExampleRegisterMigration() {
	err := pk.RegisterMigration(2, pk.Migration[Purse]{
		Up:   func(p *Purse) error { p.Gold = uint32(p.Small); return nil },
		Down: func(p Purse) (Purse, error) { p.Small = uint16(min(p.Gold, 65535)); return p, nil },
	})
	if err != nil {
		log.Fatal(err)
	}

	type firstPurse struct{ Small uint16 }
	var file bytes.Buffer
	if err := savefile.Write(&file, &firstPurse{Small: 500}); err != nil {
		log.Fatal(err)
	}
	var purse Purse
	version, err := savefile.Read(&file, &purse)
	fmt.Println(version, purse.Gold, err)

	message, err := pk.MustCompile[Purse](pk.Version(1)).Append(nil, &Purse{Gold: 100_000})
	fmt.Printf("% x %v\n", message, err)
	// Output:
	// 1 500 <nil>
	// ff ff <nil>
}

type (
	Loot   interface{}
	Junk   struct{ Name string }
	Elixir struct{ Heals uint8 }
)

// An item is added, and an old client sees it as junk.
func ExampleMigration_newCase() {
	registry := pk.NewRegistry()
	err := pk.RegisterUnionIn[Loot](registry, pk.Case[Junk](1), pk.Case[Elixir](2).Since(2))
	if err != nil {
		log.Fatal(err)
	}
	err = pk.RegisterMigrationIn(registry, 2, pk.Migration[Loot]{
		Down: func(item Loot) (Loot, error) {
			if _, isNew := item.(Elixir); isNew {
				return Junk{Name: "?"}, nil
			}
			return item, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	old := pk.MustCompile[[]Loot](pk.WithRegistry(registry), pk.Version(1))
	message, err := old.Append(nil, &[]Loot{Elixir{Heals: 5}})
	fmt.Printf("%q %v\n", message, err)
	// Output: "\x01\x01\x01?" <nil>
}

type Archer struct {
	OldBow string `pk:"oneof=short|long,until=2"`
	Bow    string `pk:"oneof=short|long|cross,since=2"`
}

// A value is added to a oneof, which takes a new field.
func ExampleMigration_newValue() {
	registry := pk.NewRegistry()
	err := pk.RegisterMigrationIn(registry, 2, pk.Migration[Archer]{
		Up: func(a *Archer) error { a.Bow = a.OldBow; return nil },
		Down: func(a Archer) (Archer, error) {
			a.OldBow = a.Bow
			if a.Bow == "cross" {
				a.OldBow = "long"
			}
			return a, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	old := pk.MustCompile[Archer](pk.WithRegistry(registry), pk.Version(1))
	message, err := old.Append(nil, &Archer{Bow: "cross"})
	if err != nil {
		log.Fatal(err)
	}
	var seen Archer
	err = old.Unmarshal(message, &seen)
	fmt.Println(seen.Bow, err)
	// Output: long <nil>
}
