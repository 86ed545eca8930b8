package clients_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pkwire/pk/internal/testutil"
)

// This file starts the three browser engines. Each has a server that speaks plain
// WebDriver, so webdriver_test.go drives them all in the same way.

// object is an object of JSON.
type object = map[string]any

// An engine is a browser, and the way to start it.
type engine struct {
	name    string
	driver  []string // the command, without its port
	env     []string
	options func() object // its own capabilities

	hasWebTransport bool
	hasTouch        bool // whether its driver can act as a finger
}

// Chromium asks the system whether it has a route for IPv6, by connecting a UDP socket. That sends nothing.
var chromium = engine{
	name:   "Chromium",
	driver: []string{"chromedriver"},
	options: func() object {
		return object{"goog:chromeOptions": object{"binary": must(exec.LookPath("chromium")), "args": []string{
			"--headless", "--disable-gpu", "--disable-dev-shm-usage",
			"--no-sandbox", // which root cannot have
			"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-breakpad",
			"--disable-domain-reliability", "--no-pings", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		}}}
	},
	hasWebTransport: true,
	hasTouch:        true,
}

var firefox = engine{
	name:   "Firefox",
	driver: []string{"geckodriver", "--log=error", "--websocket-port=0"},
	env:    []string{"MOZ_CRASHREPORTER_DISABLE=1"},
	options: func() object {
		return object{"moz:firefoxOptions": object{"binary": must(exec.LookPath("firefox-esr")), "args": []string{"-headless"}, "prefs": object{
			"app.normandy.enabled":                       false,
			"app.update.disabledForTesting":              true,
			"browser.region.network.url":                 "",
			"browser.safebrowsing.malware.enabled":       false,
			"browser.safebrowsing.phishing.enabled":      false,
			"datareporting.healthreport.uploadEnabled":   false,
			"datareporting.policy.dataSubmissionEnabled": false,
			"dom.push.connection.enabled":                false,
			"extensions.systemAddon.update.enabled":      false,
			"extensions.update.enabled":                  false,
			"media.gmp-manager.updateEnabled":            false,
			"network.captive-portal-service.enabled":     false,
			"network.connectivity-service.enabled":       false,
			"network.dns.disablePrefetch":                true,
			"network.proxy.allow_bypass":                 false,
			"network.proxy.failover_direct":              false,
			"network.trr.mode":                           5, // no DNS over HTTPS
			"services.settings.server":                   "data:,",
			"toolkit.telemetry.enabled":                  false,
		}}}
	},
	hasWebTransport: true,
	hasTouch:        true,
}

// WebKitGTK has no headless mode, and no background traffic.
var webKit = engine{
	name:   "WebKit",
	driver: []string{"xvfb-run", "--auto-servernum", "WebKitWebDriver"},
	env:    []string{"WEBKIT_DISABLE_COMPOSITING_MODE=1", "JSC_useSharedArrayBuffer=1"},
	options: func() object {
		binaries := must(filepath.Glob("/usr/lib/*/webkit2gtk-4.1/MiniBrowser"))
		if len(binaries) == 0 {
			panic("WebKitGTK's MiniBrowser is not installed")
		}
		return object{"webkitgtk:browserOptions": object{"binary": binaries[0], "args": []string{"--automation"}}}
	},
}

// inEachBrowser runs a subtest for each engine, one after another.
func inEachBrowser(t *testing.T, test func(t *testing.T, b *browser)) {
	for _, e := range []engine{chromium, firefox, webKit} {
		t.Run(e.name, func(t *testing.T) { test(t, e.launch(t)) })
	}
}

// launch starts a browser that runs until the test ends, and can reach nothing but loopback.
func (e engine) launch(t *testing.T) *browser {
	// Whatever background traffic the options have missed ends at this proxy.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the tests have no network", http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	proxyAddress := proxy.Listener.Addr().String()

	b := &browser{engine: e, t: t, url: e.startDriver(t)}
	capabilities := e.options()
	capabilities["proxy"] = object{"proxyType": "manual", "httpProxy": proxyAddress, "sslProxy": proxyAddress, "noProxy": []string{"127.0.0.1"}}
	capabilities["timeouts"] = object{"script": (5 * patience).Milliseconds()}
	var session struct {
		SessionID    string
		Capabilities struct{ BrowserVersion string }
	}
	b.command("POST", "/session", object{"capabilities": object{"alwaysMatch": capabilities}}, &session)
	b.url += "/session/" + session.SessionID
	t.Log(e.name, session.Capabilities.BrowserVersion)
	t.Cleanup(func() { _ = b.tryCommand("DELETE", "", nil, nil) }) // the driver is stopped in any case
	return b
}

// startDriver returns the URL of a WebDriver server that is ready.
func (e engine) startDriver(t *testing.T) string {
	address := freeAddress(t)
	driver := exec.Command(e.driver[0], e.driver[1:]...)
	driver.Args = append(driver.Args, fmt.Sprint("--port=", address.Port))

	// The browser gets a home of its own, and leaves the user's settings alone.
	home := must(os.MkdirTemp("", "browser"))
	driver.Env = append(os.Environ(), "HOME="+home, "TMPDIR="+home)
	driver.Env = append(driver.Env, e.env...)

	// The driver, the display and the browser share a process group, so that they end together.
	driver.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, driver.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-driver.Process.Pid, syscall.SIGTERM)
		_ = driver.Wait()
		_ = os.RemoveAll(home) // a process that is still ending may leave a file
	})
	awaitListener(t, address.String())
	return "http://" + address.String()
}

// freeAddress is for a program that cannot pick a port and report it.
func freeAddress(t *testing.T) *net.TCPAddr {
	listener := testutil.Listen(t)
	check(listener.Close())
	return listener.Addr().(*net.TCPAddr)
}

func awaitListener(t testing.TB, address string) {
	t.Helper()
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, patience, 20*time.Millisecond, "nothing listens at %s", address)
}
