package hashes

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine/config"
)

const fieldChannels = config.EventSubkeyspace | config.EventSubkeyevent | config.EventSubkeyspaceItem | config.EventSubkeyspaceEvent

// announce publishes an event on the channels that name its fields, if they are switched on.
func (t target) announce(event string, fields names) {
	if on := t.c.Config().KeyspaceEvents; on&fieldChannels != 0 && on&config.EventHash != 0 && !t.c.Source.IsFile() {
		t.publish(on, event, fields)
	}
}

func (t target) publish(on config.Events, event string, fields names) {
	key := string(t.k.Name)
	send := func(family, topic, message string) {
		t.c.NotifyOn(fmt.Appendf(nil, "__%s@%d__:%s", family, t.k.DB, topic), []byte(message))
	}
	var items []string
	for name := range fields.all {
		items = append(items, withLength(string(name)))
	}
	list := strings.Join(items, ",")
	if on&config.EventSubkeyspace != 0 {
		send("subkeyspace", key, event+"|"+list)
	}
	if on&config.EventSubkeyevent != 0 {
		send("subkeyevent", event, withLength(key)+"|"+list)
	}
	// A line break parts key and field in these channels' names, so a key must have none.
	if on&config.EventSubkeyspaceItem != 0 && !bytes.ContainsRune(t.k.Name, '\n') {
		for name := range fields.all {
			send("subkeyspaceitem", key+"\n"+string(name), event)
		}
	}
	if on&config.EventSubkeyspaceEvent != 0 {
		send("subkeyspaceevent", event+"|"+key, list)
	}
}

func withLength(text string) string { return fmt.Sprintf("%d:%s", len(text), text) }
