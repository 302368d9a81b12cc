package group

import (
	"errors"
	"fmt"
	"io"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
)

// Detachment is the result of Detach.
type Detachment struct {
	Dir string `json:"dir"`
}

// WriteText is for people.
func (d *Detachment) WriteText(w io.Writer) {
	fmt.Fprintf(w, "%s belongs to no group now. It can be served alone, or found a new group with empty nodes.\n", d.Dir)
}

// Detach makes the directory of a member that is stopped that of a lone server. It changes no data.
func Detach(fsys disk.FS, dir string) (*Detachment, error) {
	d, err := persist.ReadDirectory(fsys, dir)
	if err != nil {
		return nil, err
	}
	lock, err := persist.Lock(fsys, dir)
	if err != nil {
		return nil, err
	}
	return &Detachment{dir}, errors.Join(d.Detach(), lock.Close())
}
