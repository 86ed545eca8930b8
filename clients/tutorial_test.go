package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// This follows the tutorial, block by block, in a folder outside the checkout.
func TestTutorial(t *testing.T) {
	w := workshop{t, t.TempDir()}
	r := &reader{browser: chromium.launch(t), address: freeAddress(t).String(), program: filepath.Join(t.TempDir(), "dots")}
	var output string
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../docs/tutorial.md"))), -1) {
		language := block[1]
		text := strings.ReplaceAll(block[2], "/path/to/pk", must(filepath.Abs("..")))
		switch {
		case language == "text":
			require.Contains(t, output, text)
		case language != "sh":
			w.write(strings.Fields(text)[1], text)
		case strings.Contains(text, "# serves"):
			r.serve(w)
		case strings.Contains(text, "# fails"):
			failure, err := w.command("sh", "-ec", text).CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(failure), ".Size")
		default:
			output = strings.TrimSpace(w.run("sh", "-ec", text+"pwd"))
			w.dir = output[strings.LastIndexByte(output, '\n')+1:]
		}
	}
	require.Equal(t, 2, r.served)

	// The tutorial ends with a new client in one tab, and the old client in the other.
	r.switchTo(r.tabs[0])
	r.reload()
	require.Contains(t, eval[string](r.browser, `fetch("main.js", { cache: "force-cache" }).then((script) => script.text())`), "version: 2")
	r.play(300)

	// A tab that leaves takes its dot with it.
	r.visit("about:blank")
	r.switchTo(r.tabs[0])
	r.awaitDots(1)

	w.run("go", "vet", ".")
	w.run("tsc", "--strict", "--noEmit", "--target", "es2022", "--module", "preserve", "web/main.ts")
}

// A reader opens two tabs when the server first runs, and leaves them open.
type reader struct {
	*browser
	address, program string
	server           *exec.Cmd
	served           int
	tabs             []string
}

// serve stops the last server, builds and starts a new server, and plays in it.
func (r *reader) serve(w workshop) {
	if r.server != nil {
		check(r.server.Process.Kill())
		for _, tab := range r.tabs {
			r.switchTo(tab)
			r.awaitText("p", "No connection")
			r.awaitDots(0)
		}
	}
	w.run("go", "build", "-o", r.program)
	r.server = w.command(r.program, "-address", r.address)
	start(w, r.server)
	awaitListener(w, r.address)
	for len(r.tabs) < 2 {
		r.tabs = append(r.tabs, r.openWindow())
		r.visit("http://" + r.address)
	}
	r.served++
	r.play(100 * r.served)
}

// play moves the first tab's dot to x, and sees the move in the second tab.
func (r *reader) play(x int) {
	r.switchTo(r.tabs[0])
	r.awaitText("p", "Connected")
	r.awaitDots(2)
	r.pointer("mouse", r.moveTo("svg", x-250))
	r.switchTo(r.tabs[1])
	r.await(`[...document.querySelectorAll("circle")].some((dot) => Math.abs(dot.cx.baseVal.value - args[0]) <= 1)`, x)
	r.awaitDots(2)
}

func (r *reader) awaitDots(count int) {
	r.await(`document.querySelectorAll("circle").length === args[0]`, count)
}
