package script

import (
	"bytes"
	"container/list"
	"math"

	"github.com/cairn/cairn/engine/script/lua"
)

const (
	// maxEvaluated is how many scripts stay cached that came by EVAL and not by SCRIPT LOAD.
	maxEvaluated = 500
	// Compiled code may take a sixteenth of maxmemory, within these bounds.
	leastCompiled, mostCompiled = 4 << 20, 64 << 20
	// leastEvaluated is what the sources of EVAL may take however low maxmemory is.
	leastEvaluated = 1 << 20
	// cachedBytes is about what the cache takes for a script, beside its source and its code.
	cachedBytes = 320
)

// Limits are the settings that bound the cache, in bytes.
type Limits struct {
	// Script is script-max-memory, and Server is maxmemory, or 0 for none.
	Script, Server int64
}

func (l Limits) compiled() int64 {
	if l.Server == 0 {
		return mostCompiled
	}
	return min(max(l.Server/16, leastCompiled), mostCompiled)
}

// evaluated keeps scripts that were sent once from taking the place of all the data.
func (l Limits) evaluated() int64 {
	if l.Server == 0 {
		return math.MaxInt64
	}
	return max(l.Server/2, leastEvaluated)
}

// Usage is memory, in bytes.
type Usage struct {
	// Sources includes the records by which they are found.
	Sources int64
	// Compiled is the code, the Lua state, and the variables of libraries.
	Compiled int64
}

// Total is all of the memory.
func (u Usage) Total() int64 { return u.Sources + u.Compiled }

func (u Usage) with(m *machine) Usage {
	if m != nil {
		u.Compiled += machineBytes + m.SpareBytes()
	}
	return u
}

// Cache holds the scripts of EVAL and SCRIPT LOAD. Code is many times the size of its
// source, so only the scripts that were used last have theirs. The others are compiled again.
type Cache struct {
	// Evicted counts the scripts that made room for others.
	Evicted int64

	version  string
	machine  *machine // made on first use, as most servers never run a script
	bySHA    map[string]*Cached
	bySource map[string]*Cached // spares EVAL a SHA-1 each time
	sources  int64
	// evaluated is the scripts that may go, and compiled is those that have code.
	evaluated, compiled queue
}

// Cached is a script in the cache.
type Cached struct {
	program Program
	source  string
	// The script's places in the cache's queues, or nil.
	evaluated, compiled *list.Element
}

// Flags are what the script declares.
func (s *Cached) Flags() Flags { return s.program.Flags }

// queue holds scripts, the least recently used first, and sums a size of theirs.
type queue struct {
	list.List
	bytes int64
}

type queued struct {
	script *Cached
	bytes  int64
}

func (q *queue) add(s *Cached, size int64) *list.Element {
	q.bytes += size
	return q.PushBack(queued{s, size})
}

// remove takes a script's place, if it has one.
func (q *queue) remove(place **list.Element) {
	if *place != nil {
		q.bytes -= q.Remove(*place).(queued).bytes
		*place = nil
	}
}

// exceeds spares the newest script, which is about to run.
func (q *queue) exceeds(size int64) bool { return q.bytes > size && q.Len() > 1 }

func (q *queue) oldest() *Cached { return q.Front().Value.(queued).script }

// NewCache makes a cache whose scripts see version as redis.REDIS_VERSION.
func NewCache(version string) *Cache { return &Cache{version: version} }

// Flush forgets every script, and whatever they did to their Lua state.
func (c *Cache) Flush() { *c = Cache{Evicted: c.Evicted, version: c.version} }

// Len is the number of scripts.
func (c *Cache) Len() int { return len(c.bySHA) }

// Usage is the memory of the cache.
func (c *Cache) Usage() Usage {
	return Usage{Sources: c.sources, Compiled: c.compiled.bytes}.with(c.machine)
}

// Find returns the script with that SHA-1, in either letter case, or nil.
func (c *Cache) Find(sha []byte) *Cached {
	if s := c.bySHA[string(sha)]; s != nil {
		return s
	}
	return c.bySHA[string(bytes.ToLower(sha))]
}

// Use makes a script ready to run, until the next Use or Load.
func (c *Cache) Use(s *Cached, limits Limits) *Program {
	if s.evaluated != nil {
		c.evaluated.MoveToBack(s.evaluated)
	}
	if s.compiled != nil {
		c.compiled.MoveToBack(s.compiled)
	} else if err := c.compile(s, Limits{Script: math.MaxInt64, Server: limits.Server}); err != nil {
		panic("a cached script no longer compiles: " + err.Error())
	}
	return &s.program
}

// Load is Use for the script with that source, which it adds if it is new.
// If keep is set, the script stays until the cache is flushed.
func (c *Cache) Load(source []byte, keep bool, limits Limits) (*Program, error) {
	s := c.bySource[string(source)]
	isNew := s == nil
	if isNew {
		s = &Cached{source: string(source)}
		if err := c.compile(s, limits); err != nil {
			return nil, err
		}
		c.add(s)
	}
	if keep {
		c.evaluated.remove(&s.evaluated)
	} else if isNew {
		s.evaluated = c.evaluated.add(s, s.bytes())
		for c.evaluated.Len() > maxEvaluated || c.evaluated.exceeds(limits.evaluated()) {
			c.evict(c.evaluated.oldest())
		}
	}
	return c.Use(s, limits), nil
}

func (s *Cached) bytes() int64 { return cachedBytes + int64(len(s.source)) }

func (c *Cache) add(s *Cached) {
	if c.machine == nil {
		c.machine = newMachine(c.version, false)
		c.bySHA, c.bySource = map[string]*Cached{}, map[string]*Cached{}
	}
	s.program.Name = digest(s.source)
	s.program.machine = c.machine
	c.bySHA[s.program.Name], c.bySource[s.source] = s, s
	c.sources += s.bytes()
}

// compile gives a script its code, and takes that of others to make room.
func (c *Cache) compile(s *Cached, limits Limits) error {
	flags, body, err := scriptFlags(s.source)
	if err != nil {
		return err
	}
	compiled, err := compileWithin(limits.Script, body, "user_script")
	if err != nil {
		return refuse("Error compiling script (new function): %v", err)
	}
	s.program.Flags = flags
	s.program.body = compiled
	s.compiled = c.compiled.add(s, lua.Measure(compiled).Bytes)
	for c.compiled.exceeds(limits.compiled()) {
		c.dropCode(c.compiled.oldest())
	}
	return nil
}

func compileWithin(memory int64, source, chunk string) (lua.Value, error) {
	if longest := memory / lua.CodeBytesPerByte; int64(len(source)) > longest {
		return lua.Nil, refuse("script-max-memory allows sources of up to %d bytes", longest)
	}
	return lua.Compile(source, "@"+chunk)
}

func (c *Cache) dropCode(s *Cached) {
	c.compiled.remove(&s.compiled)
	s.program.body = lua.Nil
}

func (c *Cache) evict(s *Cached) {
	c.dropCode(s)
	c.evaluated.remove(&s.evaluated)
	delete(c.bySHA, s.program.Name)
	delete(c.bySource, s.source)
	c.sources -= s.bytes()
	c.Evicted++
}
