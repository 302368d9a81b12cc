package differential

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/test/generator"
	"github.com/cairn/cairn/test/harness"
)

// TestValkeysCommands compares replies and data with Valkey's, and then has a Cairn take over Valkey's AOF.
func TestValkeysCommands(t *testing.T) {
	_, templates := generator.Templates(t, harness.ValkeyOnly)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			valkey := harness.Valkey.Start(t, "--appendonly", "yes", "--appendfsync", "no")
			p := pair{t: t, cairn: harness.StartCairn(t, "--appendfsync", "no").Client(), redis: valkey.Client()}
			d := generator.NewDrawing(seed)
			d.Threshold = 64
			for range *steps / 4 {
				for _, args := range d.Draw(templates[d.IntN(len(templates))]) {
					p.history = append(p.history, command{args: args})
					p.exchange(command{args: args})
				}
			}
			heir := harness.NewCairn(t, "--appendonly", "yes")
			harness.Check(t, os.CopyFS(filepath.Join(heir.Dir, "appendonlydir"), os.DirFS(filepath.Join(valkey.Dir, "appendonlydir"))))
			harness.Check(t, heir.Start())
			want := p.redis.Contents()
			for name, client := range map[string]*harness.Client{"Cairn": p.cairn, "the heir": heir.Client()} {
				if diff := want.Diff(client.Contents(), 0); diff != "" {
					t.Errorf("the data of %s differs from Valkey's:\n%s", name, diff)
				}
			}
		})
	}
}
