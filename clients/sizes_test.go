package clients_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe"
	"github.com/pkwire/pk/pkgen"
	"github.com/pkwire/pk/replica"
	"github.com/pkwire/pk/snapshot"
)

// This file tests that a client does not pay for the choices that its protocol has not made.

type Marker struct {
	ID uint8 `pk:"key"`
	X  uint16
}

var (
	markers = replica.Define[uint8, Marker]("markers", 1, 2).FromServer()
	scores  = snapshot.Define[uint8]("score", 3, 4).FromServer()
)

// writeClients writes client.ts and Client.cs, and returns their text.
func (w workshop) writeClients(pipes ...pipe.Declarer) []string {
	api := pkgen.API{Protocol: pipe.MustProtocol(pipe.List(pipes...))}
	require.NoError(w, pkgen.Write(api, pkgen.TypeScript(w.path("client.ts")), pkgen.CSharp(w.path("Client.cs"), "Plain")))
	return []string{string(must(os.ReadFile(w.path("client.ts")))), string(must(os.ReadFile(w.path("Client.cs"))))}
}

func TestAClientMentionsOnlyTheChoicesThatItUses(t *testing.T) {
	learning := regexp.MustCompile(`(?i)learned|learning|model|PkPrefixCode|PkRule|PkEntityForm|PkPart`)
	riding := regexp.MustCompile(`\brid(e|ing)|Rid(e|ing)`)
	w := newWorkshop(t)
	for name, c := range map[string]struct {
		pipes         []pipe.Declarer
		learns, rides bool
	}{
		"none":                  {pipes: []pipe.Declarer{markers, scores}},
		"models":                {pipes: []pipe.Declarer{markers.WithModels(5, 6), scores}, learns: true},
		"a world's acks":        {pipes: []pipe.Declarer{markers.RidingAcks(), scores}, rides: true},
		"a snapshot's acks":     {pipes: []pipe.Declarer{markers, scores.RidingAcks()}, rides: true},
		"only the server rides": {pipes: []pipe.Declarer{markers, pipe.Define[uint8]("wind", 5).Riding().FromServer()}},
	} {
		for _, source := range w.writeClients(c.pipes...) {
			assert.Equal(t, c.learns, learning.MatchString(source), "%s: %q", name, learning.FindString(source))
			assert.Equal(t, c.rides, riding.MatchString(source), "%s: %q", name, riding.FindString(source))
		}
	}
}

func TestAQuietServerChangesNothingInAClient(t *testing.T) {
	w := newWorkshop(t)
	require.Equal(t, w.writeClients(markers, scores), w.writeClients(markers.Quiet(), scores.Quiet()))
}

// The ceilings are the sizes of this client with a runtime that can neither learn nor ride, and has
// no place for either. Raise them only for something that every client needs.
func TestAPlainClientPaysNothingForModelsOrRiders(t *testing.T) {
	w := newWorkshop(t)
	w.writeClients(markers, scores)
	for path, ceiling := range map[string]int64{
		w.path(w.bundle("client", "--minify")): 31_635,
		w.path("Client.cs"):                    236_793,
		w.compile("-target:library"):           119_808,
	} {
		info := must(os.Stat(path))
		t.Logf("%s: %d bytes", info.Name(), info.Size())
		assert.LessOrEqual(t, info.Size(), ceiling, info.Name())
	}
}
