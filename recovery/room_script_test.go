package recovery

import (
	"syscall"
	"testing"
)

func TestAScriptEndsAtAWriteThatCannotBeLogged(t *testing.T) {
	n := newMachine(t).start()
	n.do("SET", "first", "before")
	n.Log.Tick()
	n.fs.SetCapacity(n.fs.Used() + 40<<10)
	reply := n.client.Do("EVAL", "redis.call('set', 'first', 'after') redis.call('set', 'large', ('x'):rep(2^20))", "0")
	mentions(t, string(reply.Text), "MISCONF", syscall.ENOSPC.Error())
	equal(t, n.do("EXISTS", "large").Int, 0)
	equal(t, string(n.do("GET", "first").Text), "after")

	n.fs.SetCapacity(0)
	n.contents().expect(t, n.killed().start().contents())
}
