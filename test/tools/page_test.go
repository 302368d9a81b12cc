package tools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/analyze"
	"github.com/cairn/cairn/tools/jsonl"
)

const (
	desktop = 1280
	phone   = 390
	// deepName starts the names of a namespace whose breadcrumb is wider than a phone.
	deepName = "com.example.storefront.checkout.service:europe_west_production_cluster_blue:"
)

// awkwardNames are those of the biggest keys, biggest first.
var awkwardNames = []string{
	strings.Repeat("a", 300) + "1" + strings.Repeat("a", 300), strings.Repeat("a", 300) + "2" + strings.Repeat("a", 300),
	strings.Repeat("缓存键", 700), `-it's  "$HOME" \n ` + "`x`!", hostileName + "\x00\r\n", strings.Repeat("\xfe", 200_000), "",
}

func stringLine(db int, name string, size int, more string) string {
	return fmt.Sprintf(`{"db":%d,"key":%s,"type":"string","value":"%s"%s}`+"\n", db, jsonl.AppendText(nil, []byte(name)), strings.Repeat("v", size), more)
}

// awkward returns JSON Lines with awkward names, a deep namespace, many databases and a deadline that has passed.
func awkward(t *testing.T) string {
	var lines strings.Builder
	for i, name := range awkwardNames {
		lines.WriteString(stringLine(i%3, name, (len(awkwardNames)-i)*400_000, ""))
	}
	for i := range 240 {
		group := []string{"signed_in_customer_shopping_session_by_country_basket", "signed_in_customer_shopping_session_by_country_wishes"}[i%2]
		lines.WriteString(stringLine(i%12, fmt.Sprintf("%s%s:%s:%d", deepName, group, []string{"a", "b", "c"}[i%3], i), 20_000, ""))
	}
	lines.WriteString(stringLine(0, "com.example.storefront.checkout.service:other", 9000, `,"deadline":1500000000000`))
	return write(t, "it's awkward.jsonl", lines.String())
}

func report(t *testing.T, sources ...string) string {
	page := newPath(t, "report.html")
	cairn(t, append([]string{"analyze", "--html", page}, sources...)...)
	return page
}

func TestReportInChromium(t *testing.T) {
	harness.Slow(t)
	c := startChromium(t)
	usual := report(t, troubled(t))
	source := awkward(t)
	odd := report(t, write(t, "first.jsonl", stringLine(0, "first", 1, "")), source)
	t.Run("mouse", func(t *testing.T) { useTheMouse(c.open(t, usual, desktop)) })
	t.Run("keyboard", func(t *testing.T) { useTheKeyboard(c.open(t, usual, desktop)) })
	t.Run("back", func(t *testing.T) { goAwayAndBack(c.open(t, usual, desktop)) })
	t.Run("copying", func(t *testing.T) { copyNames(c.open(t, odd, desktop), source) })
	t.Run("phone", func(t *testing.T) { useAPhone(c.open(t, odd, phone)) })
	t.Run("details", func(t *testing.T) {
		c := c.open(t, odd, desktop)
		c.expect("past", `all(".chart").at(-1).firstElementChild.textContent`)
		c.click(`one("[aria-label=Databases] th")`)
		c.expect("db0,db1,db2,db3", `texts("[aria-label=Databases] td:first-child").slice(0, 4)`)
		c = c.open(t, report(t, write(t, "one.jsonl", stringLine(0, "k", 1, ""))), desktop)
		c.expect("Cairn: analysis of 1 key,0", `[document.title, all(".excerpt").length]`)
		c = c.open(t, report(t, write(t, "none.rdb", "REDIS0003\xff")), desktop)
		c.expect("No keys", `texts("h2, table")`)
	})
}

func useTheMouse(c chromium) {
	c.expect("Cairn: analysis of 2,895 keys,14", `[document.title, all(".finding").length]`)
	c.expect("0", `all("img, [src], [href]").length + performance.getEntriesByType("resource").length`)
	c.expect(analyze.Escaped([]byte(hostileName)), `texts(".name").find((name) => name.includes("script"))`)
	c.expect("10", `Math.round(10 * all("#treemap > .tile").reduce((sum, t) => sum + box(t).width * box(t).height, 0) / box(treemap).width / box(treemap).height)`)
	c.expect("video", `nameOf(one(".tile"))`)
	c.expect(c.text(`one("#patterns td:nth-child(3)").textContent`), `one(".tile span").textContent.match(/^[0-9.]+%/)`)
	expectAll(c.t, c.text(`one("section.keys .excerpt").textContent`), "top 100 of 2,895")
	c.click(`tile("user:*:")`)
	c.expect("profile,cart", `texts(".tile b")`)
	c.click(`one("#trail button")`)
	c.expect("video", `nameOf(one(".tile"))`)
	c.click(`all("#patterns th")[5]`)
	c.expect("session:*", `one("#patterns td").textContent`)
	c.click(`all("#patterns th")[5]`)
	c.expect("1", `all("#patterns td")[5].textContent`)
}

// tabTo presses Tab until a condition holds, and so fails at any element that keeps the focus.
func tabTo(c chromium, condition string) {
	c.t.Helper()
	for range 100 {
		c.press(kb.Tab)
		if c.text(condition) == "true" {
			return
		}
	}
	c.t.Fatalf("Tab does not lead to where %s", condition)
}

func useTheKeyboard(c chromium) {
	tabTo(c, `focused.id === "measure"`)
	c.press(kb.End)
	c.expect("session:*", `nameOf(one(".tile"))`)
	tabTo(c, `focused === tile("user:*:")`)
	expectAll(c.t, c.text(`detail.textContent`), "user:*:", "6.2%", "180 keys")
	for _, key := range []string{kb.Enter, " "} {
		c.press(key)
		c.expect("all keys,user:*:,true", `[texts("#trail button"), focused === one(".tile")]`)
		c.press(kb.Escape)
		c.expect("all keys,user:*:", `[texts("#trail button"), nameOf(focused)]`)
	}
	tabTo(c, `focused === all("#patterns th button")[5]`)
	c.press(" ")
	c.expect("session:*", `one("#patterns td").textContent`)
	c.press(kb.Tab, chromedp.ModifierShift)
	c.expect("Serialized", `focused.textContent`)
	tabTo(c, `focused.matches(".name")`)
	c.press(kb.ArrowDown + kb.Enter)
	c.expect("views:*", `one("dialog[open] #whole pre").textContent`)
	c.press(kb.Escape)
	c.expect("views:*,0", `[focused.textContent, all("dialog[open]").length]`)
	tabTo(c, `focused === all("table th button").at(-1)`)
	c.click(`tile("session:*")`)
	c.press(kb.End)
	c.await(`scrollY + innerHeight >= document.documentElement.scrollHeight - 1`)
}

func goAwayAndBack(c chromium) {
	tabTo(c, `focused.id === "measure"`)
	c.press(kb.End)
	c.click(`tile("user:*:")`)
	const view = `[measure.value, texts("#trail button"), texts(".tile span")]`
	before := c.text(view)
	expectAll(c.t, before, "keys,all keys,user:*:,3.1%,90 keys")
	c.do(chromedp.Navigate("about:blank"), chromedp.NavigateBack())
	c.expect(before, view)
	c.do(chromedp.Reload())
	c.expect(before, view)
}

func copyNames(c chromium, source string) {
	t := c.t
	const names = `[...one("section.keys").querySelectorAll(".name")]`
	c.expect("100", `new Set(`+names+`.map((name) => name.textContent)).size`)
	c.expect("false", `/\\x[e89a]|\ufffd/.test(document.body.textContent.replaceAll("\\xfe", ""))`)
	copied := func(button string) string {
		c.click(`one("` + button + ` .copy")`)
		c.await(`one("output").textContent === "Copied."`)
		c.text(`one("output").textContent = ""`)
		return c.clipboard()
	}
	for i, name := range awkwardNames {
		want := `"key":` + string(jsonl.AppendText(nil, []byte(name)))
		if len(name) > 100_000 {
			want = `"key":{"base64":"/v7+`
		}
		c.click(fmt.Sprintf("%s[%d]", names, i))
		shell := exec.Command("sh", "-c", strings.Replace(copied("#command"), "cairn get", "cairn get --json", 1))
		shell.Env = append(os.Environ(), "PATH="+filepath.Dir(harness.Cairn(t)))
		out, _ := shell.CombinedOutput() // A failure shows in the output.
		expectAll(t, string(out), want)
		if i < 4 {
			expectAll(t, cairn(t, "get", "--json", "--db", fmt.Sprint(i%3), "--", source, copied("#whole")), want)
		}
		c.press(kb.Escape)
	}
	c.text(`getSelection().selectAllChildren(` + names + `[1]) ?? document.execCommand("copy")`)
	if got := c.clipboard(); got != awkwardNames[1] {
		t.Errorf("selecting an abridged name copies %q", got)
	}
}

func useAPhone(c chromium) {
	c.text(`all("details").forEach((finding) => (finding.open = true))`)
	c.click(`one(".tile.group")`)
	c.click(`one(".tile.group")`)
	c.expect("…basket:,…wishes:", `texts("#treemap > .tile > p b")`)
	c.click(`one(".tile.group")`)
	c.expect("4", `all("#trail button").length`)
	c.expect("true", `document.documentElement.scrollWidth <= innerWidth && innerWidth === 390`)
	c.expect("", `all("th, td, .chart span, #trail button").filter((cell) => box(cell).right > box(cell.closest("section")).right).map((cell) => cell.textContent)`)
	c.expect("true", `all(".finding").map((f) => box(f.querySelector(".stake")).bottom <= box(f.querySelector(".remedy")).top).reduce((a, b) => a && b)`)
	c.click(`one("section.keys .name")`)
	c.expect("true", `box(one("dialog[open]")).right <= innerWidth && one("dialog").scrollWidth <= one("dialog").clientWidth`)
}
