package generator

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A Drawing makes commands from templates.
type Drawing struct {
	*rand.Rand
	Threshold int           // the largest number of elements that an encoding holds
	Dump      func() string // gives <dump>
	Libraries func() string // gives <libraries>
	latest    map[string]string
	lifetimes int

	commands [][]string
	args     []string
	argument string
	started  bool  // argument has begun, though it may be empty
	counts   []int // places in args that wait for the count of the next repetition
	repeats  int   // the count of the latest repetition
}

// NewDrawing leaves Dump and Libraries for the caller to set.
func NewDrawing(seed uint64) *Drawing {
	return &Drawing{Rand: rand.New(rand.NewPCG(seed, 0)), Threshold: 512, latest: map[string]string{}}
}

var builtinWords = map[string]part{
	"seconds":   func(d *Drawing) { d.add(d.lifetime()) },
	"millis":    func(d *Drawing) { d.add(d.lifetime() + "000") },
	"dump":      func(d *Drawing) { d.add(d.Dump()) },
	"libraries": func(d *Drawing) { d.add(d.Libraries()) },
}

// lifetime visits the multiples of 1000 seconds in a scrambled order. Two
// deadlines are then so far apart that the clock cannot decide which is later.
func (d *Drawing) lifetime() string {
	d.lifetimes++
	return strconv.Itoa((d.lifetimes*61_803%100_003 + 1) * 1000)
}

// Draw returns the commands of one use of a template.
func (d *Drawing) Draw(template Template) [][]string {
	d.commands = nil
	template.whole(d)
	d.endCommand()
	return d.commands
}

func (d *Drawing) add(text string) {
	d.argument += text
	d.started = true
}

func (d *Drawing) endArgument() {
	if d.started {
		d.args = append(d.args, d.argument)
	}
	d.argument = ""
	d.started = false
}

func (d *Drawing) endCommand() {
	d.endArgument()
	if len(d.args) > 0 {
		d.commands = append(d.commands, d.args)
	}
	d.args = nil
	d.counts = nil
}

func (d *Drawing) reserveCount() {
	d.endArgument()
	d.counts = append(d.counts, len(d.args))
	d.args = append(d.args, "")
}

func (d *Drawing) repeat(inner part, closer string) {
	times := 1 + d.IntN(3)
	if closer == "}=" {
		times = d.repeats
	} else if closer == "}*" && d.IntN(8) == 0 {
		times = 1 + d.IntN(2*d.Threshold)
	}
	for _, at := range d.counts {
		d.args[at] = strconv.Itoa(times)
	}
	d.counts = nil
	for range times {
		d.endArgument()
		inner(d)
	}
	d.repeats = times
}

// No junk is a number that could be taken for a short time to live, a timeout or a size.
var junk = []string{"", "junk", "1.5x", "99999999999999999999"}

// Spoil drops, adds or garbles an argument, or changes its case.
func (d *Drawing) Spoil(args []string) []string {
	piece := junk[d.IntN(len(junk))]
	if len(args) == 1 {
		return append(args, piece)
	}
	switch at := 1 + d.IntN(len(args)-1); d.IntN(4) {
	case 0:
		return append(args, piece)
	case 1:
		return slices.Delete(args, at, at+1)
	case 2:
		args[at] = piece
	default:
		args[0], args[at] = strings.ToLower(args[0]), strings.ToLower(args[at])
	}
	return args
}
