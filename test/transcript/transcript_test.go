package transcript

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/replies"
)

var record = flag.Bool("record", false, "rewrite the replies in the transcripts from a real Redis")

var protocols = [2]string{"RESP2", "RESP3"}

func paths(t *testing.T) []string {
	found, err := filepath.Glob("../testdata/transcripts/*.txt")
	if len(found) == 0 {
		t.Fatal("no transcripts", err)
	}
	return found
}

func TestTranscripts(t *testing.T) {
	for _, path := range paths(t) {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		t.Run(name, func(t *testing.T) {
			f, err := readFile(path)
			harness.Check(t, err)
			if *record {
				recordFile(t, f, name)
				return
			}
			t.Parallel()
			for _, s := range f.stories {
				t.Run(s.title, func(t *testing.T) {
					t.Parallel()
					for protocol := range protocols {
						checkStory(t, path, s, protocol)
					}
				})
			}
		})
	}
}

// recordFile plays each story twice, so that a reply that varies is caught here and gets a marker.
func recordFile(t *testing.T, f *file, name string) {
	oracle, exists := harness.OracleFor(name)
	if !exists {
		t.Skip("no peer has these commands")
	}
	for _, s := range f.stories {
		for protocol := range protocols {
			first := oracle.Start(t)
			second := oracle.Start(t)
			p := newPlayer(t, first, protocol == 1)
			for _, step := range s.steps {
				step.replies[protocol] = p.play(step)
			}
			replay(newPlayer(t, second, protocol == 1), f.path, s, protocol)
			first.Kill()
			second.Kill()
		}
	}
	harness.Check(t, f.write())
}

func replay(p *player, path string, s *story, protocol int) {
	for _, step := range s.steps {
		if step.action == "@until" {
			harness.Eventually(p.t, step.text+" gives "+step.replies[protocol], func() bool {
				return step.rule().Match(p.play(step), step.replies[protocol])
			})
		} else if got, want := p.play(step), step.replies[protocol]; !step.rule().Match(got, want) {
			p.t.Errorf("%s:%d in %s: %.200s\n%s", filepath.Base(path), step.number, protocols[protocol], step.text,
				replies.Contrast(got, want))
		}
	}
}

func checkStory(t *testing.T, path string, s *story, protocol int) {
	node := harness.StartCairn(t)
	defer node.Kill()
	p := newPlayer(t, node, protocol == 1)
	replay(p, path, s, protocol)
	if t.Failed() {
		t.FailNow()
	}

	source := "the log"
	if p.resp3 {
		source = "a snapshot"
		p.observer.Must("SAVE")
	}
	before := p.observer.Contents()
	node.Crash()
	after := node.Client().Contents()
	before.DropExpiring(time.Now().UnixMilli(), after)
	if diff := before.Diff(after, 0); diff != "" {
		t.Fatalf("after a restart from %s:\n%s", source, diff)
	}
}

func TestEveryWriteCommandHasATranscript(t *testing.T) {
	var succeeded [][]string
	for _, path := range paths(t) {
		f, err := readFile(path)
		harness.Check(t, err)
		for _, l := range f.lines {
			if !strings.HasPrefix(l.replies[0], "-") {
				succeeded = append(succeeded, l.args)
			}
		}
	}
	if missing := harness.StartCairn(t).Client().UncoveredWrites(succeeded); len(missing) > 0 {
		t.Errorf("no transcript shows these commands succeed: %v", missing)
	}
}
