package tools

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/tools/process"
)

// These are made by hand, after public descriptions. No server that writes them is among the peers.
const (
	templateFile = "REDIS0015\xf2\x07\x02\x03age\x04name\xfe\x00\x00\x05plain\x01v" +
		"\x1e\x06packed\x10\x10\x00\x00\x00\x03\x00\x07\x01\x2a\x01\x83Ann\x04\xff" + "\x20\x05array\x07\xc0\x09\x03Bob" + noChecksum
	pathHashFile = "VALKEY081\xfe\x00\x00\x05plain\x01v\x17\x05paths\x01\x02/a\x01\x01f\x01v" + noChecksum
)

func expectTemplateKeys(c *harness.Client) {
	c.Expect(`["42" "Ann"]`, "HMGET", "packed", "age", "name")
	c.Expect(`["9" "Bob"]`, "HMGET", "array", "age", "name")
}

// fakePrimary answers every PSYNC with a file and then a feed.
func fakePrimary(t *testing.T, file, feed string) (host, port string) {
	return serveFake(t, func(conn redcon.Conn, command redcon.Command) {
		switch string(command.Args[0]) {
		case "PSYNC":
			conn.WriteRaw(fmt.Appendf(nil, "+FULLRESYNC %s 0\r\n$%d\r\n%s%s", strings.Repeat("a", 40), len(file), file, feed))
		case "REPLCONF":
			if !strings.EqualFold(string(command.Args[1]), "ACK") {
				conn.WriteString("OK")
			}
		}
	})
}

func serveFake(t *testing.T, serve func(redcon.Conn, redcon.Command)) (host, port string) {
	listener, err := process.Listen()
	harness.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() { _ = redcon.Serve(listener, serve, nil, nil) }() // It ends with the listener.
	host, port, err = net.SplitHostPort(listener.Addr().String())
	harness.Check(t, err)
	return host, port
}

func takingOver(t *testing.T, file string) (*harness.Node, error) {
	node := harness.NewCairn(t)
	harness.Check(t, os.MkdirAll(node.Dir, 0o700))
	harness.Check(t, os.WriteFile(filepath.Join(node.Dir, "dump.rdb"), []byte(file), 0o600))
	return node, node.Start()
}

func TestAServerReadsNewerVersions(t *testing.T) {
	node, err := takingOver(t, templateFile)
	harness.Check(t, err)
	c := node.Client()
	expectTemplateKeys(c)
	// HIMPORT reaches a replica in this form, without a checksum.
	payload := "\x1f\x01\x01\x01f\x01v\x0f\x00" + noChecksum[1:]
	c.Expect("+OK", "RESTORE", "restored", "0", payload)
	c.Expect("+OK", "RESTORE", "valkey", "0", "\x00\x01v\x51\x00"+noChecksum[1:])
	node.Crash()
	node.Client().Expect(`"v"`, "HGET", "restored", "f")

	host, port := fakePrimary(t, templateFile, commands("SELECT 0", "RESTORE fed 0 "+payload))
	c = harness.StartCairn(t, "--replicaof", host, port).Client()
	harness.Eventually(t, "the feed arrives", func() bool { return string(c.Do("HGET", "fed", "f").Text) == "v" })
	expectTemplateKeys(c)

	if _, err := takingOver(t, pathHashFile); err == nil || !strings.Contains(err.Error(), `key "paths" in database 0: path-hash is not a type`) {
		t.Errorf("a takeover of a path hash: %v", err)
	}
}

func TestToolsReadNewerVersions(t *testing.T) {
	file := write(t, "dump.rdb", templateFile)
	expectAll(t, cairn(t, "get", file, "packed"), "template-listpack", `"name" "Ann"`)
	expectAll(t, cairn(t, "analyze", file), "3 keys", "hash template-array")
	expectAll(t, cairn(t, "dump", file, "--format", "resp", "--keep-existing"), "Bob")
	cairn(t, "diff", file, restore(t, file))
	expectTemplateKeys(loaded(t, harness.Redis72, export(t, file)))

	paths := write(t, "dump.rdb", pathHashFile)
	expectAll(t, cairn(t, "inspect", paths), "VALKEY081", "path-hash")
	refused(t, "cannot hold values of type path-hash", "export", paths, "--out", newPath(t, "out"))
	cairn(t, "diff", paths, export(t, paths, "--rdb-version", "81"))
	expectAll(t, cairn(t, "restore", paths, "--to", newPath(t, "data"), "--drop-unsupported"), "Restored 1 key ", "path-hash")

	const key = "\x00\x01k\x01v"
	for _, header := range []string{"REDIS0016", "VALKEY082"} {
		expectAll(t, cairn(t, "get", write(t, "dump.rdb", header+key+noChecksum), "k"), `"v"`)
	}
	for words, contents := range map[string]string{
		`unknown type 34 of REDIS0017, which is newer than REDIS0015 and VALKEY081, in key "new"`: "REDIS0017" + key + "\x22\x03new",
		"unknown opcode 241":  "REDIS0015\xf1" + key,
		"unknown type 24":     "VALKEY081\x18\x01k",
		"opcode 242, a write": "VALKEY081\xf2" + commands("SET k v"),
	} {
		refused(t, words, "inspect", write(t, "dump.rdb", contents+noChecksum))
	}
}
