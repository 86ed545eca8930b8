package schemalock_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/schemalock"
)

type (
	Wallet struct {
		_     uint8  `pk:"const=1,until=2"`
		Small uint16 `pk:"until=2"`
		Gold  uint32 `pk:"since=2"`
	}
	Gear   interface{}
	Club   struct{ Weight uint8 }
	Sling  struct{ Range uint8 }
	Potion struct{ Heals uint8 }
	Hero   struct {
		Wallet Wallet
		Bag    []Gear
	}
	Bank struct{ Vaults map[string]*Wallet }
)

func gearRegistry(t *testing.T) *pk.Registry {
	t.Helper()
	registry := pk.NewRegistry()
	require.NoError(t, pk.RegisterUnionIn[Gear](registry, pk.Case[Club](1).Since(1), pk.Case[Sling](2).Until(3), pk.Case[*Potion](3).Since(3)))
	return registry
}

func up[T any](*T) error { return nil }

func down[T any](v T) (T, error) { return v, nil }

func TestCheckMigrationsNamesEachGap(t *testing.T) {
	option := pk.WithRegistry(gearRegistry(t))
	protocol := pipe.MustProtocol([]pipe.Declaration{pipe.Declare[Hero]("hero", 1), pipe.Declare[uint8]("late", 2).Since(4)}, option)
	for _, message := range []any{Hero{}, protocol} {
		err := schemalock.CheckMigrations([]any{message}, nil, option)
		require.ErrorContains(t, err, "Wallet.Small, in Hero.Wallet.Small: is retired in version 2")
		require.ErrorContains(t, err, "Gear.(Sling), in Hero.Bag[].(Sling): is retired in version 3")
		require.ErrorContains(t, err, "Gear.(Potion), in Hero.Bag[].(Potion): is new in version 3")
		require.NoError(t, schemalock.CheckMigrations([]any{message}, []string{"Wallet.Small", "Gear.(Sling)", "Gear.(Potion)"}, option))
	}
	require.ErrorContains(t, schemalock.CheckMigrations([]any{Club{}}, []string{"Club.Weight"}), "Club.Weight: is accepted, but")
}

func TestOnlyTheRightMigrationCoversAGap(t *testing.T) {
	registry := gearRegistry(t)
	check := func(message any) error {
		return schemalock.CheckMigrations([]any{message}, nil, pk.WithRegistry(registry))
	}
	require.NoError(t, pk.RegisterMigrationIn(registry, 2, pk.Migration[Wallet]{Down: down[Wallet]}))
	require.NoError(t, pk.RegisterMigrationIn(registry, 3, pk.Migration[Wallet]{Up: up[Wallet]}))
	require.NoError(t, pk.RegisterMigrationIn(registry, 3, pk.Migration[Gear]{Up: up[Gear]}))
	require.ErrorContains(t, check(Hero{}), "Wallet.Small", "it needs an Up, of its own version")
	require.ErrorContains(t, check(Hero{}), "Gear.(Potion)", "it needs a Down")

	require.NoError(t, pk.RegisterMigrationIn(registry, 2, pk.Migration[Hero]{Up: up[Hero]}))
	require.NoError(t, pk.RegisterMigrationIn(registry, 3, pk.Migration[[]Gear]{Down: down[[]Gear]}))
	require.NoError(t, check(Hero{}), "what holds a place covers it")
	require.ErrorContains(t, check(Bank{}), "Wallet.Small, in Bank.Vaults[].Small", "but only there")
}

func TestMigrations(t *testing.T) {
	accepted := []string{"Wallet.Small"} // the names of places whose data may be dropped
	if err := schemalock.CheckMigrations([]any{Bank{}}, accepted); err != nil {
		t.Fatal(err)
	}
}

func TestARetiredFieldThatCannotBeZeroNeedsADown(t *testing.T) {
	type Archer struct {
		OldBow string `pk:"oneof=short|long,until=2"`
		Level  uint8  `pk:"min=1,max=9,until=2"`
		Rank   uint8  `pk:"min=1,max=9,omitzero,until=2"`
		Arrows uint8  `pk:"until=2"`
	}
	check := func(m pk.Migration[Archer], accepted ...string) error {
		registry := pk.NewRegistry()
		require.NoError(t, pk.RegisterMigrationIn(registry, 2, m))
		return schemalock.CheckMigrations([]any{Archer{}}, accepted, pk.WithRegistry(registry))
	}
	onlyUp := pk.Migration[Archer]{Up: up[Archer]}
	require.ErrorContains(t, check(onlyUp), "Archer.OldBow: is retired in version 2, and older versions refuse it while it is zero")
	require.NoError(t, check(onlyUp, "Archer.OldBow", "Archer.Level"))
	require.NoError(t, check(pk.Migration[Archer]{Up: up[Archer], Down: down[Archer]}))
}
