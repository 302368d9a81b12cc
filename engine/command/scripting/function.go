package scripting

import (
	"errors"
	"math"
	"time"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/script"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/version"
	"github.com/cairn/cairn/rdb"
)

const changesLibraries = spec.Write | spec.NoScript

var functionCommand = engine.Command{
	Name: "FUNCTION", Arity: -2, Group: spec.ScriptingGroup, Since: "7.0.0", Summary: "Manages libraries of functions.",
	Sub: []engine.Command{
		{Name: "DELETE", Arity: 3, Flags: changesLibraries, Serve: deleteLibrary, Tips: onAllShards,
			Since: "7.0.0", Syntax: "library-name", Summary: "Removes a library and its functions."},
		{Name: "DUMP", Arity: 2, Flags: spec.NoScript, Serve: dumpLibraries,
			Since: "7.0.0", Summary: "Gives all libraries as one payload for FUNCTION RESTORE."},
		{Name: "FLUSH", Arity: -2, Flags: changesLibraries, Serve: flushLibraries, Tips: onAllShards,
			Since: "7.0.0", Syntax: "[ASYNC | SYNC]", Summary: "Removes every library."},
		{Name: "KILL", Arity: 2, Flags: spec.NoScript | spec.AllowBusy | spec.NoData, Serve: killing(true), Tips: onAnyShard,
			Since: "7.0.0", Summary: "Stops a busy function that has not written."},
		{Name: "LIST", Arity: -2, Flags: spec.NoScript, Serve: listLibraries, Tips: []string{"nondeterministic_output_order"},
			Since: "7.0.0", Syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]", Summary: "Describes the libraries and their functions."},
		{Name: "LOAD", Arity: -3, Flags: changesLibraries | spec.Grows, Serve: loadFunctions, Tips: onAllShards,
			Since: "7.0.0", Syntax: "[REPLACE] function-code", Summary: "Adds a library, which lasts across restarts."},
		{Name: "RESTORE", Arity: -3, Flags: changesLibraries | spec.Grows, Serve: restoreLibraries, Tips: onAllShards,
			Since: "7.0.0", Syntax: "serialized-value [FLUSH | APPEND | REPLACE]", Summary: "Adds the libraries of a payload: all of them, or none."},
		{Name: "STATS", Arity: 2, Flags: spec.NoScript | spec.AllowBusy | spec.NoData, Serve: functionStats,
			Tips:  []string{"nondeterministic_output", "request_policy:all_shards", "response_policy:special"},
			Since: "7.0.0", Summary: "Shows the running function, and counts the loaded ones."},
		engine.HelpRow("7.0.0"),
	},
}

// loadTimeout is how long a library's body may run.
const loadTimeout = 500 * time.Millisecond

// loader is the host of a library's body, which cannot run commands. What the
// log holds was accepted once, so in replay it has no limits.
type loader struct {
	host
	deadline time.Time
}

func (l *loader) Poll() error {
	if l.deadline.IsZero() {
		l.deadline = time.Now().Add(loadTimeout)
	} else if time.Now().After(l.deadline) && l.call.Source == spec.FromClient {
		return spec.Error("ERR FUNCTION LOAD timeout")
	}
	return nil
}

func (l *loader) Memory() int64 {
	if l.call.Source != spec.FromClient {
		return math.MaxInt64
	}
	return l.host.Memory()
}

func load(c *engine.ServerCall, into *script.Libraries, source []byte, replace bool) (*script.Library, error) {
	body := &loader{host: host{call: c}}
	if c.Source == spec.FromClient {
		return into.Load(body, source, replace)
	}
	library, err := into.Reload(body, source, replace)
	if err == nil && library.Unusable != nil {
		c.Engine().Logger().Warn("a stored library is not valid Lua, and has no functions until FUNCTION LOAD REPLACE mends it",
			"library", library.Name, "error", library.Unusable)
	}
	return library, err
}

// publish hands the sources to the engine, for snapshots, and has the command logged.
func (s *state) publish(c *engine.ServerCall) {
	var sources [][]byte
	for _, library := range s.libraries.All() {
		sources = append(sources, library.Source)
	}
	c.SetLibraries(sources)
	s.charge(c.Engine())
}

func loadFunctions(c *engine.ServerCall) error {
	options := c.Args[2 : len(c.Args)-1]
	source := c.Args[len(c.Args)-1]
	for _, option := range options {
		if !spec.Is(option, "REPLACE") {
			return spec.Errorf("ERR Unknown option given: %s", resp.CutAtNUL(option, len(option)))
		}
	}
	name, err := define(c, source, len(options) > 0)
	if err == nil {
		c.Out.BulkString(name)
	}
	return err
}

// LoadLibrary defines a library that a snapshot holds.
func LoadLibrary(c *engine.ServerCall, source []byte) error {
	_, err := define(c, source, false)
	return err
}

// TakeLibraries replaces the libraries with those of another engine.
func TakeLibraries(c, from *engine.ServerCall) {
	s := stateOf(c)
	s.libraries = stateOf(from).libraries
	s.charge(c.Engine())
	c.SetLibraries(from.Engine().Libraries())
}

func define(c *engine.ServerCall, source []byte, replace bool) (name string, err error) {
	s := stateOf(c)
	library, err := load(c, s.libraries, source, replace)
	if err != nil {
		return "", err
	}
	if count, _ := s.libraries.Size(); count > len(c.Engine().Libraries()) {
		// Appending leaves what snapshots hold of the slice as it is, and keeps a restart linear.
		c.SetLibraries(append(c.Engine().Libraries(), library.Source))
		s.charge(c.Engine())
	} else {
		s.publish(c)
	}
	return library.Name, nil
}

func deleteLibrary(c *engine.ServerCall) error {
	s := stateOf(c)
	if !s.libraries.Delete(string(c.Args[2])) {
		return spec.Error("ERR Library not found")
	}
	s.publish(c)
	c.Out.OK()
	return nil
}

func flushLibraries(c *engine.ServerCall) error {
	if len(c.Args) > 3 {
		return c.SubcommandError()
	} else if !hasFlushMode(c) {
		return spec.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	s := stateOf(c)
	s.libraries = script.NewLibraries(version.Redis)
	s.publish(c)
	c.Out.OK()
	return nil
}

func dumpLibraries(c *engine.ServerCall) error {
	c.Out.Bulk(rdb.AppendFunctions(nil, c.Engine().Libraries()))
	return nil
}

func restoreLibraries(c *engine.ServerCall) error {
	policy := "APPEND"
	if len(c.Args) > 4 {
		return c.SubcommandError()
	} else if len(c.Args) == 4 {
		policy = spec.Word(c.Args[3])
	}
	if policy != "APPEND" && policy != "REPLACE" && policy != "FLUSH" {
		return spec.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	s := stateOf(c)
	restored, err := unpack(c, c.Args[2])
	if err != nil {
		return err
	}
	if policy == "FLUSH" {
		s.libraries = restored
	} else if err := s.libraries.Merge(restored, policy == "REPLACE"); err != nil {
		return err
	}
	// Valkey refuses the payloads of Redis's later versions, and Redis those of Valkey's.
	s.publish(c)
	if rdb.PayloadVersion(c.Args[2]) > rdb.Version11 {
		c.LogAs([]byte("FUNCTION"), []byte("RESTORE"), rdb.AppendFunctions(nil, c.Engine().Libraries()), []byte("FLUSH"))
	}
	c.Out.OK()
	return nil
}

// unpack loads a payload's libraries apart from those in use.
func unpack(c *engine.ServerCall, payload []byte) (*script.Libraries, error) {
	sources, err := rdb.Functions(payload)
	if errors.Is(err, rdb.ErrChecksum) || errors.Is(err, rdb.ErrVersion) {
		return nil, spec.Error("ERR DUMP payload version or checksum are wrong")
	} else if err != nil {
		return nil, spec.Error("ERR given type is not a function")
	}
	restored := script.NewLibraries(version.Redis)
	for _, source := range sources {
		if _, err := load(c, restored, source, false); err != nil {
			return nil, err
		}
	}
	return restored, nil
}
