// Package foreign loads Redis's own files into an engine: an RDB file, or an
// AOF in any of its forms. It only ever reads them.
package foreign

import (
	"bytes"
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

// Find looks in c.Dir under the names that c gives. Where there is both an RDB
// file and an AOF, appendonly decides, as it does in Redis.
func Find(fsys disk.FS, c *config.Config) (Files, error) {
	dump := filepath.Join(c.Dir, c.DBFilename)
	hasDump, err := exists(fsys, dump)
	if err != nil {
		return Files{}, err
	}
	log, err := findAOF(fsys, c)
	switch {
	case err != nil:
		return Files{}, err
	case hasDump && (log == "" || !c.AppendOnly):
		return Files{Paths: []string{dump}, Unused: log}, nil
	case log == "":
		return Files{}, checkNoOthers(fsys, c.Dir)
	}
	files := Files{Paths: []string{log}, IsAOF: true}
	if isManifest(log) {
		files, err = ReadManifest(fsys, log)
	}
	if hasDump {
		files.Unused = dump
	}
	return files, err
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
		if looksLikeData(name) || slices.ContainsFunc(inside, isManifest) {
			return fmt.Errorf("%s looks like Redis's data, but `dbfilename`, `appendfilename` and `appenddirname` lead to no RDB file or AOF: "+
				"set them, name the file or the manifest itself, or move it away", path)
		}
	}
	return err
}

func looksLikeData(name string) bool {
	return filepath.Ext(name) == ".rdb" || filepath.Ext(name) == ".aof" || isManifest(name)
}

func isManifest(name string) bool { return strings.HasSuffix(name, ManifestSuffix) }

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
		if line = bytes.TrimSpace(line); len(line) == 0 || line[0] == '#' {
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
	name, kind = fields["file"], fields["type"]
	return name, kind, ok && len(words) == 0 && filepath.IsLocal(name) && slices.Contains([]string{"b", "h", "i"}, kind)
}
