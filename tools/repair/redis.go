package repair

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/recovery"
	"github.com/cairn/cairn/recovery/foreign"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/source"
)

// redisFiles returns the files that path stands for. There are none if it is Cairn's directory, however damaged.
func redisFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if live.IsURL(path) || !foreign.IsManifest(path) {
			return []string{path}, nil
		}
		files, err := foreign.ReadManifest(disk.OS, path)
		return files.Paths, err
	}
	names, err := disk.OS.List(path)
	isCairns := func(name string) bool {
		return name == persist.IdentityName || name == persist.SnapshotsName
	}
	if err != nil || slices.ContainsFunc(names, isCairns) {
		return nil, err
	}
	files, err := foreign.Find(disk.OS, recovery.At(path).Config)
	return files.Paths, err
}

// salvageRedis reads an RDB file, or the parts of an AOF in their order.
func salvageRedis(paths []string, prefix bool) (*recovery.Node, *Result, error) {
	node, err := source.EmptyNode()
	if err != nil {
		return nil, nil, err
	}
	s := &foreign.Salvager{Loader: foreign.Loader{Engine: node.Engine, Facts: new(rdb.Facts)}, StopAtGap: prefix}
	var warnings []string
	for _, path := range paths {
		file, err := source.ReadWhole(path)
		if len(paths) == 1 && !foreign.IsRDB(file.Data) && !foreign.IsCommands(file.Data) {
			if err == nil {
				err = fmt.Errorf("%s is not an RDB file, an AOF or a data directory; a backup is one once `tar --zstd -xf` has unpacked it", file.Name)
			}
			return nil, nil, errors.Join(err, node.Close())
		}
		warnings = append(warnings, file.Warnings...)
		s.File(file.Name, file.Data, file.Modified)
		if err != nil {
			s.Unreadable(err)
		}
	}
	s.Finish()
	for _, name := range s.Unchecked {
		warnings = append(warnings, name+" was written without a checksum, so nothing shows whether a name or a value has been altered")
	}
	r := &Result{
		Damage: s.Damage.Examples, LostKeys: s.Keys.Count, LostExamples: texts(s.Keys.Examples),
		Doubtful: s.Doubtful.Count, DoubtfulExamples: texts(s.Doubtful.Examples), Failed: s.Skipped.Count, FailedExamples: s.Skipped.Examples,
		Omissions: s.Facts.Omissions, Uncounted: s.Unknown, Warnings: warnings, fromRedis: true,
	}
	if more := s.Damage.Count - int64(len(r.Damage)); more > 0 {
		r.Damage = append(r.Damage, fmt.Sprintf("and %d more", more))
	}
	r.Exact = s.Exact() && len(r.Omissions) == 0
	return node, r, nil
}
