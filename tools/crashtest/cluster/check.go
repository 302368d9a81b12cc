package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/cairn/cairn/tools/crashtest"
	"github.com/cairn/cairn/tools/crashtest/register"
	"github.com/cairn/cairn/tools/plural"
	"github.com/cairn/cairn/tools/process"
)

// check compares what the clients were told with what the group has now. They have stopped.
func (r *round) check(ctx context.Context) error {
	var list []string
	err := r.insist(ctx, "The data could not be read back", func() (err error) {
		list, err = r.readBack(ctx)
		return err
	})
	if err != nil {
		return err
	}
	problems := slices.Concat(r.checkLedger(list), r.checkHistory())
	if odd := r.crowd.odd.Load(); odd != nil {
		problems = append(problems, *odd)
	}
	// A replica may be behind, and a write whose client has left may still land. So a difference counts only if it lasts.
	err = r.insist(ctx, "The copies did not become equal", func() error { return r.compareCopies(ctx) })
	if unequal, failed := errors.AsType[*crashtest.Failure](err); failed {
		problems = append(problems, unequal.Problem)
	}
	if len(problems) > 0 {
		return failure(strings.Join(problems, " "))
	}
	return err
}

// readBack ends each register's history with a read, and returns the ledger.
func (r *round) readBack(ctx context.Context) ([]string, error) {
	primary, err := r.group.system.whole(ctx, r.group.machines)
	if err != nil {
		return nil, err
	}
	server, err := dialPrimary(ctx, primary, process.Patience)
	if err != nil {
		return nil, err
	}
	defer server.close()
	for _, w := range r.crowd.history.windows {
		if result := r.crowd.access(server, w, register.Read); result != acknowledged {
			return nil, fmt.Errorf("the outcome of a read at %s is: %s", primary.name, result)
		}
	}
	r.notePrimary(primary)
	reply, err := server.Must("LRANGE", ledgerKey, "0", "-1")
	return texts(reply), err
}

func (r *round) checkLedger(list []string) (problems []string) {
	r.audit = r.ledger.audit(list)
	r.tally.Lost = int64(len(r.audit.lost))
	r.tally.TakenBack = int64(len(r.audit.takenBack))
	r.tally.Unfounded = int64(len(r.audit.unfounded))
	if r.tally.Lost > 0 {
		problems = append(problems, fmt.Sprintf("The group lost %s.", plural.Of(r.tally.Lost, "acknowledged write")))
	}
	if r.tally.TakenBack > 0 {
		problems = append(problems, fmt.Sprintf("It took back %s that it had shown, the first in %s.",
			plural.Of(r.tally.TakenBack, "write"), r.audit.takenBack[0].witness))
	}
	if r.tally.Unfounded > 0 {
		problems = append(problems, fmt.Sprintf("It has %s that it refused, ran twice or was never sent.", plural.Of(r.tally.Unfounded, "write")))
	}
	return problems
}

func (r *round) checkHistory() (problems []string) {
	var keys []string
	for _, w := range r.crowd.history.windows {
		r.tally.Histories++
		switch w.check() {
		case porcupine.Illegal:
			r.tally.NonLinearizable++
			keys = append(keys, w.key)
		case porcupine.Unknown:
			r.tally.Undecided++
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("No order of the commands explains the replies for %s.", strings.Join(keys, ", "))}
}

func (r *round) compareCopies(ctx context.Context) error {
	var digests []string
	for _, m := range r.group.machines {
		reply, err := ask(ctx, m.private.addr(), "DEBUG", "DIGEST")
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		digests = append(digests, string(reply.Text))
	}
	if slices.Min(digests) != slices.Max(digests) {
		return fmt.Errorf("their digests are %s", strings.Join(digests, ", "))
	}
	return nil
}
