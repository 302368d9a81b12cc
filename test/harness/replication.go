package harness

import (
	"fmt"
	"strconv"
	"time"
)

// AwaitReplica waits until a replica's link is up, and it has applied all that its primary has sent.
func AwaitReplica(primary, replica *Conn) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(2 * time.Millisecond) {
		ahead, err := primary.Info("replication")
		if err != nil {
			return err
		}
		behind, err := replica.Info("replication")
		if err != nil {
			return err
		}
		if behind["master_link_status"] == "up" && behind["master_replid"] == ahead["master_replid"] &&
			offset(behind["slave_repl_offset"]) >= offset(ahead["master_repl_offset"]) {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the replica does not catch up\nprimary: %v\nreplica: %v", ahead, behind)
		}
	}
}

func offset(field string) int64 {
	n, _ := strconv.ParseInt(field, 10, 64) // a missing field counts as 0
	return n
}
