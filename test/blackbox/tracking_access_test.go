package blackbox

import (
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func TestTrackingNamesOnlyKeysThatTheUserMayRead(t *testing.T) {
	t.Parallel()
	const everything = "[invalidate (nil)]"
	node := harness.StartCairn(t)
	admin := node.Client()
	newUser := func(name string, rules ...string) *harness.Client {
		admin.Must(append([]string{"ACL", "SETUSER", name, "on", "nopass", "&*", "+@all"}, rules...)...)
		client := node.Client()
		client.Must("HELLO", "3", "AUTH", name, "any")
		return client
	}

	broadcast := newUser("broadcast", "~a:*", "%R~r:*", "%W~w:*", "(~s:* +get)")
	broadcast.Must("CLIENT", "TRACKING", "ON", "BCAST")
	admin.Must("SET", "secret", "1")
	admin.Must("MSET", "a:1", "1", "r:1", "1", "s:1", "1", "w:1", "1", "secret", "2")
	expectMessage(t, broadcast, "[invalidate [a:1 r:1 s:1]]")

	// More rights cost the client nothing. With fewer, it must drop what it will hear of no more.
	admin.Must("ACL", "SETUSER", "broadcast", "~b:*")
	admin.Must("SET", "b:1", "1")
	expectMessage(t, broadcast, "[invalidate [b:1]]")
	admin.Must("ACL", "SETUSER", "broadcast", "resetkeys", "~b:*")
	expectMessage(t, broadcast, everything)
	admin.Must("MSET", "a:1", "2", "b:1", "2")
	expectMessage(t, broadcast, "[invalidate [b:1]]")

	plain := newUser("plain", "~a:*", "~c:*")
	plain.Must("CLIENT", "TRACKING", "ON")
	plain.Must("MGET", "a:1", "c:1")
	admin.Must("ACL", "SETUSER", "plain", "resetkeys", "~c:*")
	admin.Must("MSET", "c:1", "1", "a:1", "3")
	expectMessage(t, plain, "[invalidate [c:1]]")
	expectMessage(t, plain, everything)

	broadcast.Expect("+OK", "AUTH", "plain", "any")
	expectMessage(t, broadcast, everything)
	admin.Must("MSET", "b:1", "3", "c:1", "2")
	expectMessage(t, broadcast, "[invalidate [c:1]]")

	// A redirection gives neither end the other's rights.
	narrow := newUser("narrow", "~n:*")
	wide := newUser("wide", "~*")
	narrow.Must("CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT", wide.Must("CLIENT", "ID").String())
	admin.Must("MSET", "n:1", "1", "secret", "3")
	expectMessage(t, wide, "[invalidate [n:1]]")
	narrow.Must("CLIENT", "TRACKING", "OFF")
	wide.Must("CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT", narrow.Must("CLIENT", "ID").String())
	admin.Must("SET", "n:1", "2")
	expectMessage(t, narrow, "[invalidate [n:1]]")
	admin.Must("SET", "secret", "4")
	expectMessage(t, narrow, everything)
}
