package group

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/plural"
)

// Status is a group as one node sees it.
type Status struct {
	status.Group
	node *live.Server
}

// WriteText is for people.
func (s *Status) WriteText(w io.Writer) {
	fmt.Fprintf(w, "Group %s is %s.\n%s\n\n", oneLine(s.Name), s.stateText(), s.margin())
	s.writeMembers(w)
	fmt.Fprintf(w, "\nCopies: %d, and writes need %d. Epoch: %d. etcd: %s.\n", s.Copies, s.MinCopies, s.Epoch, s.etcdText())
	for _, warning := range s.Warnings {
		fmt.Fprintf(w, "Warning: %s\n", oneLine(warning))
	}
}

func (s *Status) stateText() string {
	if s.Reason == "" {
		return oneLine(string(s.State))
	}
	return oneLine(string(s.State) + ": " + strings.TrimSuffix(s.Reason, "."))
}

func (s *Status) margin() string {
	switch {
	case s.State != status.OK:
		return "It takes no writes, as far as this node knows."
	case s.CanLose < 1:
		return "It cannot lose another node: writes may stop if it does."
	}
	return fmt.Sprintf("It can lose %s and go on taking writes.", plural.Of(s.CanLose, "more node"))
}

func (s *Status) writeMembers(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ADDRESS\tID\tROLE\tOFFSET\tETCD\tSTATE")
	for _, m := range s.Members {
		role := "replica"
		if s.IsPrimary(m) {
			role = "primary"
		}
		etcd := "-"
		if m.Votes {
			etcd = "votes"
		}
		fmt.Fprintf(table, "%s\t%.8s\t%s\t%d\t%s\t%s\n", addressOf(m), cmp.Or(oneLine(m.ID), "-"), role, m.Offset, etcd, s.condition(m))
	}
	table.Flush()
}

func (s *Status) condition(m status.Member) string {
	if m.ID == "" {
		return "has not joined"
	}
	facts := []string{"not in sync"}
	if m.InSync {
		facts[0] = "in sync"
	}
	if !m.Up {
		facts = append(facts, fmt.Sprint("silent for ", (time.Duration(m.SilentMs)*time.Millisecond).Round(time.Second/10)))
	}
	if m.Fault != "" {
		facts = append(facts, oneLine(m.Fault))
	}
	if m.ID == s.Self {
		facts = append(facts, "this node")
	}
	return strings.Join(facts, ", ")
}

func (s *Status) etcdText() string {
	kind := "outside"
	if s.Etcd.Embedded {
		kind = "embedded"
	}
	if s.Etcd.Reachable {
		return kind + ", reachable"
	}
	return fmt.Sprintf("%s, but it cannot be used (%s), so there can be no failover", kind, oneLine(cmp.Or(s.Etcd.Error, "no answer")))
}

func addressOf(m status.Member) string { return oneLine(m.Address().String()) }

// oneLine keeps a server's text from making lines or columns of its own. Other control characters are escaped on printing.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
