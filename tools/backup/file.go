package backup

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/persist/sealed"
)

// WriteFile has write fill a new file, which gets its name only once it has been read back and is durable.
func WriteFile(fsys disk.FS, name string, write func(io.Writer) (*Result, error)) (result *Result, err error) {
	if err := persist.CheckApart(fsys, name); err != nil {
		return nil, err
	}
	err = disk.PublishNew(fsys, name, func(f disk.File) error {
		if result, err = write(f); err != nil {
			return err
		}
		if err := readBack(f, result.checksum); err != nil {
			return fmt.Errorf("reading %s back: %w", name, err)
		}
		return nil
	})
	return result, err
}

func readBack(f io.ReaderAt, want uint32) error {
	plain, err := zstd.NewReader(io.NewSectionReader(f, 0, math.MaxInt64))
	if err != nil {
		return err
	}
	defer plain.Close()
	sum := sealed.NewHash()
	if _, err := io.Copy(sum, plain); err != nil {
		return err
	}
	if sum.Sum32() != want {
		return errors.New("it does not hold what was written")
	}
	return nil
}
