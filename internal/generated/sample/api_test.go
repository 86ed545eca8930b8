package sample

import (
	"testing"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
)

var (
	Moves   = pipe.Define[Move]("move", 1)
	Matches = pipe.Define[Match]("match", 2)
	Echo    = pipe.DefineCall[Move, Move]("echo", 3, 4)
	Crowd   = replica.Define[uint16, Move]("crowd", 5, 6)
	Logins  = pipe.Define[Login]("login", 7)
	Trades  = pipe.Define[Trade]("trade", 8)
	Boards  = pipe.Define[Board]("board", 9)
	Trails  = pipe.Define[Trail]("trail", 10)
	Game    = pipe.MustProtocol(pipe.List(Moves, Matches, Echo, Crowd, Logins, Trades, Boards, Trails), pk.WithRegistry(Registry))
)

func TestGeneratedGo(t *testing.T) {
	err := pkgen.Check(pkgen.API{Protocol: Game}, pkgen.Go("pk_gen.go"))
	if err != nil {
		t.Fatal(err)
	}
}
