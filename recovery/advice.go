package recovery

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
)

// ErrFewDatabases means that the data does not fit the databases directive.
var ErrFewDatabases = errors.New("too few databases")

// RunningAdvice is for a damaged directory whose server still runs.
const RunningAdvice = "do not stop it, because its memory has the data. `SAVE` replaces what is damaged; then verify again"

// ServeHint is the command that serves the directory at path, whose keys need that many databases.
func ServeHint(path string, databases int) string {
	if databases > config.Default().Databases {
		return fmt.Sprintf("cairn serve --dir %s --databases %d", path, databases)
	}
	return "cairn serve --dir " + path
}

// Advise adds the next step to the reason why the data directory at path cannot be read.
func Advise(path string, err error) error {
	var step string
	switch {
	case err == nil, errors.Is(err, context.Canceled), errors.Is(err, persist.ErrNoDirectory), errors.Is(err, persist.ErrUnfinished):
		return err
	case errors.Is(err, sealed.ErrVersion), errors.Is(err, aof.ErrVersion):
		step = "Use the version of Cairn that wrote it."
	case errors.Is(err, ErrFewDatabases):
		step = "Start with a larger --databases."
	case errors.Is(err, fs.ErrPermission):
		step = "Run as the user who owns " + path + "."
	default:
		step = fmt.Sprintf("`cairn verify %s` lists all damage, and `cairn repair %[1]s --to NEWDIR` saves what can be saved. "+
			"If you have a backup, `cairn restore BACKUP --to NEWDIR` may lose less.", path)
	}
	return fmt.Errorf("%w\nNothing was changed. %s", err, step)
}
