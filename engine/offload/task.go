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
	// Discard frees whatever the request has not taken. It is called under the lock, perhaps twice, after Run has returned.
	Discard()
}

// Task is a job that has been started for a request. The engine lock guards it.
type Task struct {
	job           Job
	cancel        context.CancelFunc
	done, dropped bool
}

// Start runs a job on a goroutine of the group, and then calls finished under the lock.
func Start(job Job, group *sync.WaitGroup, lock sync.Locker, finished func(took time.Duration)) *Task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &Task{job: job, cancel: cancel}
	group.Go(func() {
		started := time.Now()
		job.Run(ctx)
		took := time.Since(started)
		lock.Lock()
		defer lock.Unlock()
		t.done = true
		if t.dropped {
			job.Discard()
		}
		finished(took)
	})
	return t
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
		t.job.Discard()
	}
}
