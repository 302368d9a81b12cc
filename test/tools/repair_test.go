package tools

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/repair"
)

// repaired runs a repair, and returns its report and the new directory.
func repaired(t *testing.T, source string, flags ...string) (r repair.Result, dir string) {
	t.Helper()
	dir = newPath(t, "data")
	o := runWith(t, "", slices.Concat([]string{"repair", source, "--to", dir, "--json"}, flags)...)
	if err := json.Unmarshal([]byte(o.stdout), &r); err != nil || (o.status == 0) != r.Exact || !r.Exact && o.status != 3 {
		t.Fatalf("status %d\n%s%s", o.status, o.stdout, o.stderr)
	}
	return r, dir
}

const noChecksum = "\xff\x00\x00\x00\x00\x00\x00\x00\x00"

func TestRepairNamesTheOneBadKey(t *testing.T) {
	var before, after string
	for i := range 50 {
		before += fmt.Sprintf("\x00\x04k%03d\x01v", i)
		after += fmt.Sprintf("\x00\x04k%03d\x01v", 50+i)
	}
	for fault, record := range map[string]string{
		"damaged listpack":   "\x12\x03bad\x01\x02\x0a\x0a\x00\x00\x00\x01\x00\xf7a\x02\xff",
		"duplicate":          "\x02\x03bad\x02\x01a\x01a",
		"damaged LZF":        "\x00\x03bad\xc3\x04\x04\x00a\x20\x01",
		"unknown type 40":    "\x28\x03bad\x03abc",
		"unexpected end":     "\x00\x03bad\x7f\xffabc",
		"takes in other key": "\x00\x03bad\x2bxyz",
	} {
		contents := "REDIS0011\xfe\x00\xfb\x40\x65\x00" + before + record + after + noChecksum
		file := write(t, "dump.rdb", contents)
		r, _ := repaired(t, file)
		if r.Keys != 100 || r.LostKeys != 1 || fmt.Sprintf("%s", r.LostExamples) != "[bad]" || r.Uncounted || read(t, file) != contents {
			t.Errorf("%s: %+v", fault, r)
		}
		expectAll(t, strings.Join(r.Damage, "\n"), fault)
	}
}

// inFixedOrder shuffles the keys of database 0 in the same way each time. Redis lays them out by a secret seed,
// and what damage costs depends on the keys that it meets.
func inFixedOrder(t *testing.T, file string) string {
	type record struct {
		rank  uint64
		bytes string
	}
	r, err := rdb.NewReader(strings.NewReader(file))
	harness.Check(t, err)
	var records []record
	var start, end int64
	for r.Next() && r.Key.DB == 0 {
		if r.Kind == rdb.KeyRecord {
			harness.Check(t, r.Value.Skip())
			records = append(records, record{rdb.CRC64(0, r.Key.Name), file[end:r.Offset()]})
		} else {
			start = r.Offset()
		}
		end = r.Offset()
	}
	harness.Check(t, r.Err())
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.rank, b.rank) })
	body := []byte(file[:start])
	for _, key := range records {
		body = append(body, key.bytes...)
	}
	body = append(body, file[end:len(file)-rdb.ChecksumSize]...)
	return string(binary.LittleEndian.AppendUint64(body, rdb.CRC64(0, body)))
}

func TestRepairOfARealFile(t *testing.T) {
	redis := harness.Redis88.Start(t)
	c := redis.Client()
	c.FillVariety(harness.Redis88)
	c.Must("SELECT", "0")
	fill(c, 3000, 3, `call('HSET', 'cart:' .. i, j, text(20)) call('SET', 'session:' .. i, text(30), 'PXAT', `+harness.FarDeadline+`)`)
	file := save(t, redis)
	sound := inFixedOrder(t, read(t, file))
	all, dir := repaired(t, write(t, "sound.rdb", sound))
	cairn(t, "diff", file, dir)
	if !all.Exact {
		t.Errorf("a sound file gives %+v", all)
	}

	at := strings.Index(sound, "session:1500")
	holed := sound[:at] + strings.Repeat("\x00", 600) + sound[at+600:]
	r, dir := repaired(t, write(t, "holed.rdb", holed))
	var summary struct{ Added, Removed, Changed int64 }
	harness.Check(t, json.Unmarshal([]byte(runWith(t, "", "diff", file, dir, "--summary", "--json").stdout), &summary))
	if r.LostKeys == 0 || r.LostKeys > 14 || r.Keys+r.LostKeys != all.Keys || summary.Added > 0 || summary.Changed > r.Doubtful {
		t.Errorf("of %d keys, a hole leaves %+v, which differs by %+v", all.Keys, r, summary)
	}

	for fault, contents := range map[string]string{
		"wrong checksum": strings.Replace(sound, "session:1500", "session:15o0", 1), "not an RDB file": "X" + sound[1:],
	} {
		if r, _ := repaired(t, write(t, "bad.rdb", contents)); r.Keys != all.Keys || !r.Uncounted || !strings.Contains(r.Damage[0], fault) {
			t.Errorf("%s: %+v", fault, r)
		}
	}
	if r, _ := repaired(t, write(t, "headless.rdb", strings.Repeat("\x00", 4096)+sound[4096:])); r.Keys < all.Keys-100 || !r.Uncounted {
		t.Errorf("a file without its first block: %+v", r)
	}
	if r, _ := repaired(t, write(t, "cut.rdb", sound[:at])); r.Keys == 0 || !r.Uncounted {
		t.Errorf("a file that is cut short: %+v", r)
	}
	refused(t, "not an RDB file, an AOF", "repair", write(t, "notes", "a * b"), "--to", newPath(t, "data"))
	refused(t, "no such file", "repair", newPath(t, "missing"), "--to", newPath(t, "data"))
}

func TestRepairSaysWhatItCannotVouchFor(t *testing.T) {
	const key = "\x00\x01a\x011"
	for want, contents := range map[string]string{
		"claims 2 keys, but has 1": "REDIS0011\xfb\x02\x00" + key + noChecksum,
		"checksum is cut off":      "REDIS0011" + key + "\xff",
	} {
		if r, _ := repaired(t, write(t, "dump.rdb", contents)); r.Exact || r.Keys != 1 || !strings.Contains(r.Damage[0], want) {
			t.Errorf("%s: %+v", want, r)
		}
	}
	remade := "REDIS0011\x02\x01b\x02\x01x\x01x" + noChecksum + commands("SELECT 0", "SADD b y")
	if r, _ := repaired(t, write(t, "appendonly.aof", remade)); fmt.Sprintf("%s", r.DoubtfulExamples) != "[b]" {
		t.Errorf("a lost key that a command makes again: %+v", r)
	}
}

func commands(lines ...string) string {
	var out []byte
	for _, line := range lines {
		out = resp.AppendRequest(out, strings.Split(line, " ")...)
	}
	return string(out)
}

func TestRepairOfCommands(t *testing.T) {
	a, b, c := commands("SET a 1"), commands("SET b 2"), commands("SET c 3")
	multi, exec := commands("MULTI"), commands("EXEC")
	inner := commands("SET b " + "seen:\r\n" + commands("FLUSHALL", "INCR x") + "and-more")
	const preamble = "REDIS0009\xfa\x0caof-preamble\xc0\x01\x00\x01a\x011"
	for _, test := range []struct {
		name, file, keys, flag string
		exact                  bool
	}{
		{name: "bare newlines", file: a + strings.ReplaceAll(b+c, "\r", ""), keys: "abc", exact: true},
		{name: "zero tail", file: a + strings.Repeat("\x00", 4096), keys: "a"},
		{name: "torn tail", file: a + b[:len(b)-3], keys: "a"},
		{name: "hole", file: a + b[:9] + "\x00\x00\x00" + c, keys: "ac"},
		{name: "hole, with a prefix", file: a + b[:9] + "\x00\x00\x00" + c, keys: "a", flag: "--prefix"},
		{name: "damaged start", file: "X" + a[1:] + b, keys: "b"},
		{name: "long length", file: a + strings.Replace(b, "$1", "$9999", 1) + c, keys: "ac"},
		{name: "unknown command", file: a + commands("SEX b 2") + c, keys: "ac"},
		{name: "damaged transaction", file: multi + a + "junk" + b + exec + c, keys: "c"},
		{name: "lost EXEC", file: multi + a + "junk" + b + multi + c + exec, keys: "bc"},
		{name: "commands in a value", file: a + "X" + commands("SET b " + commands("FLUSHALL", "FLUSHALL"))[1:] + c, keys: "ac"},
		{name: "commands late in a value", file: a + "X" + inner[1:] + c, keys: "ac"},
		{name: "commands in a value without a length", file: a + strings.Repeat("\x00", 28) + inner[28:] + c, keys: "ac"},
		{name: "commands in a torn tail", file: a + inner[:len(inner)-5], keys: "a"},
		{name: "transaction without an end", file: c + multi + "X" + a[1:] + b, keys: "c"},
		{name: "garbled command in a transaction", file: multi + commands("SEX a 1") + b + exec + c, keys: "c"},
		{name: "garbled MULTI", file: commands("MULXI") + a + b + exec + c, keys: "c"},
		{name: "garbled EXEC", file: multi + a + commands("EXXC") + b + c, keys: "bc"},
		{name: "lost SELECT", file: a + "X" + commands("SELECT 5")[1:] + commands("FLUSHDB", "SELECT 0") + c, keys: "ac"},
		{name: "preamble without an end", file: preamble + "\xf0" + noChecksum[1:] + commands("SELECT 0") + c, keys: "ac"},
		{name: "lost key, with a prefix", file: preamble + "\x02\x01b\x02\x01x\x01x" + noChecksum + commands("SELECT 0") + c, keys: "a", flag: "--prefix"},
		{name: "bad preamble", file: "REDIS0011\x00\x01a\x011\x02\x01b\x02\x01x\x01x" + noChecksum + commands("SELECT 0") + c, keys: "ac"},
	} {
		r, dir := repaired(t, write(t, "appendonly.aof", test.file), strings.Fields(test.flag)...)
		var keys []string
		for _, row := range strings.Split(strings.TrimSpace(cairn(t, "dump", dir, "--format", "csv", "--no-values")), "\n")[1:] {
			keys = append(keys, strings.Split(row, ",")[1])
		}
		slices.Sort(keys)
		if strings.Join(keys, "") != test.keys || r.Exact != test.exact {
			t.Errorf("%s: keys %v and %+v", test.name, keys, r)
		}
	}
}

func TestRepairOfAnAOFThatLacksAPart(t *testing.T) {
	manifest := write(t, "appendonly.aof.manifest", "file 1.aof seq 1 type b\nfile 2.aof seq 2 type i\nfile 3.aof seq 3 type i\n")
	dir := filepath.Dir(manifest)
	harness.Check(t, os.WriteFile(filepath.Join(dir, "1.aof"), []byte(commands("SET a 1")), 0o600))
	harness.Check(t, os.WriteFile(filepath.Join(dir, "3.aof"), []byte(commands("SET c 1")), 0o600))
	for _, source := range []string{dir, manifest} {
		if r, _ := repaired(t, source); r.Keys != 2 || !r.Uncounted || !strings.Contains(r.Damage[0], "2.aof") {
			t.Errorf("%+v", r)
		}
	}
}
