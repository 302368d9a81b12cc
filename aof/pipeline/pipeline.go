// Package pipeline lets two steps of a long job run on two cores.
package pipeline

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"
)

// usualDepth is enough buffers that neither step stalls when the other loses its core for a moment.
const usualDepth = 8

// Queue is buffers that one goroutine fills, and another empties in order. The second runs
// only while some buffers wait, so a Queue needs no closing. The zero Queue is ready.
type Queue[T any] struct {
	// Filling belongs to the caller. After Pass it is another buffer: a zero T, or one that has been emptied.
	Filling T
	// Depth is how many buffers may be passed and not yet emptied. Zero stands for a number that suits small buffers.
	Depth int

	mu          sync.Mutex
	changed     sync.Cond
	full, spare []T
	err         error
}

// Pass has empty, which must be the same each time, called with what has been filled. After
// a call has failed, Pass returns that error and passes nothing. After one has panicked, Pass panics.
func (q *Queue[T]) Pass(empty func(*T) error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.await(cmp.Or(q.Depth, usualDepth) - 1); err != nil {
		return err
	}
	q.full = append(q.full, q.Filling)
	if len(q.full) == 1 {
		go q.drain(empty)
	}
	if last := len(q.spare) - 1; last >= 0 {
		q.Filling = q.spare[last]
		q.spare = q.spare[:last]
	} else {
		q.Filling = *new(T)
	}
	return nil
}

// Wait returns once all that has been passed is done with.
func (q *Queue[T]) Wait() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.await(0)
}

// Finish passes the rest, and waits for it.
func (q *Queue[T]) Finish(empty func(*T) error) error {
	if err := q.Pass(empty); err != nil {
		return err
	}
	return q.Wait()
}

func (q *Queue[T]) await(atMost int) error {
	q.changed.L = &q.mu
	for len(q.full) > atMost {
		q.changed.Wait()
	}
	if raised, ok := q.err.(panicError); ok { //nolint:errorlint // it is never wrapped
		panic(raised)
	}
	return q.err
}

func (q *Queue[T]) drain(empty func(*T) error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.full) > 0 {
		next := q.full[0]
		q.mu.Unlock()
		err := catchPanic(empty, &next)
		q.mu.Lock()
		q.full = q.full[1:]
		q.spare = append(q.spare, next)
		if err != nil {
			q.full = nil
			q.err = err
		}
		q.changed.Broadcast()
	}
}

// panicError carries a panic to the goroutine that owns the job. There the crash tester can catch it, and report its seed.
type panicError string

func (p panicError) Error() string { return string(p) }

func catchPanic[T any](empty func(*T) error, buffer *T) (err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = panicError(fmt.Sprintf("%v\n\n%s", raised, debug.Stack()))
		}
	}()
	return empty(buffer)
}
