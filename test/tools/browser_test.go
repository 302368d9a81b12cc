package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/cairn/cairn/test/harness"
)

// chromium is a real browser. Its keys and clicks are those of a person, not events that a script has made up.
type chromium struct {
	t   *testing.T
	ctx context.Context
}

func startChromium(t *testing.T) chromium {
	path, err := exec.LookPath("chromium")
	if err != nil {
		harness.Missing(t, err)
	}
	// The defaults include --disable-background-networking and --disable-sync, and --no-sandbox for root alone.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		// Otherwise it drops the keys and clicks that come before a page's first frame.
		chromedp.Flag("allow-pre-commit-input", true), chromedp.WSURLReadTimeout(harness.Patience))
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	c := chromium{t, ctx}
	c.do(chromedp.Navigate("about:blank"))
	_, err = chromedp.CallBrowser(ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: browser.PermissionSettingGranted,
	})
	harness.Check(t, err)
	return c
}

// open shows a file in a fresh state, in a window of that width.
func (c chromium) open(t *testing.T, file string, width int64) chromium {
	c.t = t
	c.do(chromedp.Navigate("about:blank"), chromedp.EmulateViewport(width, 844), chromedp.Navigate("file://"+file))
	return c
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	harness.Check(c.t, chromedp.Do(c.ctx, steps...))
}

func (c chromium) press(keys string, modifiers ...chromedp.Modifier) {
	c.t.Helper()
	c.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// helpers are known to every expression.
const helpers = `const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const texts = (selector) => all(selector).map((found) => found.textContent);
const nameOf = (tile) => tile.title.split("\n")[0];
const tile = (name) => all("#treemap > .tile").find((tile) => nameOf(tile) === name);
const box = (found) => found.getBoundingClientRect();
const focused = document.activeElement;`

// text is the value of an expression, as JavaScript's String gives it.
func (c chromium) text(expression string) string {
	c.t.Helper()
	script := fmt.Sprintf("(async () => { %s return String(await (%s)); })()", helpers, expression)
	text, err := chromedp.Run(c.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise,
		func(p *runtime.EvaluateParams) { p.UserGesture = new(true) }))
	harness.Check(c.t, err)
	return text
}

func (c chromium) expect(want, expression string) {
	c.t.Helper()
	if got := c.text(expression); got != want {
		c.t.Errorf("%s\n got %.500s\nwant %.500s", expression, got, want)
	}
}

// await waits for what the browser does in its own time, such as scrolling.
func (c chromium) await(condition string) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); c.text(condition) != "true"; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("it never came true that %s", condition)
		}
	}
}

// click aims the mouse near the top left corner of the element that an expression gives.
func (c chromium) click(element string) {
	c.t.Helper()
	c.text(element + `.scrollIntoView({block: "center"})`)
	var corner struct{ X, Y float64 }
	harness.Check(c.t, json.Unmarshal([]byte(c.text(`JSON.stringify(`+element+`.getClientRects()[0])`)), &corner))
	c.do(chromedp.MouseClickXY(corner.X+4, corner.Y+6))
}

func (c chromium) clipboard() string { return c.text("navigator.clipboard.readText()") }
