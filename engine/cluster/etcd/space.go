package etcd

import "math"

// etcd cannot survive a write that fails, so a member must never need space that it does not have.
//
//  1. The database has its space reserved, and so have the log's last segment and a spare one.
//  2. When the spare is used and there is no room for the next, the member is stopped, with a whole segment
//     to go. It starts again once it can reserve one. Meanwhile the node is a client of the other voters.
//  3. A snapshot is a new file. A member that starts on a full disk makes none, and one that finds
//     the disk full shortly before a snapshot is restarted.
//
// So a member on a full disk goes on for some hundreds of changes. Where this is not enough, as on a
// file system that copies on write, the member fails and the process lives: see failOnFatal.
const (
	entriesPerSnapshot = 500
	snapshotWarning    = 200
)

// space is what the keeper remembers of a running member's disk.
type space struct {
	files          folder
	makesSnapshots bool
	// lackedSpare says that there was no spare at the last look. There is none for a moment whenever one has been used.
	lackedSpare bool
}

func (s *space) snapshotCount() uint64 {
	if s.makesSnapshots {
		return entriesPerSnapshot
	}
	return math.MaxUint64
}

// check reports whether the member can go on as it was started, having applied its log up to the index.
func (s *space) check(applied uint64) bool {
	lackedSpare := s.lackedSpare
	s.lackedSpare = !s.files.hasSpare()
	if s.lackedSpare && lackedSpare || s.files.reserve() != nil {
		return false
	}
	return s.makesSnapshots == s.files.hasRoom() || applied+snapshotWarning < s.files.lastSnapshot()+entriesPerSnapshot
}
