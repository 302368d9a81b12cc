package engine_test

import (
	"strconv"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/str"
)

// The loader takes no lock, so under the race detector this shows that it shares nothing with clients.
func TestClientsAreToldLoadingWhileTheLoaderWorks(t *testing.T) {
	const keys = 20_000
	e := engine.New(engine.Options{Config: config.Default(), Commands: command.Table()})
	t.Cleanup(e.Close)
	// Too low an estimate makes segments split while Finish adds the rest.
	loader := e.Loader([]int64{1})
	v := str.MakeText([]byte("v"))
	part := loader.Parts(1)[0]
	for i := range keys {
		if err := part.Add([]byte(strconv.Itoa(i)), value.NoDeadline, &v); err != nil {
			t.Fatal(err)
		}
	}
	go loader.Finish()
	client := e.Local()
	for e.Progress().Keys < keys {
		if got := client.Do("MGET", "1", "2").String(); got != spec.ErrLoading.Error() {
			t.Fatalf("got %s while loading", got)
		}
	}
	e.Start(commandtest.Start(t).Log, nil, 0)
	if got := client.Do("MGET", "1", "2").String(); got != "[v v]" {
		t.Errorf("got %s after loading", got)
	}
}
