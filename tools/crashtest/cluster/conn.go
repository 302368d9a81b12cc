package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

// askTimeout bounds a question that can be put again.
const askTimeout = 10 * time.Second

var errNoPrimary = errors.New("no node is the primary")

// refusals are the errors which say that a command did not run.
var refusals = []string{"READONLY", "CLUSTERDOWN", "MASTERDOWN", "LOADING", "MISCONF", "NOREPLICAS", "BUSY"}

// conn is a connection that ends with its context. It passes no proxy: a client
// can reach every machine, and so is on both sides of a partition.
type conn struct {
	*process.Conn
	// machine is set on a connection to a primary.
	machine *machine
	forget  func() bool
}

func dial(ctx context.Context, addr string, timeout time.Duration) (*conn, error) {
	raw, err := process.DialWithin(addr, timeout)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: raw, forget: context.AfterFunc(ctx, func() { raw.Close() })}, nil
}

// dialPrimary connects to a machine if it says that it is the primary. All that it answers on this connection then counts as the primary's word.
func dialPrimary(ctx context.Context, m *machine, timeout time.Duration) (*conn, error) {
	c, err := dial(ctx, m.private.addr(), timeout)
	if err != nil {
		return nil, err
	}
	role, err := c.Must("ROLE")
	if err == nil && !isPrimary(role) {
		err = fmt.Errorf("%s is not the primary", m.name)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	c.machine = m
	return c, nil
}

func (c *conn) close() {
	c.forget()
	c.Close()
}

// ask sends one command on a connection of its own.
func ask(ctx context.Context, addr string, args ...string) (resp.Reply, error) {
	c, err := dial(ctx, addr, askTimeout)
	if err != nil {
		return resp.Reply{}, err
	}
	defer c.close()
	return c.Must(args...)
}

// askPrimary returns the one among some machines that a guide names, or nil.
func askPrimary(ctx context.Context, guide string, among []*machine) *machine {
	c, err := dial(ctx, guide, askTimeout)
	if err != nil {
		return nil
	}
	defer c.close()
	primary, _ := c.namedPrimary(among) // nil says enough
	return primary
}

func (c *conn) namedPrimary(among []*machine) (*machine, error) {
	reply, err := c.Do("SENTINEL", "get-master-addr-by-name", groupName)
	if err != nil || len(reply.Items) != 2 {
		return nil, err
	}
	for _, m := range among {
		if m.public.addr() == net.JoinHostPort(string(reply.Items[0].Text), string(reply.Items[1].Text)) {
			return m, nil
		}
	}
	return nil, nil
}

func isPrimary(role resp.Reply) bool {
	return len(role.Items) > 0 && string(role.Items[0].Text) == "master"
}

func isRefusal(reply resp.Reply) bool {
	code, _, _ := strings.Cut(string(reply.Text), " ")
	return reply.Type == '-' && slices.Contains(refusals, code)
}
