package config

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the table of directives into docs/configuration.md")

const (
	manual = "../../docs/configuration.md"
	marker = "<!-- The rest is generated: go test ./engine/config -update -->\n"
)

func TestManualListsEveryDirective(t *testing.T) {
	page, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), marker)
	want := prose + marker + reference()
	if *update {
		err = os.WriteFile(manual, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("the manual is out of date: run go test ./engine/config -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func reference() string {
	var page strings.Builder
	for _, s := range new(Config).sections() {
		fmt.Fprintf(&page, "\n### %s\n\n| Directive | Default | Live | Meaning |\n|---|---|---|---|\n", s.title)
		for _, d := range s.directives {
			live := "yes"
			if d.traits&(fixed|protected|restated|ofGroup) != 0 {
				live = "no"
			}
			fmt.Fprintf(&page, "| `%s` | `%s` | %s | %s |\n", strings.Join(d.names(), "`, `"), cmp.Or(d.initial, `""`), live, d.help)
		}
	}
	return page.String()
}
