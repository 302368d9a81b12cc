package invariants_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/invariants"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/value/list"
)

type handler = func(c *engine.Call, k *engine.Key)

func push(c *engine.Call, k *engine.Key, element string) {
	list.Of(&k.Value).Push(list.Back, c.Limits(), []byte(element))
}

// storing is a handler that keeps the rules, but logs its command as it came.
func storing(element func(c *engine.Call) int64) handler {
	return func(c *engine.Call, k *engine.Key) {
		c.Edit(k)
		push(c, k, fmt.Sprint(element(c)))
		c.Store(k, "")
	}
}

func TestAHandlersMistakesAreCaught(t *testing.T) {
	if !invariants.Enabled {
		t.Skip("needs -tags invariants")
	}
	for name, test := range map[string]struct {
		handle handler
		caught string
	}{
		"none": {storing(func(*engine.Call) int64 { return 1 }), ""},
		"no Edit": {func(c *engine.Call, k *engine.Key) {
			push(c, k, "x")
			c.Store(k, "")
		}, "without Edit"},
		"a late Edit": {func(c *engine.Call, k *engine.Key) {
			push(c, k, "x")
			c.Edit(k)
			c.Store(k, "")
		}, "without Edit"},
		"neither Edit nor Store": {func(c *engine.Call, k *engine.Key) { push(c, k, "x") }, "without Edit"},
		"no Store": {func(c *engine.Call, k *engine.Key) {
			c.Edit(k)
			push(c, k, "x")
		}, "without a Store"},
		"chance":    {storing(func(c *engine.Call) int64 { return c.Random().Int64() }), "needs LogAs"},
		"time":      {storing(func(c *engine.Call) int64 { return c.Now }), "needs LogAs"},
		"a setting": {storing(func(c *engine.Call) int64 { return c.Config().SlowlogMaxLen }), "needs LogAs"},
		"a wrong effect": {func(c *engine.Call, k *engine.Key) {
			storing(func(*engine.Call) int64 { return 1 })(c, k)
			c.LogAs([]byte("RPUSH"), k.Name, []byte("2"))
		}, "needs LogAs"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := runPlanted(test.handle); (got == "") != (test.caught == "") || !strings.Contains(got, test.caught) {
				t.Errorf("got %q, want %q", got, test.caught)
			}
		})
	}
}

// runPlanted runs a handler on a list that is an Object, and returns what the engine has panicked with, if anything.
func runPlanted(handle handler) (panicked string) {
	planted := engine.Command{Name: "PLANTED", Arity: 2, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW), Run: func(c *engine.Call) error {
		handle(c, c.Use(c.Args[1]))
		c.Out.OK()
		return nil
	}}
	table := engine.NewTable([]engine.Command{planted, *command.Table().ByFullName("rpush")})
	table.NewReplication = command.Table().NewReplication
	settings := config.Default()
	settings.SlowlogMaxLen++
	// The engine is not closed, as a panic leaves its lock taken.
	e := engine.New(engine.Options{Config: settings, Commands: table})
	e.Start(commandtest.NewLog(), nil, 0)
	client := e.Local()
	client.Do(append([]string{"RPUSH", "k"}, strings.Split(strings.Repeat("element ", 5000), " ")...)...)
	defer func() {
		if reason := recover(); reason != nil {
			panicked = fmt.Sprint(reason)
		}
	}()
	client.Do("PLANTED", "k")
	return ""
}
