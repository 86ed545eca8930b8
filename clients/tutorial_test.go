package clients_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
)

// This follows the tutorial, block by block, in a folder outside the checkout.
func TestTutorial(t *testing.T) {
	tools, w := newWorkshop(t, "ts/tutorial.ts", "ts/browser.ts"), workshop{t, t.TempDir()}
	output, served := "", 0
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/tutorial.md"))), -1) {
		switch language, text := block[1], strings.ReplaceAll(block[2], "/path/to/pk", must(filepath.Abs(".."))); {
		case language == "text":
			require.Contains(t, output, text)
		case language != "sh":
			w.write(strings.Fields(text)[1], text)
		case strings.Contains(text, "# serves"):
			served++
			visit(w, tools)
		case strings.Contains(text, "# fails"):
			failure, err := w.command("sh", "-ec", text).CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(failure), ".Size")
		default:
			output = strings.TrimSpace(w.run("sh", "-ec", text+"pwd"))
			w.dir = output[strings.LastIndexByte(output, '\n')+1:]
		}
	}
	require.Equal(t, 2, served)
	w.run("go", "vet", ".")
	w.run("tsc", "--strict", "--noEmit", "--target", "es2022", "--module", "preserve", "web/main.ts")
	tools.checkTypeScript()
}

// visit runs the tutorial's server on a free port, and plays in it.
func visit(w, tools workshop) {
	free := testutil.Listen(w.T)
	check(free.Close())
	w.run("go", "build", "-o", tools.path("dots"))
	server, url := w.command(tools.path("dots"), "-address", free.Addr().String()), "http://"+free.Addr().String()
	start(w.T, server)
	require.Eventually(w, func() bool {
		page, err := http.Get(url)
		return err == nil && page.Body.Close() == nil
	}, time.Minute, 20*time.Millisecond)
	tools.run("node", tools.bundle("tutorial"), url)
	check(server.Process.Kill())
}
