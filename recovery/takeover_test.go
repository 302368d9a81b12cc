package recovery

import (
	"testing"

	"github.com/cairn/cairn/aof/disk"
)

// People try the server out, stop it, copy dump.rdb into its directory as they would for Redis, and start it again.
func TestRedisFilesThatComeAfterTheFirstStartAreNotPassedOver(t *testing.T) {
	for _, name := range []string{"dump.rdb", "appendonly.aof"} {
		n := newMachine(t).start()
		must(t, n.Close())
		path := dataDir + "/" + name
		must(t, disk.WriteFile(n.fs, path, []byte("Redis's")))
		n.refuses(path, "cairn restore "+dataDir+"/"+name)

		n = newMachine(t).start()
		n.do("SET", "k", "v")
		want := n.contents()
		must(t, disk.WriteFile(n.fs, path, []byte("Redis's")))
		n = n.killed().start()
		want.expect(t, n.contents())
		n.logged(path)
	}
}
