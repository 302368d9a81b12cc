// Package pipeline lets two steps of a long job run on two cores.
package pipeline

import "sync"

// depth is how many buffers may wait. With fewer, each step stalls whenever the other loses its core for a moment.
const depth = 8

// Queue is buffers that the caller fills, and another goroutine empties in order.
// That runs only while some wait, so a Queue needs no closing. The zero Queue is ready.
type Queue[T any] struct {
	Filling T

	mu          sync.Mutex
	changed     sync.Cond
	full, spare []T
	err         error
}

// Pass has empty, which must be the same each time, called with what has been
// filled. After a call has failed, it returns that error and passes nothing.
func (q *Queue[T]) Pass(empty func(*T) error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.await(depth - 1)
	if q.err != nil {
		return q.err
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

func (q *Queue[T]) drain(empty func(*T) error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.full) > 0 {
		next := q.full[0]
		q.mu.Unlock()
		err := empty(&next)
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

func (q *Queue[T]) await(atMost int) {
	q.changed.L = &q.mu
	for len(q.full) > atMost {
		q.changed.Wait()
	}
}

// Wait returns once all that has been passed is done with.
func (q *Queue[T]) Wait() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.await(0)
	return q.err
}

// Finish passes the rest, and waits for it.
func (q *Queue[T]) Finish(empty func(*T) error) error {
	if err := q.Pass(empty); err != nil {
		return err
	}
	return q.Wait()
}
