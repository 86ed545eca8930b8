package clients_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/pkgen"
)

func (s *liveServer) requireEndings(t *testing.T, ending string, want int) {
	t.Helper()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		s.mu.Lock()
		defer s.mu.Unlock()
		others := slices.DeleteFunc(slices.Clone(s.endings), func(e string) bool { return e == ending })
		assert.Equal(t, want, len(s.endings)-len(others), "%q among %q", ending, s.endings)
	}, 10*time.Second, 10*time.Millisecond)
}

func TestTypeScriptLive(t *testing.T) {
	w := newWorkshop(t, "ts/live.ts", "ts/node.ts", "ts/page.ts", "ts/browser.ts", "ts/chromium.ts")
	require.NoError(t, pkgen.Write(liveAPI, pkgen.TypeScript(w.path("live.pk.ts"))))
	s := startLive(t, w.dir)
	w.run("node", w.bundle("node"), s.tcp, s.other, s.web)
	w.bundle("page")
	w.run("node", w.bundle("chromium"), s.web, strconv.Quote(s.webTransport), string(must(json.Marshal(s.hash))))
	s.requireEndings(t, "bye ✓", 3)
	s.requireEndings(t, "lost", 3)
	s.requireEndings(t, "left: <nil>", 2)
	w.checkTypeScript()

	w.write("tsconfig.json", `{"compilerOptions": {"strict": true, "noEmit": true, "module": "nodenext", "target": "es2022", "lib": ["es2022"], "types": ["node"]}, "files": ["live.pk.ts"]}`)
	w.run("tsc") // without the types of the DOM
}

func TestCSharpLive(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Live.cs", "cs/Tokens.cs")
	require.NoError(t, pkgen.Write(liveAPI, pkgen.CSharp(w.path("Live.pk.cs"), "Corpus").WithVectors(pkgen.SystemNumerics)))
	s, program := startLive(t, w.dir), w.compile()
	losing, blocked := pipetest.NewLink(1, pipetest.Conditions{Loss: 0.2}), pipetest.NewLink(1, pipetest.Conditions{Loss: 1})
	defer losing.Close()
	defer blocked.Close()
	losingAddr, blockedAddr := must(losing.Relay("127.0.0.1:0", s.tcp)), must(blocked.Relay("127.0.0.1:0", s.tcp))
	tunnel := pipetest.NewLink(1, pipetest.Conditions{MTU: 700})
	defer tunnel.Close()
	tunnelAddr := must(tunnel.Relay(anyPort, s.tcp))
	for _, runtime := range runtimes {
		w.run(runtime, program, s.web, losingAddr.String(), blockedAddr.String(), s.secure, s.other, tunnelAddr.String())
	}
	s.requireEndings(t, "bye ✓", 4*len(runtimes))
	s.requireEndings(t, "left: <nil>", len(runtimes))
	w.analyze()
}
