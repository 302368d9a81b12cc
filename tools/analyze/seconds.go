package analyze

import "time"

const (
	// A second is crowded with this many deadlines, if that is also crowding times its hour's mean.
	crowdedSecond = 1000
	crowding      = 10
	// secondSlots is about three days. Counts are exact while no two seconds share a slot.
	secondSlots    = 1 << 18
	secondsPerHour = 3600
)

// dueSeconds counts the keys that are due in each second. Seconds that share
// a slot wear each other's count down, so that a crowded one remains.
type dueSeconds struct {
	slots    []dueSecond
	examples map[int64]KeyName // by slot
	shared   bool
}

type dueSecond struct{ second, keys, bytes int64 }

func (d *dueSeconds) add(k *key) {
	if d.slots == nil {
		d.slots = make([]dueSecond, secondSlots)
		d.examples = map[int64]KeyName{}
	}
	second := k.Deadline / 1000
	at := second & (secondSlots - 1)
	s := &d.slots[at]
	if s.second != second && s.keys > 0 {
		s.keys, s.bytes, d.shared = s.keys-1, s.bytes-s.bytes/s.keys, true
		return
	}
	s.second = second
	s.keys = s.keys + 1
	s.bytes = s.bytes + k.Redis
	if s.keys == crowdedSecond {
		d.examples[at] = k.name(longestExample)
	}
}

func (d *dueSeconds) finding() Finding {
	f := Finding{
		Kind: "mass-expiry", Title: "Many keys due in the same second", Stake: Taken, Approximate: d.shared,
		Remedy: "Add a random part to each time to live, so that the misses do not all reach the backend at once.",
	}
	hours := map[int64]int64{}
	for _, s := range d.slots {
		if s.keys > 0 {
			hours[s.second/secondsPerHour] += s.keys
		}
	}
	for at, example := range d.examples {
		if s := d.slots[at]; s.keys >= crowdedSecond && s.keys*secondsPerHour >= crowding*hours[s.second/secondsPerHour] {
			moment := time.Unix(s.second, 0).UTC().Format(time.RFC3339)
			f.add(Case{Name: []byte(moment), Keys: s.keys, Bytes: s.bytes, Examples: []KeyName{example}})
		}
	}
	return f
}
