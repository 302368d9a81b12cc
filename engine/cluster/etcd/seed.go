package etcd

import (
	"encoding/json"
	"errors"

	"github.com/cairn/cairn/aof/disk"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/pkg/v3/pbutil"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

// seed writes the log with which a new member starts, as etcd's own restore tool does: its ids, and a committed
// entry for each founding voter. Every log of the group begins with these entries, so founders and those who
// join later are seeded alike, and to etcd every start is a restart.
//
// etcd's own ways to found and to join would call other members before the mesh can be put under it.
func (f folder) seed(id identity) error {
	entries, err := foundingEntries(id.Founding)
	if err != nil {
		return err
	}
	if err := f.clear(); err != nil {
		return err
	}
	if err := disk.MkdirAll(disk.OS, f.snapshots()); err != nil {
		return err
	}
	ids := &etcdserverpb.Metadata{NodeID: new(id.Member), ClusterID: new(id.Founding.Token)}
	log, err := wal.Create(zap.NewNop(), f.log(), pbutil.MustMarshalMessage(ids))
	if err != nil {
		return err
	}
	err = log.Save(&raftpb.HardState{Term: new(uint64(1)), Commit: new(uint64(len(entries)))}, entries)
	return errors.Join(err, log.Close())
}

func foundingEntries(start founding) (entries []*raftpb.Entry, _ error) {
	for i, voter := range start.Voters {
		described, err := json.Marshal(voter.describe())
		if err != nil {
			return nil, err
		}
		change := &raftpb.ConfChange{Type: raftpb.ConfChangeAddNode.Enum(), NodeId: new(voter.Member), Context: described}
		entries = append(entries, &raftpb.Entry{
			Type: raftpb.EntryConfChange.Enum(), Term: new(uint64(1)), Index: new(uint64(i + 1)), Data: pbutil.MustMarshalMessage(change),
		})
	}
	return entries, nil
}
