package persist

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/persist/sealed"
)

// The names that only the directory of a group's member has. No backup, restore or repair carries them over.
const (
	MemberName = "MEMBER"
	EtcdName   = "cairn-etcd"
)

var memberFormat = sealed.Format[Membership]{Kind: "member", Version: 1}

// Membership is who a node is in its group.
type Membership struct {
	ID protocol.ID `json:"id"`
	// Runs are the latest starts of the node on this directory, oldest first.
	Runs []string `json:"runs,omitempty"`
	// Record is the newest that the node has saved, or nil if it has yet to join.
	Record *protocol.Record `json:"record,omitempty"`
}

// maxRuns is how often a node may start without its group's hearing of it.
const maxRuns = 64

// WithRun adds a start. It always keeps the one that the saved record names.
func (m Membership) WithRun(run string) Membership {
	var listed protocol.Member
	if m.Record != nil {
		listed, _ = m.Record.Member(m.ID)
	}
	m.Runs = append(slices.Clone(m.Runs), run)
	if len(m.Runs) > maxRuns {
		oldest := slices.IndexFunc(m.Runs, func(other string) bool { return other != listed.Run })
		m.Runs = slices.Delete(m.Runs, oldest, oldest+1)
	}
	return m
}

// ReadMembership returns the zero Membership if the directory has none.
func (d *Directory) ReadMembership() (Membership, error) {
	membership, err := memberFormat.Read(d.FS, d.join(MemberName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Membership{}, nil
	case err != nil:
		return Membership{}, err
	}
	return *membership, nil
}

// WriteMembership replaces the membership, durably.
func (d *Directory) WriteMembership(membership Membership) error {
	return memberFormat.Write(d.FS, d.join(MemberName), &membership)
}

// EnterGroup comes before the first WriteMembership.
func (d *Directory) EnterGroup() error {
	if d.InGroup {
		return nil
	}
	d.InGroup = true
	return d.writeIdentity(IdentityName)
}

// EtcdPath is the folder of the embedded etcd.
func (d *Directory) EtcdPath() string { return d.join(EtcdName) }

// ForgetMembership removes all that the directory has of a group. The caller has its Lock.
func (d *Directory) ForgetMembership() error {
	// The id goes last, so that no later one finds this one's etcd.
	for _, name := range []string{EtcdName, CommittedName, MemberName} {
		if err := errors.Join(disk.RemoveAll(d.FS, d.join(name)), d.FS.SyncDir(d.Path)); err != nil {
			return err
		}
	}
	return nil
}

// Detach makes a member's directory that of a lone server, with the data that it has. The caller has its Lock.
func (d *Directory) Detach() error {
	if err := d.ForgetMembership(); err != nil {
		return err
	}
	d.InGroup = false
	return d.writeIdentity(IdentityName)
}
