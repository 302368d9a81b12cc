package tools

import (
	"context"
	"encoding/json"
	"html"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/analyze"
)

// visitor uses the page as a person would, and leaves what it saw in place of the body.
const visitor = `<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const tiles = () => all("#treemap > .tile");
const names = () => tiles().map((tile) => tile.title.split("\n")[0]);
const firstPattern = () => all("#patterns td")[0].textContent;
const area = (box) => box.offsetWidth * box.offsetHeight;
const seen = { Title: document.title, Largest: names()[0], Findings: all(".finding").length };
seen.Covered = Math.round(10 * tiles().reduce((sum, tile) => sum + area(tile), 0) / area(all("#treemap")[0]));
seen.Hostile = all("td.name").find((cell) => cell.textContent.includes("onerror=") && cell.textContent.includes("script")).textContent;
seen.Outside = all("img, [src], [href]").length + performance.getEntriesByType("resource").length;
tiles()[names().indexOf("user:*:")].click();
seen.Zoomed = names();
all("#trail button")[0].click();
all("#measure")[0].value = "keys";
all("#measure")[0].dispatchEvent(new Event("change"));
seen.MostKeys = names()[0];
all("#patterns th")[3].click();
seen.Sorted = firstPattern();
all("#patterns th")[3].click();
seen.Reversed = all("#patterns td")[3].textContent;
document.body.innerHTML = "<output></output>";
all("output")[0].textContent = JSON.stringify(seen);
</script>`

type sights struct {
	Title, Largest, Hostile, MostKeys, Sorted, Reversed string
	Findings, Covered, Outside                          int
	Zoomed                                              []string
}

func TestReportInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		harness.Missing(t, err)
	}
	page := newPath(t, "report.html")
	cairn(t, "analyze", troubled(t), "--html", page)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--window-size=1280,900", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(args, "file://"+write(t, "visited.html", read(t, page)+visitor))...).Output()
	harness.Check(t, err)
	_, output, _ := strings.Cut(string(dom), "<output>")
	output, _, _ = strings.Cut(output, "</output>")
	var got sights
	if err := json.Unmarshal([]byte(html.UnescapeString(output)), &got); err != nil {
		t.Fatalf("a script failed: %v", err)
	}
	want := sights{
		Title: "Cairn: analysis of 2,895 keys", Largest: "video", Hostile: analyze.Shown([]byte(hostileName), 200),
		MostKeys: "session:*", Sorted: "session:*", Reversed: "1", Findings: 14, Covered: 10, Zoomed: []string{"user:*:profile", "user:*:cart"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf(" got %+v\nwant %+v", got, want)
	}
}
