package stats

// Spikes is the latency monitor: the history of each kind of event that took too long.
type Spikes map[string]*SpikeHistory

// SpikeHistory is the latest spikes of one kind, oldest first, and the worst ever.
type SpikeHistory struct {
	Spikes []Spike
	Worst  int64
}

// Spike is the longest that an event took within one second.
type Spike struct{ Time, Millis int64 }

const keptSpikes = 160

// Add notes a spike.
func (s Spikes) Add(event string, spike Spike) {
	history := s[event]
	if history == nil {
		history = new(SpikeHistory)
		s[event] = history
	}
	history.Worst = max(history.Worst, spike.Millis)
	if n := len(history.Spikes); n > 0 && history.Spikes[n-1].Time == spike.Time {
		history.Spikes[n-1].Millis = max(history.Spikes[n-1].Millis, spike.Millis)
		return
	}
	history.Spikes = append(history.Spikes[max(len(history.Spikes)+1-keptSpikes, 0):], spike)
}
