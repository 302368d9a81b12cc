package group_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/cairn/cairn/engine/cluster/status"
	"github.com/cairn/cairn/engine/cluster/status/statustest"
	"github.com/cairn/cairn/engine/command/commandtest"
	"github.com/cairn/cairn/engine/replication"
)

func startMember(t *testing.T, self string, settings ...string) (*commandtest.Node, *statustest.Operator) {
	t.Helper()
	n := commandtest.Start(t, append([]string{"--cluster-peers", "127.0.0.1:7001"}, settings...)...)
	operator := statustest.New(self)
	replication.Of(n.Engine).SetOperator(operator)
	if self == statustest.A {
		n.Engine.Interject(replication.Of(n.Engine).Lead)
	}
	return n, operator
}

func expectPart(t *testing.T, n *commandtest.Node, line, want string) {
	t.Helper()
	if got := commandtest.Text(n.Run(line)); !strings.Contains(got, want) {
		t.Errorf("%s: got %s, want %q in it", line, got, want)
	}
}

func TestALoneServerHasNoneOfItButTakesTheRulesOfAMember(t *testing.T) {
	n := commandtest.Start(t)
	if err := n.Engine.Setup(); err != nil {
		t.Fatal(err)
	}
	n.Expect("SENTINEL masters", "ERR unknown command 'SENTINEL', with args beginning with: 'masters' ")
	n.Expect("COMMAND INFO sentinel group", "[nil nil]")
	n.Expect("INFO group", "")
	n.Expect("ACL SETUSER app +sentinel|masters -group", "OK")
}

func TestStatusIsJSON(t *testing.T) {
	n, operator := startMember(t, statustest.B)
	var got status.Group
	if err := json.Unmarshal(n.Run("GROUP STATUS").Text, &got); err != nil || !reflect.DeepEqual(got, operator.Status()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOperationsRunWithoutTheLockWhileTheirClientWaits(t *testing.T) {
	n, operator := startMember(t, statustest.A)
	asked := make(chan string)
	outcome := make(chan error)
	operator.Do = func(operation string) error {
		asked <- operation
		return <-outcome
	}
	client := commandtest.Connect(t, n)
	for _, c := range []struct {
		line, operation string
		err             error
		want            string
	}{
		{"GROUP SWITCHOVER", "switchover ", nil, "OK"},
		{"GROUP SWITCHOVER h:1", "switchover h:1", errors.New("it is\r\nnot in sync"), "ERR it is  not in sync"},
		{"GROUP REMOVE h:1", "remove h:1", nil, "OK"},
		{"GROUP PROMOTE accept-loss", "promote", nil, "OK"},
	} {
		client.Send(c.line, "PING")
		if got := <-asked; got != c.operation {
			t.Errorf("%s asked for %q", c.line, got)
		}
		n.Expect("SET k v", "OK")
		client.Expect("")
		outcome <- c.err
		client.Settle()
		client.Expect(c.want + ", PONG")
	}
}

func TestOperationsThatAreRefused(t *testing.T) {
	n, _ := startMember(t, statustest.A)
	expectPart(t, n, "GROUP PROMOTE", "lost for good")
	expectPart(t, n, "GROUP PROMOTE yes", "lost for good")
	n.Expect("GROUP SWITCHOVER a b", "ERR syntax error")
	expectPart(t, n, "EVAL return(redis.call('group','switchover')) 0", "not allowed from script")
	n.Expect("MULTI", "OK")
	n.Expect("GROUP REMOVE a", "ERR Command not allowed inside a transaction")
}

func TestAnApplicationsUserMayAskButNotOperate(t *testing.T) {
	for _, rules := range []string{"+@all -@dangerous", "+@connection"} {
		n, _ := startMember(t, statustest.A)
		if err := n.Engine.Setup(); err != nil {
			t.Fatal(err)
		}
		n.Expect("ACL SETUSER app on nopass "+rules, "OK")
		expectPart(t, n, "ACL SETUSER app -group|promot", "Unknown command")
		n.Expect("AUTH app x", "OK")
		for _, line := range []string{"SENTINEL MASTERS", "SENTINEL GET-MASTER-ADDR-BY-NAME cairn", "SENTINEL SENTINELS cairn", "GROUP STATUS"} {
			expectPart(t, n, line, "127.0.0.1")
		}
		for _, line := range []string{"SENTINEL FAILOVER cairn", "GROUP SWITCHOVER", "GROUP REMOVE a", "GROUP PROMOTE ACCEPT-LOSS"} {
			expectPart(t, n, line, "NOPERM")
		}
	}
}

func TestQuestionsWaitForNeitherTheDiskNorAScript(t *testing.T) {
	n, _ := startMember(t, statustest.A, "--busy-reply-threshold", "1")
	asker := commandtest.Connect(t, n)
	n.Log.Stall()
	commandtest.Connect(t, n).Send("SET k v")
	asker.Send("SENTINEL GET-MASTER-ADDR-BY-NAME cairn")
	asker.Expect("[127.0.0.1 7001]")
	n.Commit()

	runner := commandtest.Connect(t, n)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runner.Send(`EVAL "while true do end" 0`)
	}()
	for isBusy := false; !isBusy; {
		n.NowMs.Add(10)
		n.Engine.Interject(func() { isBusy = n.Engine.IsBusy() })
	}
	asker.Send("SENTINEL GET-MASTER-ADDR-BY-NAME cairn", "SCRIPT KILL")
	<-ended
	asker.Expect("[127.0.0.1 7001], OK")
}

func TestInfo(t *testing.T) {
	n, operator := startMember(t, statustest.B)
	operator.Change(func(g *status.Group) {
		g.Etcd.Error = "code = 14, try\nagain"
		g.Members[2].Fault = "its disk is full"
	})
	for _, want := range []string{
		"# Group\r\ngroup_name:cairn\r\ngroup_state:ok\r\n", "group_can_lose:1\r", "group_serves_as_replica:1\r", "group_etcd_error:code : 14, try again\r",
		"member0:id=" + statustest.A + ",ip=127.0.0.1,port=7001,primary=1,up=1,in_sync=1,", "member2_fault:its disk is full\r",
	} {
		expectPart(t, n, "INFO", want)
	}
}
