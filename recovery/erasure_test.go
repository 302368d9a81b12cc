package recovery

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cairn/cairn/aof/disk"
	"github.com/cairn/cairn/persist"
)

// secret repeats nothing, so Snappy leaves it as it is.
func secret(n uint64) string {
	random := rand.New(rand.NewPCG(n, 99))
	return fmt.Sprintf("%016x", random.Uint64())
}

// holders lists the files under dir that have the text.
func (m machine) holders(dir, text string) (found []string) {
	names, err := m.fs.List(dir)
	must(m.t, err)
	for _, name := range names {
		path := dir + "/" + name
		if info, err := m.fs.Stat(path); err == nil && info.IsDir() {
			found = append(found, m.holders(path, text)...)
		} else if bytes.Contains(m.plainText(path), []byte(text)) {
			found = append(found, path)
		}
	}
	return found
}

func (m machine) plainText(path string) []byte {
	data := m.fileAt(path)
	if !strings.HasSuffix(path, ".logz") {
		return data
	}
	const plainPrefix = 112
	decoder, err := zstd.NewReader(bytes.NewReader(data[plainPrefix:]), zstd.WithDecoderConcurrency(1))
	must(m.t, err)
	defer decoder.Close()
	data, err = io.ReadAll(decoder)
	must(m.t, err)
	return data
}

func (m machine) expectHeld(text string, held bool) {
	m.t.Helper()
	if found := m.holders(dataDir, text); len(found) > 0 != held {
		m.t.Fatalf("at %v, %s is in %v", time.Duration(m.elapsed.Load()), text, found)
	}
}

func TestADeletedValueLeavesAnIdleServerInTimeAndNotBefore(t *testing.T) {
	for retention, limit := range map[time.Duration]time.Duration{
		0: time.Hour, 2 * time.Second: time.Minute, 24 * time.Hour: 48 * time.Hour,
	} {
		for _, removal := range [][]string{{"DEL", "k"}, {"SET", "k", "other"}, {"FLUSHALL"}} {
			n := keepingDump(t, "--save", "", "--history-retention", fmt.Sprint(retention.Seconds()))
			n.do("MSET", "k", secret(1), "stays", "v")
			n.save()
			step := limit / 30
			n.pass(3*limit, 10*step) // A long rest must not count against the history of what follows.
			want := n.contents()
			before := n.nextRecord()
			n.do(removal...)
			n.pass(retention-step, step)
			if retention > 0 {
				want.expect(t, n.asOf(before))
			}
			n.expectHeld(secret(1), true)
			n = n.killed().start()
			n.pass(limit-max(retention-step, 0)-step, step)
			n.expectHeld(secret(1), false)
			n.contents().expect(t, n.dumped().contents())

			snapshots := n.info("aof_rewrites")
			n.pass(2*limit, 10*step)
			equal(t, n.info("aof_rewrites"), snapshots)
		}
	}
}

func TestDeletedValuesLeaveABusyServerInTime(t *testing.T) {
	const retention, step = 40 * time.Minute, 2 * time.Minute
	for seed, maxSize := range []string{"1gb", "30kb"} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		n := keepingDump(t, "--save", "200 1", "--history-retention", "40m", "--history-max-size", maxSize)
		n.fill("bulk", 10)
		const lifetime = uint64(2 * retention / step)
		for i := range 3 * lifetime {
			n.do("SET", "k", secret(i))
			switch random.IntN(20) {
			case 0:
				n = n.killed().start()
			case 1:
				n.do("FLUSHDB")
				n.fill("bulk", 10)
			}
			n.pass(step, step)
			if i >= lifetime {
				n.expectHeld(secret(i-lifetime), false)
			}
		}
	}
}

func TestAClockThatWasAheadDelaysNoErasure(t *testing.T) {
	n := newMachine(t, "--history-retention", "1h").start()
	n.wait(1000 * time.Hour)
	n.do("SET", "k", secret(1))
	n.save()
	n.do("FLUSHALL")
	n.save()
	n.wait(-1000 * time.Hour)
	n.pass(2*time.Hour, 5*time.Minute)
	n.expectHeld(secret(1), false)
}

const tornPath = dataDir + "/log/000000000001.00000000-112.torn"

func TestTornBytesAreErasedInTime(t *testing.T) {
	n := newMachine(t, "--history-retention", "1h").start()
	n = n.killed().put(tornPath, []byte(secret(1))).start()
	n.pass(time.Hour, 5*time.Minute)
	n.expectHeld(secret(1), true)
	n.pass(time.Hour, 5*time.Minute)
	n.expectHeld(secret(1), false)
}

func TestAnRDBFileThatCannotBeReplacedIsRemovedInTime(t *testing.T) {
	n := keepingDump(t, "--history-retention", "1h")
	n.do("SET", "k", secret(1))
	n.save()
	n.do("DEL", "k")
	n.failCreating("RDB.tmp")
	n.pass(2*time.Hour, 5*time.Minute)
	n.expectHeld(secret(1), false)
}

func TestEraseHistoryLeavesNothingThatWasDeleted(t *testing.T) {
	n := newMachine(t).put(dumpPath, dumpOf(secret(0))).start()
	n.put(tornPath, []byte(secret(1)))
	n.do("SET", "flushed", secret(2))
	n.save()
	n.do("FLUSHALL")
	n.do("MSET", "stays", "v", "saved", secret(3))
	n.save()
	n.do("SET", "logged", secret(4))
	n.do("DEL", "saved", "logged")
	mentions(t, string(n.client.Do("ERASEHISTORY").Text), "the history is erased", persist.OriginalsName)
	must(t, disk.RemoveAll(n.fs, n.Directory.OriginalsPath()))
	must(t, n.fs.SyncDir(dataDir))
	after := n.with(n.fs.AfterPowerCut(1))
	for i := range uint64(5) {
		after.expectHeld(secret(i), false)
	}
	n.contents().expect(t, after.start().contents())
	n.contents().expect(t, n.dumped().contents())
	n.do("ERASEHISTORY")
}

func TestAnErasureThatFailsIsNoFailedSave(t *testing.T) {
	n := newMachine(t, "--stop-writes-on-bgsave-error", "yes").start()
	n.do("SET", "k", "v")
	n.failCreating("/log/")
	mentions(t, string(n.client.Do("ERASEHISTORY").Text), "not erased")
	equal(t, n.info("rdb_last_bgsave_status"), "ok")
}
