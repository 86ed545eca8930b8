package pkgen_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk"
	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
)

type Wallet struct {
	Copper uint8  `pk:"until=2"`
	Silver uint16 `pk:"since=2,until=3"`
	Gold   uint32 `pk:"since=3"`
}

var wallets = pipe.MustProtocol(pipe.List(pipe.Define[Wallet]("wallet", 1), pipe.Define[bool]("barter", 2).Until(2)))

func TestAClientHasTheMembersOfItsVersions(t *testing.T) {
	for oldest, fields := range []string{
		"gold: number;",
		"gold: number;\n  copper: number;\n  silver: number;",
		"gold: number;\n  silver: number;",
		"gold: number;",
	} {
		ts, cs := generate(t, pkgen.API{Protocol: wallets, OldestVersion: oldest})
		require.Contains(t, ts, "export interface Wallet {\n  "+fields+"\n}")
		if oldest == 1 {
			require.Contains(t, cs, "SendBarter(")
		} else {
			require.NotContains(t, cs, "SendBarter(")
		}
	}
}

func TestOldestVersionMustLeaveAVersion(t *testing.T) {
	target := pkgen.TypeScript(filepath.Join(t.TempDir(), "game.ts"))
	for want, api := range map[string]pkgen.API{
		"OldestVersion is 4, and must be from 1 to the newest version, which is 3": {Protocol: wallets, OldestVersion: 4},
		"OldestVersion is -1":           {Protocol: wallets, OldestVersion: -1},
		"which is 2":                    {Types: []any{Wallet{}}, Options: []pk.Option{pk.Version(2)}, OldestVersion: 3},
		"Options cannot give version 2": {Protocol: wallets, Options: []pk.Option{pk.Version(2)}, OldestVersion: 1},
	} {
		require.ErrorContains(t, pkgen.Write(api, target), want)
	}
}
