package clients_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/examples/game/protocol"
	"github.com/pkwire/pk/pipe/pipetest"
)

// A gameTable is the example game with three kinds of client. Ada plays in a
// browser, behind a link that the test controls. Sharp is the C# bot, and Gopher is the witness.
type gameTable struct {
	*browser
	tools workshop

	server   *exec.Cmd
	web, tcp string // the server's own addresses
	link     *pipetest.Link
	page     string // the URL through the link
	gopher   *witness
}

// The pictures in out/TestGame are for a person to look at. docs/game.png is one of them.
func TestGame(t *testing.T) {
	w := newWorkshop(t, "cs/nuget.config")
	bot := must(filepath.Abs("../examples/bot"))
	w.run("go", "build", "-C", must(filepath.Abs("../examples/game")), "-o", w.path("game"))
	w.run("dotnet", "build", bot, "--configfile", "nuget.config", "--disable-build-servers", "-clp:ErrorsOnly", "-o", "bot")
	t.Run("format", func(t *testing.T) {
		workshop{t, w.dir}.run("dotnet", "format", bot, "--no-restore", "--verify-no-changes")
	})

	inEachBrowser(t, func(t *testing.T, b *browser) {
		g := &gameTable{browser: b, tools: workshop{t, w.dir}, web: anyPort, tcp: anyPort}
		g.startServer()
		g.link = pipetest.NewLink(1, pipetest.Conditions{})
		defer g.link.Close()
		g.page = "http://" + must(g.link.Relay(anyPort, g.web)).String()
		g.resize(960, 540)
		g.visit(g.page)
		g.join("Ada")

		g.step("three kinds of client", g.testThreeKindsOfClient)
		g.step("zones", g.testZones)
		g.step("steering", g.testSteering)
		g.step("chat box", g.testChatBox)
		g.step("short outage", g.testShortOutage)
		g.step("reset", g.testReset)
		g.step("long outage", g.testLongOutage)
		g.step("frozen page", g.testFrozenPage)
		g.step("restart", g.testRestart)
		g.step("another tab", g.testAnotherTab)
		g.step("small screens", g.testSmallScreens)
	})
}

// start runs a program until the test ends, and returns its lines.
func start(t testing.TB, cmd *exec.Cmd) *bufio.Scanner {
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	cmd.Stderr = os.Stderr
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return lines
}

func lastWord(t testing.TB, lines *bufio.Scanner) string {
	require.True(t, lines.Scan())
	return lines.Text()[strings.LastIndexByte(lines.Text(), ' ')+1:]
}

// startServer runs the built game in a folder that has none of its files.
func (g *gameTable) startServer(flags ...string) {
	t := g.tools.TB
	g.server = g.tools.command(g.tools.path("game"), append(flags, "-web", g.web, "-tcp", g.tcp)...)
	lines := start(t, g.server)
	g.web = strings.TrimPrefix(lastWord(t, lines), "http://")
	g.tcp = lastWord(t, lines)
	g.gopher = joinInGo(t, g.tcp, protocol.Join{Name: "Gopher"})
}

// startBot returns the bot's lines, once it has joined.
func (g *gameTable) startBot(t *testing.T) *bufio.Scanner {
	lines := start(t, workshop{t, g.tools.dir}.command("dotnet", "bot/Bot.dll", g.tcp))
	g.gopher.awaitLine(t, "Sharp: I am written in C#, and paid 3 for gold.")
	return lines
}

// resize sets the size of the page, without the window's frame.
func (g *gameTable) resize(width, height int) {
	var window struct{ Width, Height int }
	g.command("GET", "/window/rect", nil, &window)
	page := eval[[2]int](g.browser, "[innerWidth, innerHeight]")
	g.command("POST", "/window/rect", object{"width": window.Width + width - page[0], "height": window.Height + height - page[1]}, nil)
}

func (g *gameTable) join(name string) {
	g.await(`$("#join")?.disabled === false`)
	eval[any](g.browser, `($("#name").value = args[0], $("#login").requestSubmit())`, name)
	g.awaitPlaying()
}

func (g *gameTable) awaitPlaying() { g.awaitText("#status", "for coins") }

func (g *gameTable) say(text string) {
	g.press(keyEnter)
	g.paste(text)
	g.press(keyEnter)
}

// paste replaces what the chat box holds.
func (g *gameTable) paste(text string) {
	eval[any](g.browser, `($("#line").select(), document.execCommand("insertText", false, args[0]))`, text)
}

func (g *gameTable) picture(name string) string { return g.tools.path(g.name + "-" + name + ".png") }

func (g *gameTable) testThreeKindsOfClient(t *testing.T) {
	g.startBot(t)
	first := g.gopher.awaitOne(t, "Sharp", func(p protocol.Player) bool { return p.Color == protocol.ColorGold })
	g.gopher.awaitOne(t, "Sharp", func(p protocol.Player) bool { return p.At != first.At })
	g.gopher.say("And I in Go.")
	g.awaitText("#log", `Gopher And I in Go\.`)
	g.click("#rose")
	g.awaitText("#log", "You have bought rose for 3 coins")
	g.gopher.awaitOne(t, "Ada", func(p protocol.Player) bool { return p.Color == protocol.ColorRose && p.Coins == 0 })
	g.say("hello, everyone")
	g.awaitText("#log", `Sharp Hi, Ada\. I see \d+ players, by UDP`)
	g.awaitText("#people", `^(Ada, Gopher|Gopher, Ada), Sharp$`)
	g.awaitText("#ping", `^\d+ ms$`)
	g.await(`parseFloat($("#rate").textContent) > 0 && parseFloat($("#json").textContent) > 3 * parseFloat($("#rate").textContent)`)
	g.photograph("body", g.picture("game"))

	g.click("#lime")
	g.awaitText("#log", "A color costs 3 coins, and you have 0")

	eve := joinInGo(t, g.tcp, protocol.Join{Name: "<b>Eve</b>"})
	eve.say("<img src=x onerror=alert(1)>")
	g.awaitText("#log", `<b>Eve</b> <img src=x onerror=alert\(1\)>`)
	assert.False(t, eval[bool](g.browser, `$("img, b") !== null`))

	joinInGo(t, g.tcp, protocol.Join{Name: "Fiona"})
	joinInGo(t, g.tcp, protocol.Join{Name: "Sixtus"})
	g.awaitText("#people", `Sharp \+3$`)
}

func (g *gameTable) testZones(t *testing.T) {
	g.click("#travel")
	g.awaitText("#travel", "To the meadow")
	g.awaitText("#people", "^Ada$")
	g.gopher.await(t, "Ada leaves", func() bool { return len(g.gopher.named("Ada")) == 0 })
	g.photograph("body", g.picture("cave"))

	g.click("#travel")
	g.awaitText("#people", "Gopher")
	g.gopher.awaitAdasRest(t)
}

func (g *gameTable) testSteering(t *testing.T) {
	// steer starts a move, and sees that release ends the move. The move goes left or
	// right towards the middle, so that Ada stays in sight on a slow machine too.
	steer := func(begin func(direction int), release func()) {
		t.Helper()
		from := g.gopher.awaitAdasRest(t).At
		direction := 1
		if from.X > 1024 {
			direction = -1
		}
		begin(direction)
		g.gopher.awaitOne(t, "Ada", func(p protocol.Player) bool { return (p.At.X-from.X)*float32(direction) > 5 })
		release()
		g.gopher.awaitAdasRest(t)
	}
	holdMouse := func(direction int) { g.pointer("mouse", g.moveTo("#field", 20*direction), pointerDown) }
	holdKey := func(direction int) {
		if direction > 0 {
			g.keyboard(keyDown(keyRight))
		} else {
			g.keyboard(keyDown(keyLeft))
		}
	}
	releaseKeys := func() { g.keyboard(keyUp(keyLeft), keyUp(keyRight)) }

	steer(holdMouse, func() { g.pointer("mouse", g.moveTo("#rate", 0), pointerUp) })
	steer(holdKey, releaseKeys)
	steer(holdKey, func() { eval[any](g.browser, `dispatchEvent(new Event("blur"))`) })
	releaseKeys()

	// No driver can cancel a pointer, as the system does when a call comes in.
	eval[any](g.browser, `addEventListener("pointerdown", (event) => (document.body.dataset.pointer = event.pointerId))`)
	steer(holdMouse, func() {
		eval[any](g.browser, `$("#field").dispatchEvent(new PointerEvent("pointercancel", { pointerId: Number(document.body.dataset.pointer) }))`)
	})
	g.pointer("mouse", pointerUp)

	if g.hasTouch {
		// A driver may forget a finger between two commands, so the touch lasts for a set time.
		touch := func(direction int) {
			g.pointer("touch", g.moveTo("#field", 30*direction), pointerDown, object{"type": "pause", "duration": 1500}, pointerUp)
		}
		steer(touch, func() {})
	}
}

func (g *gameTable) testChatBox(t *testing.T) {
	g.say("start")
	g.gopher.awaitLine(t, "Ada: start")
	g.say("   ")

	g.press(keyEnter + "draft" + keyEscape)
	assert.Equal(t, [2]string{"BODY", "draft"}, eval[[2]string](g.browser, `[document.activeElement.tagName, $("#line").value]`))

	longest := strings.Repeat("語", 200)
	g.press(keyEnter)
	g.paste(longest + "!")
	g.press(keyEnter)
	g.awaitText("#warning", "too long to send: 201 of 200")
	assert.Equal(t, longest+"!", eval[string](g.browser, `$("#line").value`))
	g.paste(longest)
	g.press(keyEnter)
	assert.Len(t, g.gopher.awaitLine(t, "Ada: "+longest), 1)
	assert.Empty(t, g.text("#warning"))

	const distanceFromEnd = `$("#lines").scrollHeight - $("#lines").scrollTop - $("#lines").clientHeight`
	g.await(`$("#lines").scrollTop > 0 && $("#unsent").textContent === "" && ` + distanceFromEnd + ` < 2`)
	eval[any](g.browser, `$("#lines").scrollTop = 0`)
	g.gopher.say("while you read")
	g.awaitText("#log", "while you read")
	assert.Zero(t, eval[float64](g.browser, `$("#lines").scrollTop`))

	eval[any](g.browser, `$("#lines").scrollTop = $("#lines").scrollHeight`)
	g.gopher.say("and after that")
	g.awaitText("#log", "and after that")
	assert.Less(t, eval[float64](g.browser, distanceFromEnd), 2.0)
	g.gopher.awaitLine(t, "Gopher: and after that")
}

func (g *gameTable) testShortOutage(t *testing.T) {
	g.link.Set(pipetest.Conditions{Outage: true})
	g.awaitText("#status", `^No signal from the server for \d s`)
	assert.Equal(t, "–", g.text("#rate"))
	g.say("anyone?")
	assert.Equal(t, "Sending: anyone?", g.text("#unsent"))
	g.photograph("body", g.picture("outage"))

	g.link.Set(pipetest.Conditions{})
	g.awaitPlaying()
	g.awaitText("#unsent", "^$")
	assert.Len(t, g.gopher.awaitLine(t, "Ada: anyone?"), 1)
}

// requireRejoin runs an interruption, after which the log must give the cause, and Ada must be the same player.
func (g *gameTable) requireRejoin(t *testing.T, cause string, interrupt func()) {
	t.Helper()
	before := g.gopher.awaitAdasRest(t)
	eval[any](g.browser, `$("#log").replaceChildren()`)
	interrupt()
	g.awaitText("#log", cause+`You have rejoined\.`)
	g.awaitPlaying()
	assert.Equal(t, before.ID, g.gopher.awaitAdasRest(t).ID)
}

// The server posts a line, and the confirmation is lost with the connection.
func (g *gameTable) testReset(t *testing.T) {
	g.requireRejoin(t, `The connection was cut\.`, func() {
		g.link.SetDown(pipetest.Conditions{Outage: true})
		g.say("only once")
		g.gopher.awaitLine(t, "Ada: only once")
		g.link.Cut()
		g.link.Set(pipetest.Conditions{})
	})
	g.say("next")
	assert.Equal(t, []string{"Ada: next"}, g.gopher.awaitLine(t, "Ada: next"))
	g.awaitText("#log", `rejoined\.Ada only onceAda next$`)
}

func (g *gameTable) testLongOutage(t *testing.T) {
	g.requireRejoin(t, `The signal was lost\.`, func() {
		g.link.Set(pipetest.Conditions{Outage: true})
		g.say("from the tunnel")
		g.gopher.say("you missed this")
		g.awaitText("#log", "The signal was lost")
		g.link.Set(pipetest.Conditions{})
	})
	g.awaitText("#log", `Gopher you missed thisAda from the tunnel$`)
}

func (g *gameTable) testFrozenPage(t *testing.T) {
	g.requireRejoin(t, `This page was paused for \d+ s, and lost its connection\.`, func() {
		// Only a busy loop stops a page in every browser. It outlasts the server's wait of 10 seconds.
		eval[any](g.browser, `((end) => { while (Date.now() < end); })(Date.now() + 13000)`)
	})
}

func (g *gameTable) testRestart(t *testing.T) {
	botLines := g.startBot(t)
	require.NoError(t, g.server.Process.Signal(syscall.SIGTERM))
	g.awaitText("#log", "Disconnected: the server is shutting down")
	var last string
	for botLines.Scan() {
		last = botLines.Text()
	}
	assert.Equal(t, "disconnected: the server is shutting down", last)
	require.NoError(t, g.server.Wait())

	g.awaitText("#status", "The server cannot be reached")
	g.say("back again")
	g.startServer("-link", "mobile")
	g.awaitText("#log", `You have rejoined as a new player\.Ada back again$`)
	g.await(`parseInt($("#ping").textContent) >= 80`)
}

// Another client takes Ada's token, as a duplicated tab would. A reload takes the player back, with the unsent line.
func (g *gameTable) testAnotherTab(t *testing.T) {
	before := g.gopher.awaitAdasRest(t)
	token := eval[string](g.browser, `JSON.parse(sessionStorage.getItem("game")).token`)
	joinInGo(t, g.tcp, protocol.Join{Name: "Ada", Token: must(strconv.ParseUint(token, 10, 64))})
	g.awaitText("#status", "^You have joined in another tab. Reload to play here.$")
	g.say("kept")

	g.reload()
	g.join("Ada")
	g.gopher.awaitLine(t, "Ada: kept")
	assert.Equal(t, before.ID, g.gopher.awaitAdasRest(t).ID)
}

// layoutFaults is an expression that lists what cannot be read or reached.
const layoutFaults = `(() => {
	const faults = [];
	const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.getClientRects().length > 0);
	for (const e of shown(".box, input, button, dt, dd, #coins, #warning:not(:empty)")) {
		const { left, top, right, bottom, width, height } = e.getBoundingClientRect();
		const name = e.id || e.textContent;
		if (left < 0 || top < 0 || right > innerWidth + 0.5 || bottom > innerHeight + 0.5) faults.push(name + " is off the screen");
		if (e.tagName !== "INPUT" && e.scrollWidth > e.clientWidth + 1) faults.push(name + " is cut off");
		if (e.tagName === "BUTTON" && Math.min(width, height) < 36) faults.push(name + " is too small to touch");
		for (const x of [left + 0.1 * width, right - 0.1 * width]) {
			if (!e.contains(document.elementFromPoint(x, top + height / 2))) faults.push(name + " is covered");
		}
	}
	const field = $("#field").getBoundingClientRect();
	for (const [x, y] of [[-40, -40], [40, -40], [-40, 40], [40, 40]]) {
		if (document.elementFromPoint(field.left + field.width / 2 + x, field.top + field.height / 2 + y) !== $("#field")) faults.push("the dot is covered");
	}
	return faults;
})()`

// No browser's window gets as narrow as a phone, so the game plays in a frame.
func (g *gameTable) testSmallScreens(t *testing.T) {
	g.resize(1000, 880)
	g.visit(g.page + "/style.css")
	eval[any](g.browser, `document.body.replaceChildren(Object.assign(document.createElement("iframe"), { src: "/", style: "border: 0" }))`)
	enterFrame := func() { g.command("POST", "/frame", object{"id": 0}, nil) }
	enterFrame()
	g.join("Wilhelmina Wolfe")
	for i := range 4 {
		joinInGo(t, g.tcp, protocol.Join{Name: fmt.Sprint("Maximiliana Moo", i)}).say("A line that is long enough to need a second row on a phone.")
	}
	g.await(`$("#log").children.length >= 4 && /\+\d/.test($("#people").textContent) && /\d/.test($("#rate").textContent)`)

	for _, size := range [][2]int{{320, 568}, {390, 844}, {320, 300}, {568, 320}, {844, 390}, {900, 500}} {
		g.command("POST", "/frame/parent", object{}, nil)
		eval[any](g.browser, `void Object.assign($("iframe"), { width: args[0], height: args[1] })`, size[0], size[1])
		enterFrame()
		g.await(`innerWidth === args[0] && innerHeight === args[1] && $("#field").height === Math.round($("#field").clientHeight * devicePixelRatio)`, size[0], size[1])
		assert.Empty(t, eval[[]string](g.browser, layoutFaults), "at %d", size)
		g.command("POST", "/frame/parent", object{}, nil)
		g.photograph("iframe", g.picture(fmt.Sprintf("%dx%d", size[0], size[1])))
	}
}
