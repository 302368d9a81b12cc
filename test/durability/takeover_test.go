package durability

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func copyFile(t *testing.T, from, to string) {
	t.Helper()
	data, err := os.ReadFile(from)
	harness.Check(t, err)
	harness.Check(t, os.WriteFile(to, data, 0o600))
}

// backUp is the job that Redis's manual describes. It returns the copy.
func backUp(t *testing.T, c *harness.Client) string {
	before := c.Must("LASTSAVE").Int
	harness.Eventually(t, "the second of the last save is over", func() bool { return string(c.Must("TIME").Items[0].Text) != fmt.Sprint(before) })
	c.Must("BGSAVE")
	harness.Eventually(t, "LASTSAVE moves", func() bool { return c.Must("LASTSAVE").Int != before })
	setting := func(name string) string { return string(c.Must("CONFIG", "GET", name).Items[1].Text) }
	copied := filepath.Join(t.TempDir(), "dump.rdb")
	copyFile(t, filepath.Join(setting("dir"), setting("dbfilename")), copied)
	return copied
}

func redisOn(t *testing.T, peer harness.Peer, dir string) *harness.Client {
	node := peer.New(t)
	node.Dir = dir
	harness.Check(t, node.Start())
	return node.Client()
}

func TestRedisBackupJobGoesOnWorkingAfterATakeover(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	redis := harness.StartRedis(t)
	populate(redis.Client(), "redis")
	redis.Client().Must("SAVE")
	redis.Kill()
	dump := filepath.Join(redis.Dir, "dump.rdb")
	harness.Check(t, os.Chmod(dump, 0o640))

	node := nodeOn(t, redis.Dir)
	harness.Check(t, node.Start())
	c := node.Client()
	populate(c, "cairn")
	c.Must("SET", "large", noise(1, 3<<20))
	c.Must("XADD", "stream", "1-1", "field", "v")
	c.Must("XGROUP", "CREATE", "stream", "group", "0")
	c.Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('seven', function() return 7 end)")
	backup := backUp(t, c)
	for _, peer := range []harness.Peer{harness.Redis88, harness.Valkey} {
		restored := redisOn(t, peer, filepath.Dir(backup))
		sameContents(t, c.Contents(), restored)
		restored.Expect(":7", "FCALL", "seven", "0")
	}
	if info, err := os.Stat(dump); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("the dump is %v (%v), which the job's group cannot read", info, err)
	}

	// A stop leaves the file as Redis would, so that Redis can go on from it.
	populate(c, "last")
	want := c.Contents()
	harness.Check(t, node.Stop())
	sameContents(t, want, redisOn(t, harness.Redis88, redis.Dir))

	// A copy of the whole directory starts. A dump that is put back, even the latest, is a wish to restore.
	latest := filepath.Join(t.TempDir(), "latest.rdb")
	copyFile(t, dump, latest)
	sameContents(t, want, serveOn(t, copyOf(t, redis.Dir)))
	restored := newPath(t)
	cairn(t, "restore", redis.Dir, "--to", restored).exits(0)
	if info(t, serveOn(t, restored), "rdb_file_kept") != 1 {
		t.Error("a restored directory forgets the backup job")
	}
	for _, copied := range []string{latest, backup} {
		copyFile(t, copied, dump)
		refusesToServe(t, redis.Dir, dump, "cairn restore "+dump)
		cairn(t, "verify", redis.Dir).exits(1, "a server would refuse it", dump)
		cairn(t, "get", redis.Dir, "calls").exits(0, "may be newer")
	}
}

func TestToolsDoNotChooseBetweenADumpAndAnAOF(t *testing.T) {
	t.Parallel()
	redis := harness.StartRedis(t, "--appendonly", "yes")
	c := redis.Client()
	c.Must("SET", "k", "stale")
	c.Must("CONFIG", "SET", "appendonly", "no")
	c.Must("SET", "k", "fresh")
	c.Must("SAVE")
	cairn(t, "get", redis.Dir, "k").exits(1, "dump.rdb", "appendonly.aof.manifest")
	cairn(t, "restore", redis.Dir, "--to", newPath(t)).exits(1, "dump.rdb", "appendonly.aof.manifest")
	cairn(t, "get", filepath.Join(redis.Dir, "dump.rdb"), "k").exits(0, "fresh")
}

func TestTheReleasedSampleStartsBesideTheFilesThatItTookOver(t *testing.T) {
	t.Parallel()
	release := filepath.Join("testdata", "released", "1")
	dir := newPath(t)
	harness.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(release, "data"))))
	harness.Check(t, os.WriteFile(filepath.Join(dir, "dump.rdb"), []byte("REDIS0004\xff"), 0o600))
	c := serveOn(t, dir)
	expectAnswers(t, c, filepath.Join(release, "answers.tsv"))
	c.Must("SAVE")
	cairn(t, "diff", dir, filepath.Join(dir, "dump.rdb")).exits(0)
	cairn(t, "inspect", filepath.Join(dir, "redis-originals", "dump.rdb")).exits(0, "REDIS0004")
	flipText(t, filepath.Join(dir, "dump.rdb"), "cairn-seq")
	cairn(t, "verify", copyOf(t, dir)).exits(1, "dump.rdb", "checksum")
}
