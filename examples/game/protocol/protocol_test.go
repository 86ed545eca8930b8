package protocol

import (
	"testing"

	"github.com/pkwire/pk/pkgen"
)

func TestClients(t *testing.T) {
	err := pkgen.Check(pkgen.API{Protocol: Game}, pkgen.TypeScript("../web/game.pk.ts"), pkgen.CSharp("../../bot/Game.pk.cs", "Game.Net"))
	if err != nil {
		t.Fatal(err)
	}
}
