package connection

import (
	"cmp"
	"fmt"
	"math"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/pubsub"
	"github.com/cairn/cairn/engine/spec"
)

func describeSelf(c *engine.ServerCall) error {
	c.Out.Verbatim("txt", Describe(nil, c.Client(), c.Now))
	return nil
}

func listClients(c *engine.ServerCall) error {
	var text []byte
	passes := filter(func(*engine.Client) bool { return true })
	clients := c.Engine().Clients()
	switch args := c.Args[2:]; {
	case len(args) == 2 && spec.Is(args[0], "TYPE"):
		var err error
		if passes, err = typeFilter(args[1]); err != nil {
			return err
		}
	case len(args) >= 2 && spec.Is(args[0], "ID"):
		clients = nil
		for _, arg := range args[1:] {
			id, err := spec.IntBetween(arg, math.MinInt64, math.MaxInt64, "ERR Invalid client ID")
			if err != nil {
				return err
			}
			clients = append(clients, c.Engine().Client(id))
		}
	case len(args) > 0:
		return spec.ErrSyntax
	}
	for _, client := range clients {
		if client != nil && passes(client) {
			text = Describe(text, client, c.Now)
		}
	}
	c.Out.Verbatim("txt", text)
	return nil
}

// Describe appends a client's line of CLIENT LIST.
func Describe(dst []byte, client *engine.Client, now int64) []byte {
	queued, queuedBytes := client.Queued()
	watched := client.Watcher.Len()
	in, out := client.Buffered()
	behind := client.Behind()
	out += behind
	received, sent := client.Traffic()
	command := "NULL"
	if client.LastCommand != nil {
		command = client.LastCommand.FullName()
	}
	dst = fmt.Appendf(dst, "id=%d addr=%s laddr=%s fd=%d name=%s age=%d idle=%d flags=%s db=%d",
		client.ID, client.Address, client.LocalAddress, client.Descriptor, client.Name,
		(now-client.Created)/1000, (now-client.LastActive)/1000, flagsOf(client), client.DB)
	dst = fmt.Appendf(dst, " sub=%d psub=%d ssub=%d multi=%d watch=%d", len(client.Subscriber.Of(pubsub.Channels)),
		len(client.Subscriber.Of(pubsub.Patterns)), len(client.Subscriber.Of(pubsub.ShardChannels)), queued, watched)
	// Arguments and replies have no fixed buffers here, so those fields are truly 0. Libraries expect them.
	dst = fmt.Appendf(dst, " qbuf=%d qbuf-free=0 argv-mem=0 multi-mem=%d rbs=0 rbp=0 obl=0 oll=%d omem=%d tot-mem=%d events=r",
		in, queuedBytes, min(out, 1), out, client.Memory()+behind)
	return fmt.Appendf(dst, " cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s tot-net-in=%d tot-net-out=%d tot-cmds=%d\n",
		command, UserName(client), redirectOf(client), protocolOf(client), client.LibName, client.LibVersion, received, sent, client.Commands)
}

// UserName is the name of the user that a client acts as.
func UserName(client *engine.Client) string {
	if client.User == nil {
		return "default"
	}
	return client.User.Name()
}

func flagsOf(client *engine.Client) string {
	queued, _ := client.Queued()
	blocked, _ := client.Blocked()
	spoiled := client.Watcher.Spoiled
	tracking := &client.Tracker
	var flags []byte
	for i, set := range [...]bool{
		client.IsReplica(), client.Subscriber.Monitors(), client.Source() == spec.FromPrimary, client.IsSubscriber(), queued >= 0, blocked, tracking.On, tracking.BrokenRedirect,
		tracking.Broadcast, spoiled, client.Unix, client.NoEvict, client.NoTouch,
	} {
		if set {
			flags = append(flags, "SOMPxbtRBdUeT"[i])
		}
	}
	return cmp.Or(string(flags), "N")
}
