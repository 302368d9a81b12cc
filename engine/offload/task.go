// Package offload runs the slow part of a command outside the engine lock.
//
// The handler starts a job before it has changed or replied anything, and its client waits. The request
// then runs again from its admission on, and takes the job's result if that is still of use. If it is
// not, the handler begins anew or does the work itself. So the command remains one step under the lock.
package offload

import (
	"context"
	"sync"
	"time"
)

// Job is the slow part.
type Job interface {
	// Run does the work, on a goroutine of its own. It may use only what the job owns. ctx ends when the request is over.
	Run(ctx context.Context)
	// Discard frees whatever the request has not taken. It is called under the lock, perhaps twice, and never while Run runs.
	Discard()
}

// Turns bounds the jobs that have begun to run and are not discarded yet. The others wait, in order. Nil is no bound.
type Turns chan struct{}

// Task is a job that has been started for a request. The engine lock guards it.
type Task struct {
	job    Job
	cancel context.CancelFunc
	// turn is where the job has taken its turn, until it gives that back. The job's goroutine has it until done.
	turn          Turns
	done, dropped bool
}

// Start runs a job in its turn, on a goroutine of the group, and then calls finished under the lock.
func Start(job Job, turns Turns, group *sync.WaitGroup, lock sync.Locker, finished func(took time.Duration)) *Task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &Task{job: job, cancel: cancel}
	group.Go(func() {
		took := t.run(ctx, turns)
		lock.Lock()
		defer lock.Unlock()
		t.done = true
		if t.dropped {
			t.discard()
		}
		finished(took)
	})
	return t
}

func (t *Task) run(ctx context.Context, turns Turns) (took time.Duration) {
	if turns != nil {
		select {
		case turns <- struct{}{}:
			t.turn = turns
		case <-ctx.Done():
			return 0
		}
	}
	started := time.Now()
	t.job.Run(ctx)
	return time.Since(started)
}

func (t *Task) discard() {
	t.job.Discard()
	if t.turn != nil {
		<-t.turn
		t.turn = nil
	}
}

// Result returns the job, or nil if there is no task or it still runs.
func (t *Task) Result() Job {
	if t == nil || !t.done {
		return nil
	}
	return t.job
}

// Drop says that the request is over.
func (t *Task) Drop() {
	t.dropped = true
	t.cancel()
	if t.done {
		t.discard()
	}
}
