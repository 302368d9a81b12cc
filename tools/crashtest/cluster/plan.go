package cluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// blow is one fault with all its choices made.
type blow struct {
	fault
	// seat is the victim: 0 for the primary as the round began, and 1 or 2 for the machines after it.
	seat int
	// after is the wait before it, in node timeouts.
	after float64
	// heads chooses between a fault's two variants, and strength, from 0 to 1, says how hard it strikes.
	heads    bool
	strength float64
}

// plan is all that a round does to the group. It is drawn beforehand, so that timing cannot change a seed's choices.
type plan struct {
	first blow
	// second strikes while the group deals with the first, and relapse while it recovers. Either may be nil.
	second, relapse *blow
	// brief heals without waiting for the group to deal with the faults. Either way, linger is a last wait, in node timeouts.
	brief  bool
	linger float64
	// lags delay the links from the primary to each replica a little, so that their logs end at different places.
	lags [groupSize - 1]time.Duration
	// ballast is written while the faults last, so that a machine has more to catch up with.
	ballast bool
}

const longestLag = 20 * time.Millisecond

func drawPlan(random *rand.Rand, canFill bool) (p plan) {
	var barred []string
	if !canFill {
		barred = append(barred, fillFault)
	}
	draw := func(seat int) *blow {
		b := &blow{fault: drawFault(random, barred), seat: seat, after: 2 * random.Float64(), heads: random.IntN(2) == 0, strength: random.Float64()}
		switch b.name {
		case wipeFault:
			barred = append(barred, wipeFault) // the loss of a second disk is beyond the promise
		case switchoverFault, powerFault:
			b.seat = 0
		}
		return b
	}
	p.first = *draw([]int{0, 0, 0, 0, 0, 0, 0, 0, 1, 2}[random.IntN(10)])
	p.first.after = 0.1 + p.first.after/4 // nothing is under way yet, so a long wait would only take time
	if random.IntN(3) == 0 {
		p.second = draw(random.IntN(groupSize))
		if p.first.name == switchoverFault {
			p.second.after /= 20 // it is over much sooner than a failover
		}
	}
	if random.IntN(5) == 0 {
		p.relapse = draw(random.IntN(groupSize))
	}
	p.brief = random.IntN(8) == 0
	p.linger = 1.5 * random.Float64()
	p.ballast = random.IntN(5) == 0
	for i := range p.lags {
		p.lags[i] = max(upTo(random, 2*longestLag)-longestLag, 0)
	}
	return p
}

func drawFault(random *rand.Rand, barred []string) fault {
	var urn []fault
	for _, f := range faults {
		if !slices.Contains(barred, f.name) {
			urn = append(urn, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	return urn[random.IntN(len(urn))]
}

func (b blow) String() string {
	if b.name == powerFault || b.name == switchoverFault {
		return b.name
	}
	return b.name + " of " + []string{"the primary", "the first replica", "the second replica"}[b.seat]
}

func (p plan) String() string {
	text := p.first.String()
	if p.second != nil {
		text += fmt.Sprint(", then ", p.second)
	}
	if p.relapse != nil {
		text += fmt.Sprint(", and after healing ", p.relapse)
	}
	return text
}

func scale(d time.Duration, factor float64) time.Duration { return time.Duration(float64(d) * factor) }
