// Package foreign loads Redis's own files into an engine: an RDB file, or an
// AOF in any of its forms. It only ever reads them.
package foreign

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
)

// ManifestSuffix ends the name of the file that lists the parts of an AOF.
const ManifestSuffix = ".manifest"

// Files are the files that hold a Redis server's data.
type Files struct {
	Paths []string // in the order of loading; empty if there are none
	IsAOF bool
	// Unused is the RDB file or the AOF that was found as well, and that Redis would not load.
	Unused string
}

// Find looks in c.Dir under the names that c gives. Where there is both an RDB file
// and an AOF, appendonly decides, as it does in Redis. Either may be long out of
// date, and Cairn's default is not Redis's, so it must have been given.
func Find(fsys disk.FS, c *config.Config) (Files, error) {
	dump := DumpPath(c)
	hasDump, err := exists(fsys, dump)
	if err != nil {
		return Files{}, err
	}
	log, err := findAOF(fsys, c)
	switch {
	case err != nil:
		return Files{}, err
	case hasDump && log != "" && !c.NamesAppendOnly():
		return Files{}, fmt.Errorf("there is both %s and %s, and nothing says which has Redis's data: "+
			"give a server `appendonly no` for the first or `appendonly yes` for the second, as Redis had it, and give a tool that file", dump, log)
	case hasDump && !c.AppendOnly:
		return Files{Paths: []string{dump}, Unused: log}, nil
	case hasDump && log == "":
		return Files{Paths: []string{dump}}, checkNoParts(fsys, c)
	case log == "":
		return Files{}, cmp.Or(checkNoOthers(fsys, c.Dir), checkNoParts(fsys, c))
	case !c.AppendOnly:
		return Files{}, fmt.Errorf("there is only %s, which Redis would not load under `appendonly no`: "+
			"set `appendonly yes` to take it over, or move it away to start empty", log)
	}
	files := Files{Paths: []string{log}, IsAOF: true}
	if IsManifest(log) {
		files, err = ReadManifest(fsys, log)
	}
	if hasDump {
		files.Unused = dump
	}
	return files, err
}

// DumpPath is where Redis would have its RDB file. An empty dbfilename, which only Cairn takes, does not hide it.
func DumpPath(c *config.Config) string {
	return filepath.Join(c.Dir, cmp.Or(c.DBFilename, config.DefaultDBFilename))
}

// Present lists all that is in c.Dir under Redis's names, whether or not Redis would load it.
func Present(fsys disk.FS, c *config.Config) (paths []string, err error) {
	names, err := fsys.List(c.Dir)
	for _, name := range names {
		path := filepath.Join(c.Dir, name)
		isPart := strings.HasPrefix(name, c.AppendFilename+".") && looksLikeData(name)
		if path == DumpPath(c) || name == c.AppendFilename || isPart || name == c.AppendDirname && holdsData(fsys, path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func holdsData(fsys disk.FS, dir string) bool {
	names, _ := fsys.List(dir) // Only a directory has any.
	return slices.ContainsFunc(names, looksLikeData)
}

// checkNoParts is for a directory in which no manifest was found. Its AOF may be newer than all else.
func checkNoParts(fsys disk.FS, c *config.Config) error {
	if dir := filepath.Join(c.Dir, c.AppendDirname); c.AppendOnly && holdsData(fsys, dir) {
		return fmt.Errorf("%s holds parts of an AOF, but no %s: set `appendfilename`, put the manifest back, or move the folder away",
			dir, c.AppendFilename+ManifestSuffix)
	}
	return nil
}

func exists(fsys disk.FS, path string) (bool, error) {
	_, err := fsys.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// findAOF also takes c.Dir for the AOF's own directory.
func findAOF(fsys disk.FS, c *config.Config) (string, error) {
	for _, name := range []string{filepath.Join(c.AppendDirname, c.AppendFilename+ManifestSuffix), c.AppendFilename + ManifestSuffix, c.AppendFilename} {
		path := filepath.Join(c.Dir, name)
		if found, err := exists(fsys, path); found || err != nil {
			return path, err
		}
	}
	return "", nil
}

// checkNoOthers keeps a server from starting empty beside data under another name.
func checkNoOthers(fsys disk.FS, dir string) error {
	names, err := fsys.List(dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		inside, _ := fsys.List(path) // Only a directory has any.
		if looksLikeData(name) || slices.ContainsFunc(inside, IsManifest) {
			return fmt.Errorf("%s looks like Redis's data, but `dbfilename`, `appendfilename` and `appenddirname` lead to no RDB file or AOF: "+
				"set them, name the file or the manifest itself, or move it away", path)
		}
	}
	return err
}

func looksLikeData(name string) bool {
	return filepath.Ext(name) == ".rdb" || filepath.Ext(name) == ".aof" || IsManifest(name)
}

// IsManifest goes by the name.
func IsManifest(name string) bool { return strings.HasSuffix(name, ManifestSuffix) }

// ReadManifest returns the parts of an AOF. A line is pairs of words:
//
//	file appendonly.aof.1.base.rdb seq 1 type b
func ReadManifest(fsys disk.FS, path string) (Files, error) {
	text, err := disk.ReadFile(fsys, path)
	if err != nil {
		return Files{}, err
	}
	parts := map[string][]string{}
	for i, line := range slices.Collect(bytes.Lines(text)) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == '#' {
			continue
		}
		name, kind, ok := parseManifestLine(line)
		if !ok || kind == "b" && parts[kind] != nil {
			return Files{}, fmt.Errorf("%s, line %d: not a line of an AOF's manifest", path, i+1)
		}
		parts[kind] = append(parts[kind], filepath.Join(filepath.Dir(path), name))
	}
	// Parts of type h are history, which the base has replaced.
	files := Files{Paths: slices.Concat(parts["b"], parts["i"]), IsAOF: true}
	if len(files.Paths) == 0 {
		return Files{}, fmt.Errorf("%s lists no file", path)
	}
	return files, nil
}

func parseManifestLine(line []byte) (name, kind string, ok bool) {
	words, ok := resp.SplitLine(line)
	fields := map[string]string{}
	for ; len(words) >= 2; words = words[2:] {
		fields[string(words[0])] = string(words[1])
	}
	name = fields["file"]
	kind = fields["type"]
	return name, kind, ok && len(words) == 0 && filepath.IsLocal(name) && slices.Contains([]string{"b", "h", "i"}, kind)
}
