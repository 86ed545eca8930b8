package clients_test

import (
	"slices"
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
	}, patience, 10*time.Millisecond)
}

func TestTypeScriptLive(t *testing.T) {
	w := newWorkshop(t, "ts/live.ts", "ts/node.ts", "ts/page.ts")
	require.NoError(t, pkgen.Write(liveAPI, pkgen.TypeScript(w.path("live.pk.ts"))))
	t.Run("Node", func(t *testing.T) {
		s := startLive(t, w.dir)
		workshop{t, w.dir}.run("node", w.bundle("node"), s.tcp, s.other, s.web)
		s.requireEndings(t, "bye ✓", 1)
		s.requireEndings(t, "lost", 1)
	})
	w.bundle("page")
	inEachBrowser(t, func(t *testing.T, b *browser) {
		s := startLive(t, w.dir)
		first := b.window()
		b.openWindow()
		b.visit(s.web)
		transports := 1
		if b.hasWebTransport {
			transports++
			b.runModule(s.webTransport, s.hash)
		} else {
			b.runModule()
		}
		// The browser outlives the page, and tells the server that the page has left.
		b.command("DELETE", "/window", nil, nil)
		b.switchTo(first)
		s.requireEndings(t, "bye ✓", transports)
		s.requireEndings(t, "lost", transports)
		s.requireEndings(t, "left: <nil>", transports)
	})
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
