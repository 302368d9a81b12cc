package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/script/lua"
)

// Library is the functions that one source registers.
type Library struct {
	Name      string
	Source    []byte
	Functions []*Function
	// Unusable is why a stored source does not compile, or nil. Such a library has no functions.
	Unusable error

	// kept is the code and the variables of the functions. They are counted
	// again when the functions have done patience times the work of a count.
	kept            lua.Size
	steps, patience int
	// ran says that a function has run since the last count.
	ran bool
	// owner is the set whose totals include the library.
	owner *Libraries
}

// bytes is the source, and the records of the library and its functions.
func (l *Library) bytes() int64 {
	const recordBytes = 192
	size := recordBytes + len(l.Name) + len(l.Source)
	for _, f := range l.Functions {
		size += recordBytes + 2*len(f.Name)
		if f.Description != nil {
			size += len(*f.Description)
		}
	}
	return int64(size)
}

func (l *Library) measure() {
	bodies := make([]lua.Value, len(l.Functions))
	for i, f := range l.Functions {
		bodies[i] = f.body
	}
	l.kept = lua.Measure(bodies...)
	l.steps = 0
	l.ran = false
}

// worked follows what functions leave in their library's variables. It counts
// often while that changes, and otherwise takes a few hundredths of their time.
func (l *Library) worked(steps int) {
	const leastSteps = 512
	l.steps = l.steps + steps
	l.ran = true
	if l.steps >= l.patience*(leastSteps+l.kept.Steps) {
		l.recount()
	}
}

func (l *Library) recount() {
	const mostPatience = 32
	before := l.kept.Bytes
	l.measure()
	change := l.kept.Bytes - before
	l.owner.usage.Compiled += change
	if max(change, -change) > before/16 {
		l.patience = 1
	} else {
		l.patience = min(2*l.patience, mostPatience)
	}
}

// Function is what FCALL runs.
type Function struct {
	Program
	// Description is nil if none was given.
	Description *string
}

// Libraries holds the loaded libraries.
type Libraries struct {
	version   string
	machine   *machine // made on first use
	byName    map[string]*Library
	functions map[string]*Function // by their names in lower case
	usage     Usage
}

// NewLibraries makes an empty set whose functions see version as redis.REDIS_VERSION.
func NewLibraries(version string) *Libraries {
	return &Libraries{version: version, byName: map[string]*Library{}, functions: map[string]*Function{}}
}

// All lists the libraries by name.
func (l *Libraries) All() []*Library {
	return slices.SortedFunc(maps.Values(l.byName), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Size counts the libraries and their functions.
func (l *Libraries) Size() (libraries, functions int) { return len(l.byName), len(l.functions) }

// Usage is the memory of the libraries.
func (l *Libraries) Usage() Usage { return l.usage.with(l.machine) }

// Recount counts the libraries that have run since their last count. Work alone
// would not bring that about, as one step can let go of any amount.
func (l *Libraries) Recount() {
	for _, library := range l.byName {
		if library.ran {
			library.recount()
		}
	}
}

// Has reports whether a library has that name.
func (l *Libraries) Has(name string) bool { return l.byName[name] != nil }

// Find returns the function with that name, in any letter case, or nil.
func (l *Libraries) Find(name []byte) *Function {
	if f := l.functions[string(name)]; f != nil {
		return f
	}
	return l.functions[strings.ToLower(string(name))]
}

// Delete removes a library, and reports whether it was there.
func (l *Libraries) Delete(name string) bool {
	old := l.byName[name]
	if old == nil {
		return false
	}
	for _, f := range old.Functions {
		delete(l.functions, strings.ToLower(f.Name))
	}
	delete(l.byName, name)
	l.usage.Sources -= old.bytes()
	l.usage.Compiled -= old.kept.Bytes
	return true
}

// Load runs a library's source and adds its functions. On an error nothing changes.
func (l *Libraries) Load(host Host, source []byte, replace bool) (*Library, error) {
	return l.load(host, source, replace, false)
}

// Reload is Load for a source that was accepted once, perhaps by a release that took more than
// Lua does. If it does not compile, it is kept as Unusable, so that the data beside it still loads.
func (l *Libraries) Reload(host Host, source []byte, replace bool) (*Library, error) {
	return l.load(host, source, replace, true)
}

func (l *Libraries) load(host Host, source []byte, replace, stored bool) (*Library, error) {
	name, body, err := libraryName(string(source))
	if err != nil {
		return nil, err
	}
	if l.Has(name) && !replace {
		return nil, refuse("Library '%s' already exists", name)
	}
	if l.machine == nil {
		l.machine = newMachine(l.version, true)
	}
	library := &Library{Name: strings.Clone(name), Source: slices.Clone(source), patience: 1}
	switch compiled, err := compileWithin(host.Memory(), body, "user_function"); {
	case err != nil && stored:
		library.Unusable = err
	case err != nil:
		return nil, refuse("Error compiling function: %v", err)
	default:
		if err := l.machine.register(host, library, compiled, l.version); err != nil {
			return nil, err
		}
	}
	library.measure()
	return library, l.add(map[string]*Library{name: library})
}

// Merge adds all the libraries of another set, or none.
func (l *Libraries) Merge(other *Libraries, replace bool) error {
	for _, library := range other.All() {
		if l.Has(library.Name) && !replace {
			return refuse("Library %s already exists", library.Name)
		}
	}
	return l.add(other.byName)
}

// add replaces libraries of the same names, unless one that stays has a function in the way.
func (l *Libraries) add(libraries map[string]*Library) error {
	for _, library := range libraries {
		for _, f := range library.Functions {
			if old := l.Find([]byte(f.Name)); old != nil && libraries[old.library.Name] == nil {
				return refuse("Function %s already exists", f.Name)
			}
		}
	}
	for name := range libraries {
		l.Delete(name)
	}
	for name, library := range libraries {
		l.byName[name] = library
		library.owner = l
		l.usage.Sources += library.bytes()
		l.usage.Compiled += library.kept.Bytes
		for _, f := range library.Functions {
			l.functions[strings.ToLower(f.Name)] = f
		}
	}
	return nil
}
