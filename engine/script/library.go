package script

import (
	"maps"
	"slices"
	"strings"
)

// Library is the functions that one source registers.
type Library struct {
	Name      string
	Source    []byte
	Functions []*Function
}

// Function is what FCALL runs.
type Function struct {
	Program
	// Description is nil if none was given.
	Description *string

	library string
}

// Libraries holds the loaded libraries.
type Libraries struct {
	version   string
	machine   *machine // made on first use
	byName    map[string]*Library
	functions map[string]*Function // by their names in lower case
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
	return true
}

// Load runs a library's source and adds its functions. On an error nothing changes.
func (l *Libraries) Load(host Host, source []byte, replace bool) (*Library, error) {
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
	library := &Library{Name: name, Source: slices.Clone(source)}
	if err := l.machine.register(host, library, body, l.version); err != nil {
		return nil, err
	}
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
			if old := l.Find([]byte(f.Name)); old != nil && libraries[old.library] == nil {
				return refuse("Function %s already exists", f.Name)
			}
		}
	}
	for name := range libraries {
		l.Delete(name)
	}
	for name, library := range libraries {
		l.byName[name] = library
		for _, f := range library.Functions {
			l.functions[strings.ToLower(f.Name)] = f
		}
	}
	return nil
}
