package blocking

import (
	"sync"
	"time"

	"github.com/cairn/cairn/engine/clock"
)

// longestAlarmMs is the most by which an alarm outlives its waiters.
const longestAlarmMs = 60_000

type alarmKey struct {
	db   int
	name string
}

// alarm is the earliest time that has been asked for at one key.
type alarm struct {
	atMs  int64
	timer clock.Timer
}

// Host is the engine, as timers see it.
type Host interface {
	sync.Locker
	// MayWrite reports whether the server may make writes of its own accord now.
	MayWrite() bool
}

// SetAlarm has the commands that wait for a key run again at a time or before, although the key has not changed.
func (all *Lines) SetAlarm(host Host, db int, name []byte, atMs int64) {
	key := alarmKey{db, string(name)}
	atMs = min(atMs, all.clock.Ms+longestAlarmMs)
	if earlier, ok := all.alarms[key]; ok && (earlier.atMs <= atMs || !earlier.timer.Stop()) {
		return
	}
	delay := time.Duration(atMs-all.clock.Ms) * time.Millisecond
	all.alarms[key] = alarm{atMs, all.clock.AfterFunc(delay, func() { all.ring(host, key) })}
}

func (all *Lines) ring(host Host, key alarmKey) {
	host.Lock()
	defer host.Unlock()
	delete(all.alarms, key)
	waited := all.databases[key.db].waiters[key.name]
	switch {
	case waited == nil:
	case host.MayWrite():
		all.signal(waited)
		all.Serve()
	default:
		all.SetAlarm(host, key.db, []byte(key.name), all.clock.Ms+postponeTime.Milliseconds())
	}
}

// StopAlarms cancels all alarms, whose timers would keep a closed engine in memory.
func (all *Lines) StopAlarms() {
	for _, one := range all.alarms {
		one.timer.Stop()
	}
	clear(all.alarms)
}
