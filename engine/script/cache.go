package script

import (
	"bytes"
	"container/list"

	"github.com/cairn/cairn/engine/script/lua"
)

// maxEvaluated is how many scripts stay cached that came by EVAL and not by SCRIPT LOAD.
const maxEvaluated = 500

// Cache holds the compiled scripts of EVAL and SCRIPT LOAD.
type Cache struct {
	// Evicted counts the scripts that made room for others.
	Evicted int64

	version  string
	machine  *machine // made on first use, as most servers never run a script
	bySHA    map[string]*cached
	bySource map[string]*cached // spares EVAL a SHA-1 each time
	recent   list.List          // the scripts that may go, least recently used first
	bytes    int64
}

type cached struct {
	Program
	source string
	place  *list.Element // nil once the script is kept for good
}

// NewCache makes a cache whose scripts see version as redis.REDIS_VERSION.
func NewCache(version string) *Cache { return &Cache{version: version} }

// Flush forgets every script, and whatever they did to their Lua state.
func (c *Cache) Flush() { *c = Cache{Evicted: c.Evicted, version: c.version} }

// Size is the number of scripts, and the bytes of their sources.
func (c *Cache) Size() (scripts int, bytes int64) { return len(c.bySHA), c.bytes }

// Find returns the script with that SHA-1, in either letter case, or nil.
func (c *Cache) Find(sha []byte) *Program {
	s := c.bySHA[string(sha)]
	if s == nil {
		if s = c.bySHA[string(bytes.ToLower(sha))]; s == nil {
			return nil
		}
	}
	return c.use(s)
}

// Has is Find without counting as a use.
func (c *Cache) Has(sha []byte) bool { return c.bySHA[string(bytes.ToLower(sha))] != nil }

func (c *Cache) use(s *cached) *Program {
	if s.place != nil {
		c.recent.MoveToBack(s.place)
	}
	return &s.Program
}

// Load returns the script with that source, which it compiles if it is new.
// If keep is set, the script stays until the cache is flushed. memory is a script's limit.
func (c *Cache) Load(source []byte, keep bool, memory int64) (*Program, error) {
	s := c.bySource[string(source)]
	if s == nil {
		var err error
		if s, err = c.compile(string(source), memory); err != nil {
			return nil, err
		}
		s.place = c.recent.PushBack(s)
	}
	if keep && s.place != nil {
		c.recent.Remove(s.place)
		s.place = nil
	}
	if c.recent.Len() > maxEvaluated {
		c.evict(c.recent.Remove(c.recent.Front()).(*cached))
	}
	return c.use(s), nil
}

func (c *Cache) compile(source string, memory int64) (*cached, error) {
	flags, body, err := scriptFlags(source)
	if err != nil {
		return nil, err
	}
	compiled, err := compileWithin(memory, body, "user_script")
	if err != nil {
		return nil, refuse("Error compiling script (new function): %v", err)
	}
	if c.machine == nil {
		c.machine, c.bySHA, c.bySource = newMachine(c.version, false), map[string]*cached{}, map[string]*cached{}
	}
	s := &cached{Program: Program{digest(source), flags, c.machine, compiled}, source: source}
	c.bySHA[s.Name], c.bySource[source] = s, s
	c.bytes += int64(len(source))
	return s, nil
}

func compileWithin(memory int64, source, chunk string) (lua.Value, error) {
	if longest := memory / lua.TreeBytesPerByte; int64(len(source)) > longest {
		return lua.Nil, refuse("script-max-memory allows sources of up to %d bytes", longest)
	}
	return lua.Compile(source, chunk)
}

func (c *Cache) evict(s *cached) {
	delete(c.bySHA, s.Name)
	delete(c.bySource, s.source)
	c.bytes -= int64(len(s.source))
	c.Evicted++
}
