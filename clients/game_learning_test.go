package clients_test

import (
	"path/filepath"
	"testing"
)

// The page is the server's first client, so it sees the rate before the model and after.
func TestGameLearns(t *testing.T) {
	w := newWorkshop(t)
	w.run("go", "build", "-C", must(filepath.Abs("../examples/game")), "-o", w.path("game"))
	inEachBrowser(t, func(t *testing.T, b *browser) {
		g := &gameTable{browser: b, tools: workshop{t, w.dir}}
		lines := start(t, g.tools.command(w.path("game"), "-web", anyPort, "-tcp", anyPort))
		g.resize(960, 540)
		g.visit(lastWord(t, lines))
		g.join("Ada")
		g.awaitText("#model", "^being learned$")

		// A busy machine can slow the ticks, and so the bytes. The same changes as JSON slow alike.
		const share = `(parseFloat($("#rate").textContent) / parseFloat($("#json").textContent))`
		g.await(share + ` > 0`)
		g.photograph("body", g.picture("before"))
		before := eval[float64](b, share)
		g.awaitText("#model", `^in use; [\d.]+ kB/s before$`)
		g.await(share+` < 0.6 * args[0] && parseFloat($("#rate").textContent) < 0.6 * parseFloat($("#model").textContent.split(";")[1])`, before)
		g.photograph("body", g.picture("after"))

		g.click("#travel")
		g.awaitText("#travel", "To the meadow")
		g.await(share+` < 0.8 * args[0]`, before)
	})
}
