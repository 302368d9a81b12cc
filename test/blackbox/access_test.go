package blackbox

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/command"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/test/harness"
)

// fillers are argument lists that the command's arity lets through, and in
// which its key specifications find keys. "1" serves as a count and as a key.
func fillers(cmd *engine.Command) (all [][]string) {
	words := strings.Split(cmd.FullName(), "|")
	for len(words) < max(cmd.Arity, -cmd.Arity) {
		words = append(words, "1")
	}
	all = append(all, words)
	if cmd.Arity < 0 {
		all = append(all, slices.Concat(words, []string{"1", "1"}), slices.Concat(words, []string{"STORE", "1"}))
		for _, spec := range cmd.Keys {
			if spec.Keyword != "" {
				all = append(all, slices.Concat(words, []string{spec.Keyword, "1", "1"}))
			}
		}
	}
	return all
}

func expectPrefix(t *testing.T, reply resp.Reply, prefix string, args []string) {
	t.Helper()
	if !reply.IsError() || !strings.HasPrefix(reply.String(), prefix) {
		t.Errorf("%q got %.200q, want %s", args, reply, prefix)
	}
}

func TestEveryCommandIsRefusedBeforeAuth(t *testing.T) {
	t.Parallel()
	stranger := harness.StartCairn(t, "--requirepass", "secret").Client()
	for _, cmd := range command.Table().All() {
		args := fillers(cmd)[0]
		switch {
		case !cmd.HasHandler() || slices.Contains([]string{"auth", "hello", "quit", "reset"}, cmd.FullName()):
		case cmd.Name == "EXEC":
			expectPrefix(t, stranger.Do(args...), "EXECABORT Transaction discarded because of: NOAUTH", args)
		case len(args) <= 10:
			expectPrefix(t, stranger.Do(args...), "NOAUTH", args)
		default:
			t.Errorf("%q is too long for a client that has not authenticated", args)
		}
	}
	expectPrefix(t, stranger.Do("HELLO", "3"), "NOAUTH", nil)
	stranger.Expect("+OK", "AUTH", "secret")
	stranger.Expect(":0", "DBSIZE")
	stranger.Expect("+RESET", "RESET")
	expectPrefix(t, stranger.Do("DBSIZE"), "NOAUTH", nil)
}

func TestEveryKeyIsCheckedAgainstTheUsersPatterns(t *testing.T) {
	t.Parallel()
	client := harness.StartCairn(t, "--user", "u", "on", "nopass", "~1", "+@all").Client()
	client.Must("AUTH", "u", "any")
	for _, cmd := range command.Table().All() {
		if !slices.ContainsFunc(cmd.Keys, func(keys spec.KeySpec) bool { return keys.Flags&spec.NotKey == 0 }) {
			continue
		}
		checked := 0
		for _, words := range fillers(cmd) {
			var raw [][]byte
			for _, word := range words {
				raw = append(raw, []byte(word))
			}
			keys, _ := cmd.AppendKeys(nil, raw)
			for _, key := range keys {
				args := slices.Clone(words)
				args[key.Index] = "forbidden"
				expectPrefix(t, client.Do(args...), "NOPERM No permissions to access a key", args)
				refusal := "ERR ACL failure in script: No permissions to access a key"
				if cmd.Is(spec.NoScript) {
					refusal = "ERR This Redis command is not allowed from script"
				}
				expectPrefix(t, client.Do(slices.Concat([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, args)...), refusal, args)
				checked++
			}
		}
		if checked == 0 {
			t.Errorf("no key of %s was checked", cmd.FullName())
		}
	}
}

func TestAStrangerCannotMakeTheServerHoldMemory(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--requirepass", "secret")
	argument := "$16000\r\n" + strings.Repeat("x", 16000) + "\r\n"
	for _, input := range []string{"*11\r\n", "*1\r\n$20000\r\n", "*10\r\n" + argument + argument, strings.Repeat("x", 30_000)} {
		stranger := node.Client()
		_, err := stranger.Write([]byte(input))
		for err == nil {
			_, err = stranger.Conn.Receive()
		}
		if timeout, ok := err.(net.Error); ok && timeout.Timeout() { //nolint:errorlint // the socket's own error
			t.Errorf("still connected after %.20q", input)
		}
	}

	// Its limits end with AUTH, even within a pipeline.
	friend := node.Client()
	_, err := friend.Write(resp.AppendRequest(resp.AppendRequest(nil, "AUTH", "secret"), "SET", "k", strings.Repeat("x", 100_000)))
	harness.Check(t, err)
	if first, second := friend.Receive(), friend.Receive(); first.String() != "OK" || second.String() != "OK" {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestSecretsStayOutOfLogs(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--requirepass", "hunter1", "--slowlog-log-slower-than", "0", "--loglevel", "debug")
	client := node.Client()
	monitor := node.Client()
	monitor.Must("AUTH", "hunter1")
	monitor.Must("MONITOR")
	commands := [][]string{
		{"AUTH", "hunter2"}, {"AUTH", "hunter1"}, {"HELLO", "2", "AUTH", "default", "hunter1"}, {"HELLO", "9", "AUTH", "default", "hunter1"},
		{"ACL", "SETUSER", "u", ">hunter3"}, {"CONFIG", "SET", "requirepass", "hunter4"}, {"CONFIG", "SET", "masterauth", "hunter5"},
		{"MIGRATE", "127.0.0.1", "1", "missing", "0", "10", "AUTH2", "u", "hunter6"}, {"ECHO", "the end"},
	}
	for _, args := range commands {
		client.Do(args...)
	}
	seen := client.Must("SLOWLOG", "GET", "-1").String() + client.Must("ACL", "LOG").String() + node.Output()
	for line := ""; !strings.Contains(line, "the end"); seen += line {
		line = monitor.Receive().String()
	}
	if strings.Contains(seen, "hunter") || strings.Count(seen, "(redacted)") < len(commands) {
		t.Errorf("got %s", seen)
	}
}

func TestTheACLFileLoadsAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "users.acl")
	write := func(text string) { harness.Check(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("\ufeff# readers\r\nuser default on nopass ~* &* +@all\r\n\r\nUSER  reader on >p ~* +@read -sync +cluster|meet \r\n")
	node := harness.StartCairn(t, "--aclfile", path)
	admin := node.Client()
	reader := node.Client()
	reader.Expect("+OK", "AUTH", "reader", "p")
	expectPrefix(t, reader.Do("SET", "k", "v"), "NOPERM", nil)

	admin.Must("ACL", "SETUSER", "writer", "on", ">q", "~*", "+set")
	admin.Must("ACL", "SAVE")
	node.Crash()
	admin = node.Client()
	node.Client().Expect("+OK", "AUTH", "writer", "q")

	write("user default on nopass ~* &* +@all\nuser reader on +gett\n")
	expectPrefix(t, admin.Do("ACL", "LOAD"), "ERR "+path+":2: user reader: Error in applying operation '+gett'", nil)
	admin.Expect(`["default" "reader" "writer"]`, "ACL", "USERS")

	node.Kill()
	if err := node.Start(); err == nil || !strings.Contains(node.Output(), "users.acl:2") {
		t.Errorf("a bad file gave %v and %s", err, node.Output())
	}
}

func TestRenamedCommandsStillReplay(t *testing.T) {
	t.Parallel()
	node := harness.StartCairn(t, "--rename-command", "SET", "put", "--rename-command", "FLUSHALL", "", "--rename-command", "SYNC", "")
	client := node.Client()
	expectPrefix(t, client.Do("FLUSHALL"), "ERR unknown command", nil)
	expectPrefix(t, client.Do("SET", "k", "v"), "ERR unknown command", nil)
	client.Expect("+OK", "PUT", "k", "v")
	node.Args = nil
	node.Crash()
	node.Client().Expect(`"v"`, "GET", "k")
}
