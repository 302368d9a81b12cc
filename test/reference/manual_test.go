package reference

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/test/harness"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const (
	manualPath = "../../docs/commands.md"
	preface    = `# Commands

Every command that Cairn serves, in Redis's groups. "Since" is the version of Redis that introduced it, or of Valkey if it is from there.
The categories are those of ACL rules. [compatibility.md](compatibility.md) lists where Cairn differs from Redis 8.8.
Only a member of a [replicated group](groups.md) has the commands under "sentinel".
` + "`make docs` generates this page from the command table.\n"
)

// listed returns the commands in the order of the page, a container's subcommands in its place.
func listed() []*engine.Command {
	commands := slices.DeleteFunc(slices.Clone(command.MemberTable().All()), func(c *engine.Command) bool {
		return len(c.Sub) > 0 && !c.HasHandler()
	})
	slices.SortFunc(commands, func(a, b *engine.Command) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(title(a), title(b)))
	})
	return commands
}

func title(c *engine.Command) string {
	return strings.ToUpper(strings.ReplaceAll(c.FullName(), "|", " "))
}

func manual() string {
	var contents []string
	var body strings.Builder
	cell := strings.NewReplacer("|", `\|`)
	prose := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`)
	commands := listed()
	for i, c := range commands {
		if i == 0 || c.Group != commands[i-1].Group {
			contents = append(contents, fmt.Sprintf("[%s](#%[1]s)", c.Group))
			fmt.Fprintf(&body, "\n## %s\n\n| Command | What it does | Since | Categories |\n|---|---|---|---|\n", c.Group)
		}
		fmt.Fprintf(&body, "| `%s` | %s | %s | %s |\n", cell.Replace(strings.TrimSpace(title(c)+" "+c.Syntax)),
			prose.Replace(c.Summary), c.Since, strings.Join(c.Categories.Names(), ", "))
	}
	return preface + "\n" + strings.Join(contents, " · ") + "\n" + body.String()
}

func TestCommandReference(t *testing.T) {
	for _, c := range listed() {
		if c.Summary == "" || c.Syntax == "" && max(c.Arity, -c.Arity) > len(strings.Fields(title(c))) {
			t.Errorf("%s lacks a summary or its syntax", title(c))
		}
	}
	if *update {
		harness.Check(t, os.WriteFile(manualPath, []byte(manual()), 0o644))
	}
	current, err := os.ReadFile(manualPath)
	harness.Check(t, err)
	if string(current) != manual() {
		t.Error("docs/commands.md is out of date: run `make docs`")
	}
}
