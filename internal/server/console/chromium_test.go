package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"gavel/internal/server/console"
	"gavel/internal/testenv"
	"gavel/verdicts"
)

// startChromium starts one headless browser, for tests to open their tabs in.
func startChromium(t *testing.T) context.Context {
	var path string
	for _, name := range []string{os.Getenv("CHROME"), "chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" {
		testenv.Missing(t, "Chromium")
	}
	ctx, stop := context.WithTimeout(context.Background(), 9*time.Minute)
	t.Cleanup(stop)
	ctx, quit := chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		// The browser can reach the tests' own servers and nothing else. One of them has a certificate of its own making.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("allow-insecure-localhost", true), chromedp.Flag("ignore-certificate-errors", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true)))
	t.Cleanup(quit)
	must(t, chromedp.Do(ctx))
	return ctx
}

// tab is a page in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab signs in at a server as an analyst. The test fails if a script of the page does.
func openTab(browser context.Context, t *testing.T, s *site, base string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.resize(1280, 900)
	messages := chromedp.Console(ctx)
	b.do(chromedp.Navigate(console.SignInLink(base, s.secret(analyst))))
	b.sees("Review queue")
	t.Cleanup(func() {
		b.eval(`console.log("end")`)
		for message, err := range messages {
			if must(t, err); message.Text == "end" {
				break
			}
			if message.IsException() || message.Type == "error" && !strings.Contains(message.Text, "Failed to load resource") {
				t.Errorf("the browser reports: %s", message)
			}
		}
	})
	return b
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func (b tab) resize(width, height int64) {
	_, err := chromedp.Call(b.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1})
	must(b.t, err)
}

// helpers are in scope in every expression. inView means wholly on the screen, with nothing over its middle.
const helpers = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
const box = (s) => (s.nodeType ? s : $(s)).getBoundingClientRect();
const inView = (s) => { const r = box(s), top = document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2);
	return r.top >= 0 && r.left >= 0 && r.bottom <= innerHeight && r.right <= innerWidth && $(s).contains(top) };`

func (b tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("{"+helpers+"String("+expression+")}"))
	must(b.t, err)
	return value
}

func (b tab) holds(expression string) {
	b.t.Helper()
	if b.eval("Boolean("+expression+")") != "true" {
		b.t.Errorf("%s does not hold on %s", expression, b.eval("location"))
	}
}

// await waits until an expression holds.
func (b tab) await(expression string) {
	b.t.Helper()
	ctx, stop := context.WithTimeout(b.ctx, time.Minute)
	defer stop()
	for holds := false; !holds; time.Sleep(20 * time.Millisecond) {
		holds, _ = chromedp.Run(ctx, chromedp.Evaluate[bool]("{"+helpers+"Boolean("+expression+")}"))
		if ctx.Err() != nil {
			b.t.Fatalf("%s never held on:\n%.3000s", expression, b.eval("document.body.innerText"))
		}
	}
}

func (b tab) sees(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
}

// visit follows a link to a page of the console.
func (b tab) visit(path string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`$("main").appendChild(Object.assign(document.createElement("a"), {id: "leaving", href: %q})).click()`, console.Path+path))
	b.await(`!$("#leaving")`)
}

func (b tab) open(c *verdicts.Verdict) { b.visit("cases/" + c.ID) }

// refresh saves the wait for the page's own next refresh.
func (b tab) refresh() {
	b.eval(`import("/console/static/live.js").then((live) => live.refresh()).catch(() => {})`)
}

// press sends each key as a keyboard does: down with its text, then up.
func (b tab) press(keys string, modifiers ...kb.Modifier) {
	for _, r := range keys {
		down := input.DispatchKeyEventParams{Type: input.DispatchKeyEventTypeKeyDown, Key: string(r), Text: string(r)}
		if key, known := kb.Keys[r]; known {
			down.Key, down.Code, down.Text, down.WindowsVirtualKeyCode = key.Key, key.Code, key.Text, key.Windows
		}
		for _, modifier := range modifiers {
			down.Modifiers |= int64(modifier)
		}
		up := down
		up.Type, up.Text = input.DispatchKeyEventTypeKeyUp, ""
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			must(b.t, err)
		}
	}
}

func (b tab) confirm() { b.press(kb.Enter, kb.ModifierCtrl) }

func (b tab) click(selector string) { b.clicks(selector, 1) }

// clicks presses the mouse on an element, with no pause between the clicks.
func (b tab) clicks(selector string, count int64) {
	b.t.Helper()
	var x, y float64
	b.eval(fmt.Sprintf(`inView(%q) || $(%[1]q).scrollIntoView({block: "center"})`, selector))
	_, err := fmt.Sscanf(b.eval(fmt.Sprintf(`[box(%q)].map(r => [r.x + r.width / 2, r.y + r.height / 2])`, selector)), "%f,%f", &x, &y)
	must(b.t, err)
	for n := range count {
		for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
			_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: x, Y: y, Button: input.MouseButtonLeft, ClickCount: n + 1})
			must(b.t, err)
		}
	}
}

// fill replaces what a field holds.
func (b tab) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.eval("document.activeElement.select()")
	b.press(text)
}

// photograph saves the screen in the folder GAVEL_SCREENSHOTS, if that is set, for a person to look at.
func (b tab) photograph(name string) {
	if dir := os.Getenv("GAVEL_SCREENSHOTS"); dir != "" {
		shot, err := chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{})
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), shot.Data, 0o600))
	}
}
