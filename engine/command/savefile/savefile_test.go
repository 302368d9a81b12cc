package savefile_test

import (
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/command/savefile"
)

func TestSavesThatStallFreeTheLockAndStayInOrder(t *testing.T) {
	n := commandtest.Start(t, "--disk-stall-threshold", "1")
	thawed := make(chan struct{})
	saved := make(chan string, 2)
	n.Engine.Locked(0, func(c *engine.ServerCall) {
		first := savefile.Save(c, func() error { <-thawed; saved <- "first"; return nil })
		second := savefile.Save(c, func() error { saved <- "second"; return nil })
		if first == nil || second == nil {
			t.Errorf("before the file is written, the saves return %v and %v", first, second)
		}
	})
	close(thawed)
	if order := <-saved + " " + <-saved; order != "first second" {
		t.Errorf("saved in the order %s", order)
	}
}
