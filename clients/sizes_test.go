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

// The tests above find the code of a choice by its names. This one also finds the hooks and the
// spare state that a choice may leave in the runtime of every client.
//
// Comments and layout do not count. The only tool that decides a size is esbuild, which
// package-lock.json pins. A compiled assembly is not measured, since the .NET SDK is not pinned.
func TestAPlainClientDoesNotGrowUnnoticed(t *testing.T) {
	const advice = `The %s has passed its ceiling.
If the new code serves only some protocols, move it to a part of the runtime that only their clients get.
If every client needs it, as with a fix or a new esbuild, raise the ceiling in sizes_test.go to %d.`

	w := newWorkshop(t)
	w.writeClients(markers, scores)
	commentOrSpace := regexp.MustCompile(`//.*|\s`)
	for _, c := range []struct {
		name    string
		code    []byte
		ceiling int
	}{
		{"minified TypeScript", must(os.ReadFile(w.path(w.bundle("client", "--minify")))), 31_900},
		{"C# without comments and spaces", commentOrSpace.ReplaceAll(must(os.ReadFile(w.path("Client.cs"))), nil), 124_300},
	} {
		size := len(c.code)
		t.Logf("%s: %d bytes", c.name, size)
		withRoomForFixes := size + size/100
		assert.LessOrEqual(t, size, c.ceiling, advice, c.name, withRoomForFixes)
	}
}
