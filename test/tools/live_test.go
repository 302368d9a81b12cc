package tools

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/redcon"

	"github.com/cairn/cairn/test/harness"
)

var promptSync = []string{"--repl-diskless-sync-delay", "0"}

func urlOf(node *harness.Node) string { return "redis://" + node.Addr() }

func freePort(t *testing.T) string {
	port, err := harness.FreePort()
	harness.Check(t, err)
	return strconv.Itoa(port)
}

func TestAServerIsASource(t *testing.T) {
	t.Parallel()
	for _, peer := range []harness.Peer{harness.Redis62, harness.Redis88, harness.Valkey} {
		t.Run(string(peer), func(t *testing.T) {
			t.Parallel()
			node := peer.Start(t, promptSync...)
			c := node.Client()
			c.FillVariety(peer)
			cairn(t, "diff", save(t, node), urlOf(node))
			if syncs := c.Field("stats", "sync_full"); syncs != "1" {
				t.Errorf("it took %s full syncs", syncs)
			}
			harness.Eventually(t, "the tool has left", func() bool { return c.Field("replication", "connected_slaves") == "0" })
		})
	}
}

func TestEveryToolTakesAServer(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t)
	c := node.Client()
	c.FillVariety(harness.Redis88)
	c.Must("SELECT", "7")
	c.Must("SET", "seventh", "heaven")
	url := urlOf(node)
	backup := newPath(t, "backup.tar.zst")
	repaired := newPath(t, "repaired")
	cairn(t, "backup", url, "--out", backup)
	cairn(t, "repair", url, "--to", repaired)
	for _, made := range []string{backup, repaired, restore(t, url), export(t, url), write(t, "keys.jsonl", cairn(t, "dump", url))} {
		cairn(t, "diff", node.Dir, made)
	}
	expectAll(t, cairn(t, "verify", url), "is sound: full sync with")
	expectAll(t, cairn(t, "inspect", url), "full sync", "Cairn", "verified")
	expectAll(t, cairn(t, "analyze", url), url+": full sync of Cairn")
	expectAll(t, cairn(t, "get", url+"/7", "seventh"), "heaven")
	one := runWith(t, "", "dump", url+"/7")
	if strings.Count(one.stdout, "\n") != 1 || !strings.Contains(one.stderr, "names database 7, which leaves out") {
		t.Errorf("one database gives %.300v", one)
	}

	syncs := c.Field("stats", "sync_full")
	refused(t, "another database", "get", url+"/7", "--db", "1", "k")
	refused(t, "has no history", "dump", url, "--at", "1m ago")
	refused(t, "has no log", "log", url)
	refused(t, "exists", "export", url, "--out", backup)
	refused(t, "exists", "backup", url, "--out", backup)
	refused(t, "leave the database out", "repair", url+"/7", "--to", newPath(t, "data"))
	if now := c.Field("stats", "sync_full"); now != syncs || c.Field("replication", "repl_backlog_active") != "0" {
		t.Errorf("mistakes have taken the full syncs from %s to %s, or the server now keeps a backlog", syncs, now)
	}
}

func TestAServersPasswordIsNeverShown(t *testing.T) {
	t.Parallel()
	const password = "s3cr@t/#"
	for name, node := range map[string]*harness.Node{"Redis": harness.Redis88.Start(t, promptSync...), "Cairn": harness.StartCairn(t)} {
		c := node.Client()
		c.Must("SET", "k", "v")
		c.Must("ACL", "SETUSER", "replica", "on", ">"+password, "+psync", "+replconf")
		c.Must("ACL", "SETUSER", "backup", "on", ">"+password, "+sync")
		c.Must("ACL", "SETUSER", "reader", "on", ">"+password, "+get")
		as := func(login string) string { return "redis://" + login + "@" + node.Addr() }
		cairn(t, "inspect", as(":"+password)) // It needs none yet.
		c.Must("CONFIG", "SET", "requirepass", password)
		page := newPath(t, "report.html")
		for words, args := range map[string][]string{
			`"v"`:                 {"get", as(":" + password), "k"},
			"redis://replica@":    {"analyze", as("replica:" + password), "--json", "--html", page},
			"redis://backup@":     {"verify", as("backup:" + password)},
			"needs +psync":        {"restore", as("reader:" + password), "--to", newPath(t, "data")},
			"WRONGPASS":           {"backup", as("nobody:" + password), "--out", newPath(t, "out")},
			"REDISCLI_AUTH":       {"inspect", urlOf(node)},
			"unexpected argument": {"inspect", "dump.rdb", as(":" + password)},
		} {
			o := runWith(t, "", args...)
			if all := o.stdout + o.stderr; !strings.Contains(all, words) || strings.Contains(all, "s3cr") {
				t.Errorf("%s: %q gives %.500s, want %s", name, args, all, words)
			}
		}
		if strings.Contains(read(t, page), "s3cr") {
			t.Errorf("%s: the report has the password", name)
		}
		get := exec.Command(harness.Cairn(t), "get", as("replica"), "k")
		get.Env = append(os.Environ(), "REDISCLI_AUTH="+password)
		if out, err := get.CombinedOutput(); err != nil {
			t.Errorf("%s: with the password in the environment: %s", name, out)
		}
	}
}

func TestAServerIsReadThroughTLS(t *testing.T) {
	t.Parallel()
	_, cert, key := harness.SelfSigned(t, "server")
	_, stranger, _ := harness.SelfSigned(t, "stranger")
	port := freePort(t)
	node := harness.StartCairn(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", cert)
	node.Client().Must("SET", "k", "v")
	anonymous := "rediss://127.0.0.1:" + port + "?tls-ca-cert-file=" + cert
	known := "rediss://127.0.0.1:" + port + "?tls-cert-file=" + cert + "&tls-key-file=" + key
	trusting := known + "&tls-ca-cert-file=" + cert
	for _, url := range []string{trusting, trusting + "&tls-server-name=other&tls-verify=ca", known + "&tls-verify=none"} {
		cairn(t, "get", url, "k")
	}
	refused(t, "name its authority", "inspect", known)
	refused(t, "name its authority", "inspect", known+"&tls-verify=ca&tls-ca-cert-file="+stranger)
	refused(t, "a mistyped URL", "inspect", "redis:/:secret@127.0.0.1:1")
	refused(t, "tls-verify=ca", "inspect", trusting+"&tls-server-name=other")
	refused(t, "tls-cert-file and tls-key-file", "inspect", anonymous)
	refused(t, "use rediss://", "inspect", "redis://127.0.0.1:"+port)
}

func TestAServerThatGivesNoWholeFileGivesNoResult(t *testing.T) {
	t.Parallel()
	full := "+FULLRESYNC " + strings.Repeat("a", 40) + " 0\r\n"
	for words, answer := range map[string]string{
		"when it has loaded":       "-LOADING Redis is loading the dataset in memory\r\n",
		"name its primary":         "-NOMASTERLINK Can't SYNC while not connected with my master\r\n",
		"turned replication off":   "-ERR unknown command 'PSYNC', with args beginning with: '?' '-1'\r\n",
		"does not answer as Redis": "HTTP/1.1 400 Bad Request\r\n",
		"BGSAVE failed":            full + "-ERR BGSAVE failed, replication can't continue\r\n",
		"before the end":           full + fmt.Sprintf("$EOF:%040d\r\n%s", 0, templateFile),
	} {
		host, port := serveFake(t, func(conn redcon.Conn, command redcon.Command) {
			if string(command.Args[0]) != "PSYNC" {
				conn.WriteString("OK")
				return
			}
			conn.WriteRaw([]byte(answer))
			conn.Close()
		})
		to := newPath(t, "data")
		refused(t, words, "restore", "redis://"+net.JoinHostPort(host, port), "--to", to)
		if _, err := os.Stat(to); err == nil {
			t.Errorf("%q has made a directory", answer)
		}
	}
}

func TestOneShardDoesNotPassForItsCluster(t *testing.T) {
	t.Parallel()
	var shards []*harness.Node
	var bus string
	for slot := range 2 {
		bus = freePort(t)
		shard := harness.Redis88.Start(t, slices.Concat(promptSync, []string{"--cluster-enabled", "yes", "--cluster-port", bus})...)
		shard.Client().Must("CLUSTER", "ADDSLOTS", strconv.Itoa(slot))
		shards = append(shards, shard)
	}
	c := shards[0].Client()
	c.Must("CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(shards[1].Port), bus)
	harness.Eventually(t, "the shards meet", func() bool { return strings.Contains(string(c.Must("CLUSTER", "INFO").Text), "cluster_size:2") })
	expectAll(t, runWith(t, "", "inspect", urlOf(shards[0])).stderr, "only the keys of its own shard", shards[1].Addr())
	if out := cairn(t, "restore", urlOf(shards[0]), urlOf(shards[1]), "--to", newPath(t, "data")); strings.Contains(out, "Warning") {
		t.Errorf("both shards give %s", out)
	}
}
