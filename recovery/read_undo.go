package recovery

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/persist"
)

// readAnywhere looks for a moment in the history, and then in the pieces of it that are kept apart for flushes and full syncs.
func (n *Node) readAnywhere(until Until) error {
	err := n.read(until)
	if err == nil || until.IsEnd() {
		return err
	}
	whole := n.Directory
	defer func() { n.Directory = whole }()
	undos, unlisted := whole.Undos()
	for _, u := range slices.Backward(undos) {
		if until.isIn(u) {
			n.forgetData()
			n.Directory = u.Directory
			return n.read(until)
		}
	}
	if errors.Is(err, ErrOutOfRange) && len(undos) > 0 {
		err = fmt.Errorf("%w. For flushes and full syncs, it is also kept %s", err, describeUndos(undos))
	}
	return errors.Join(err, unlisted)
}

func (until Until) isIn(u *persist.Undo) bool {
	if until.Before != 0 {
		return u.From.Seq < until.Before && until.Before-1 <= u.To.Seq
	}
	return !until.Time.Before(u.From.Time) && !until.Time.After(u.To.Time)
}

// forgetData undoes a read that has failed.
func (n *Node) forgetData() {
	if n.Engine != nil {
		n.Engine.Close()
	}
	n.Engine = nil
	n.Seq = 0
}

func describeUndos(undos []*persist.Undo) string {
	const newest = 5
	var reaches []string
	for _, u := range undos[max(len(undos)-newest, 0):] {
		if u.Err == nil {
			reaches = append(reaches, DescribeReach(u.From, u.To))
		}
	}
	return strings.Join(reaches, ", and ")
}

// DescribeReach gives the moments between two states as the tools' options take them.
func DescribeReach(from, to persist.State) string {
	// Rounded up, so that the time that is shown is one that is accepted.
	first := from.Time.Add(time.Millisecond - 1).Truncate(time.Millisecond)
	return fmt.Sprintf("from %s (--before %d) to %s (--before %d)",
		first.Local().Format(TimeLayout), from.Seq+1, to.Time.Local().Format(TimeLayout), to.Seq+1)
}
