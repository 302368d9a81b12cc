package config

import "strings"

// Events is a set of keyspace notification classes.
type Events uint32

// The classes, in the order of their letters in eventLetters.
const (
	EventGeneric Events = 1 << iota
	EventString
	EventList
	EventSet
	EventHash
	EventZSet
	EventExpired
	EventEvicted
	EventStream
	EventModule
	EventArray
	EventNew
	EventOverwritten
	EventTypeChanged
	EventKeyspace
	EventKeyevent
	EventKeyMiss
	EventSubkeyspace
	EventSubkeyevent
	EventSubkeyspaceItem
	EventSubkeyspaceEvent

	// EventAll is the letter A: every class before EventNew.
	EventAll = EventNew - 1
)

const eventLetters = "g$lshzxetdanocKEmSTIV"

// Set reads the letters of notify-keyspace-events.
func (e *Events) Set(text string) error {
	*e = 0
	for _, letter := range text {
		switch bit := strings.IndexRune(eventLetters, letter); {
		case letter == 'A':
			*e |= EventAll
		case bit >= 0:
			*e |= 1 << bit
		default:
			return reason("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	return nil
}

// String gives the letters in Redis's order. Redis leaves n, o and c out after
// an A; they stay here, so that a rewritten file means what the server does.
func (e *Events) String() string {
	var text []byte
	rest := *e
	if rest&EventAll == EventAll {
		text = append(text, 'A')
		rest = rest &^ EventAll
	}
	for bit := range len(eventLetters) {
		if rest&(1<<bit) != 0 {
			text = append(text, eventLetters[bit])
		}
	}
	return string(text)
}
