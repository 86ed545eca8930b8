package schemalock_test

import (
	"fmt"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/schemalock"
)

func ExampleCheckMigrations() {
	type Pouch struct {
		Small uint16 `pk:"until=2"`
		Gold  uint32 `pk:"since=2"`
	}
	registry := pk.NewRegistry()
	check := func() error { return schemalock.CheckMigrations([]any{Pouch{}}, nil, pk.WithRegistry(registry)) }
	fmt.Println("an old save would lose its gold:", check() != nil)

	err := pk.RegisterMigrationIn(registry, 2, pk.Migration[Pouch]{
		Up: func(p *Pouch) error { p.Gold = uint32(p.Small); return nil },
	})
	fmt.Println(err, check())
	// Output:
	// an old save would lose its gold: true
	// <nil> <nil>
}
