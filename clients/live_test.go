package clients_test

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/pipe/pipetest"
	"github.com/pkwire/pk/pkgen"
)

func (s *liveServer) requireGoodbyes(t *testing.T, want int) {
	t.Helper()
	require.Eventually(t, func() bool { return s.count("bye ✓") == want }, 10*time.Second, 10*time.Millisecond)
}

func TestTypeScriptLive(t *testing.T) {
	w := newWorkshop(t, "ts/live.ts", "ts/node.ts", "ts/page.ts", "ts/browser.ts", "ts/chromium.ts")
	require.NoError(t, pkgen.Write(liveAPI, pkgen.TypeScript(w.path("live.pk.ts"))))
	s := startLive(t, w.dir)
	w.run("node", w.bundle("node"), s.tcp, s.other, s.web)
	w.bundle("page")
	w.run("node", w.bundle("chromium"), s.web, strconv.Quote(s.webTransport), string(must(json.Marshal(s.hash))))
	s.requireGoodbyes(t, 3)
	w.checkTypeScript()
}

func TestCSharpLive(t *testing.T) {
	w := newWorkshop(t, "cs/Check.cs", "cs/Live.cs", "cs/Tokens.cs")
	require.NoError(t, pkgen.Write(liveAPI, pkgen.CSharp(w.path("Live.pk.cs"), "Corpus").WithVectors(pkgen.SystemNumerics)))
	s, program := startLive(t, w.dir), w.compile()
	losing, blocked := pipetest.NewLink(1, pipetest.Conditions{Loss: 0.2}), pipetest.NewLink(1, pipetest.Conditions{Loss: 1})
	defer losing.Close()
	defer blocked.Close()
	losingAddr, blockedAddr := must(losing.Relay("127.0.0.1:0", s.tcp)), must(blocked.Relay("127.0.0.1:0", s.tcp))
	for _, runtime := range runtimes {
		w.run(runtime, program, s.web, losingAddr.String(), blockedAddr.String(), s.secure, s.other)
	}
	s.requireGoodbyes(t, 4*len(runtimes))
	w.analyze()
}
