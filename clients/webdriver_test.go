package clients_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// This file has the few commands of https://www.w3.org/TR/webdriver2/ that the tests need.

// patience bounds each wait. Only a test that fails waits this long.
const patience = time.Minute

// WebDriver's codes for keys that are no characters.
const (
	keyEnter  = "\ue007"
	keyEscape = "\ue00c"
	keyLeft   = "\ue012"
	keyRight  = "\ue014"
)

// A browser is a WebDriver session. Its commands act on the current window.
type browser struct {
	engine
	t   *testing.T
	url string
}

// step runs a subtest in the same session, and ends the test if the subtest fails.
func (b *browser) step(name string, test func(t *testing.T)) {
	parent := b.t
	hasPassed := parent.Run(name, func(t *testing.T) {
		b.t = t
		test(t)
	})
	b.t = parent
	if !hasPassed {
		parent.FailNow()
	}
}

// tryCommand decodes the command's value into result, unless result is nil.
func (b *browser) tryCommand(method, path string, parameters object, result any) error {
	var body []byte
	if parameters != nil {
		body = must(json.Marshal(parameters))
	}
	response, err := http.DefaultClient.Do(must(http.NewRequest(method, b.url+path, bytes.NewReader(body))))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply struct{ Value json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s %s: %.2000s", method, path, reply.Value)
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(reply.Value, result)
}

func (b *browser) command(method, path string, parameters object, result any) {
	b.t.Helper()
	require.NoError(b.t, b.tryCommand(method, path, parameters, result))
}

func (b *browser) visit(url string) {
	b.t.Helper()
	b.navigate("/url", object{"url": url})
}

func (b *browser) reload() {
	b.t.Helper()
	b.navigate("/refresh", object{})
}

// navigate runs a command, and waits until a new page has loaded. WebKit's driver may answer before that.
func (b *browser) navigate(path string, parameters object) {
	b.t.Helper()
	oldStart := eval[float64](b, "performance.timeOrigin")
	b.command("POST", path, parameters, nil)
	b.await(`performance.timeOrigin !== args[0] && document.readyState === "complete"`, oldStart)
}

// window returns the handle of the current window.
func (b *browser) window() (handle string) {
	b.command("GET", "/window", nil, &handle)
	return handle
}

func (b *browser) switchTo(handle string) {
	b.command("POST", "/window", object{"handle": handle}, nil)
}

// openWindow makes a new window the current window, and returns its handle.
func (b *browser) openWindow() string {
	var opened struct{ Handle string }
	b.command("POST", "/window/new", object{"type": "window"}, &opened)
	b.switchTo(opened.Handle)
	return opened.Handle
}

// eval returns the value of an expression, in which $ finds an element and args holds args.
func eval[T any](b *browser, expression string, args ...any) (result T) {
	b.t.Helper()
	script := "const $ = (selector) => document.querySelector(selector), args = arguments; return (" + expression + ");"
	b.command("POST", "/execute/sync", object{"script": script, "args": append([]any{}, args...)}, &result)
	return result
}

// await waits until an expression is true.
func (b *browser) await(condition string, args ...any) {
	b.t.Helper()
	deadline := time.Now().Add(patience)
	for !eval[bool](b, "Boolean("+condition+")", args...) {
		if time.Now().After(deadline) {
			b.t.Fatalf("timed out: %s %q\nThe page says:\n%s", condition, args, eval[string](b, "document.body.innerText"))
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// awaitText waits until the text of an element matches a regular expression.
func (b *browser) awaitText(selector, pattern string) {
	b.t.Helper()
	b.await("new RegExp(args[1]).test($(args[0])?.textContent ?? '')", selector, pattern)
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return eval[string](b, "$(args[0]).textContent", selector)
}

// runModule calls the function run of the page's /page.js, and returns the text that it gives.
func (b *browser) runModule(args ...any) string {
	b.t.Helper()
	// The page imports the module itself, since a driver's scripts may run in a sandbox.
	source := `import("/page.js").then((page) => page.run(...` + string(must(json.Marshal(append([]any{}, args...)))) + `)).then(
		(text) => ({ text }), (error) => ({ error: error + "\n" + error?.stack }),
	).then((outcome) => dispatchEvent(new CustomEvent("outcome", { detail: JSON.stringify(outcome) })))`
	reply := eval[string](b, `new Promise((resolve) => {
		addEventListener("outcome", (event) => resolve(event.detail));
		document.head.append(Object.assign(document.createElement("script"), { textContent: args[0] }));
	})`, source)
	var outcome struct{ Text, Error string }
	check(json.Unmarshal([]byte(reply), &outcome))
	require.Empty(b.t, outcome.Error)
	return outcome.Text
}

// keyboard performs actions of the type "keyDown" or "keyUp".
func (b *browser) keyboard(actions ...object) {
	b.t.Helper()
	b.command("POST", "/actions", object{"actions": []object{{"type": "key", "id": "keyboard", "actions": actions}}}, nil)
}

func keyDown(key string) object { return object{"type": "keyDown", "value": key} }
func keyUp(key string) object   { return object{"type": "keyUp", "value": key} }

// press types each character of keys.
func (b *browser) press(keys string) {
	b.t.Helper()
	var actions []object
	for _, key := range keys {
		actions = append(actions, keyDown(string(key)), keyUp(string(key)))
	}
	b.keyboard(actions...)
}

// pointer performs actions with a device, which is "mouse" or "touch".
func (b *browser) pointer(device string, actions ...object) {
	b.t.Helper()
	source := object{"type": "pointer", "id": device, "parameters": object{"pointerType": device}, "actions": actions}
	b.command("POST", "/actions", object{"actions": []object{source}}, nil)
}

var (
	pointerDown = object{"type": "pointerDown", "button": 0}
	pointerUp   = object{"type": "pointerUp", "button": 0}
)

// moveTo is the action that goes x pixels to the right of the middle of an element.
func (b *browser) moveTo(selector string, x int) object {
	b.t.Helper()
	return object{"type": "pointerMove", "duration": 0, "origin": b.find(selector), "x": x, "y": 0}
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.pointer("mouse", b.moveTo(selector, 0), pointerDown, pointerUp)
}

// find returns WebDriver's reference to an element, which is an object with one member.
func (b *browser) find(selector string) (reference map[string]string) {
	b.t.Helper()
	b.command("POST", "/element", object{"using": "css selector", "value": selector}, &reference)
	return reference
}

// photograph writes a picture of an element to a file.
func (b *browser) photograph(selector, path string) {
	b.t.Helper()
	for _, id := range b.find(selector) {
		var png []byte
		b.command("GET", "/element/"+id+"/screenshot", nil, &png)
		check(os.WriteFile(path, png, 0o666))
	}
}
