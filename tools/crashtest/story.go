package crashtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/aof/bell"
)

// Kind is a kind of story.
type Kind string

const (
	// Ordered stories have one client on a simulated disk, and crash a copy of
	// it before every change. They repeat exactly.
	Ordered Kind = "ordered"
	// Concurrent stories have many clients on a simulated disk.
	Concurrent Kind = "concurrent"
	// Killed stories have many clients, a real process and kill -9.
	Killed Kind = "killed"
	// Cluster stories have a replicated group of real processes. Package cluster tells them.
	Cluster Kind = "cluster"
)

// Story names a story, as in ordered-42.
type Story struct {
	Kind Kind
	Seed uint64
}

func (s Story) String() string { return fmt.Sprintf("%s-%d", s.Kind, s.Seed) }

// MarshalText implements encoding.TextMarshaler.
func (s Story) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Story) UnmarshalText(text []byte) error {
	kind, digits, _ := strings.Cut(string(text), "-")
	seed, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || !slices.Contains([]Kind{Ordered, Concurrent, Killed, Cluster}, Kind(kind)) {
		return fmt.Errorf("%q is not the name of a story, such as ordered-42", text)
	}
	*s = Story{Kind(kind), seed}
	return nil
}

// tale is a story as it is being told.
type tale struct {
	Story
	*Options
	ctx     context.Context
	dir     string // for the data of a real server, and for evidence
	random  *rand.Rand
	counts  Counts
	skipped []string
	alive   bell.Bell
}

func newTale(ctx context.Context, r *run, story Story) *tale {
	return &tale{
		Story: story, Options: &r.Options, ctx: ctx, dir: filepath.Join(r.scratch, story.String()),
		random: rand.New(rand.NewPCG(story.Seed, 1)), alive: bell.New(),
	}
}

// run returns a *Failure if the server broke a promise.
func (t *tale) run() error {
	switch t.Kind {
	case Ordered:
		return t.guarded(runOrdered)
	case Concurrent:
		return t.guarded(func(t *tale) error { return runCrowd(t, newSimulatedTarget(t)) })
	}
	target, err := newProcessTarget(t)
	if err != nil {
		return err
	}
	return runCrowd(t, target)
}

func (t *tale) pickPolicy() aof.Policy { return pick(t.random, t.Policies) }

func (t *tale) oneIn(n int) bool { return t.random.IntN(n) == 0 }

func (t *tale) fork() *rand.Rand { return rand.New(rand.NewPCG(t.random.Uint64(), 0)) }

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
