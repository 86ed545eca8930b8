package clients_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

type (
	// A Rank has constants only through its alias.
	Rank      uint64
	RankAlias = Rank

	// These two are only in slices of bytes, and have the names of a case's class and of a service's client.
	ThingCrate   uint8
	DeleteClient uint8

	Budget int

	// In C#, the field Write gains the suffix Value, which makes it the name of its class.
	WriteValue struct {
		Write   bool
		Rank    Rank `pk:"min=0,max=9"`
		Crates  []ThingCrate
		Clients []DeleteClient
		Budget  Budget
	}
)

const (
	RankCaptain     RankAlias    = 2
	ThingCrateSmall ThingCrate   = 3
	DeleteClientOld DeleteClient = 4
	BudgetHigh      Budget       = BudgetEndless/2 + 1
	BudgetEndless   Budget       = Budget(^uint(0) >> 1)
)

// Constants that a release missed change the type of no field, and take no name that a
// client already had. Each constant has its exact value.
func TestConstantsLeaveTheRestAlone(t *testing.T) {
	w := newWorkshop(t)
	api := oddAPI()
	api.Types = []any{WriteValue{}}
	require.NoError(t, pkgen.Write(api, pkgen.CSharp(w.path("Game.pk.cs"), "Game"), pkgen.TypeScript(w.path("game.pk.ts"))))

	w.write("Game.cs", `using Game;
		ulong rank = new WriteValue { Rank = 7, WriteValueValue = true }.Rank;
		Thing crate = new ThingCrate();
		System.Console.WriteLine($"{rank} {(int)Rank.Captain} {(int)ThingCrateConstants.Small} {(int)DeleteClientConstants.Old}");`)
	require.Equal(t, "7 2 3 4\n", w.run("dotnet", w.compile()))

	w.write("game.ts", `import { Budget, Rank, type WriteValue } from "./game.pk.js";
		const rank: WriteValue["rank"] = 7;
		const high: number = Budget.High;
		console.log([rank, Rank.Captain, BigInt(high), Budget.Endless].join(" "));`)
	w.typeCheck()
	require.Equal(t, "7 2 4611686018427387904 9223372036854775807\n", w.run("node", w.bundle("game")))
}

func TestATimeThatIsAWholeMessageCanBeConverted(t *testing.T) {
	w := newWorkshop(t)
	api := pkgen.API{Protocol: pipe.MustProtocol(pipe.List(pipe.Define[time.Time]("clock", 1)))}
	require.NoError(t, pkgen.Write(api, pkgen.TypeScript(w.path("clock.pk.ts"))))
	w.write("game.ts", `import { fromDate, toDate } from "./clock.pk.js"; console.log(String(toDate(fromDate(new Date(5))).getTime()));`)
	require.Equal(t, "5\n", w.run("node", w.bundle("game")))
}
