package mesh

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"
)

// explain puts a failed opening exchange into an operator's words, and logs it if it points to a mistake in the settings.
func (m *Mesh) explain(message, address string, err error) error {
	switch {
	case isPassing(err):
		return err
	case isMismatchOfTLS(err):
		err = errOneHasTLS
	case m.trust != nil && !errors.Is(err, errOtherGroup) && !errors.Is(err, errNotANode):
		err = fmt.Errorf("%s: %w", m.trust.advice, err)
	}
	m.complaints.log(message, address, err)
	return MismatchError{err}
}

// MismatchError is a failure to connect that lasts until the settings of one end are put right.
type MismatchError struct{ error }

func (e MismatchError) Unwrap() error { return e.error }

// isPassing reports whether the error is one that a restart, a broken link or a health check causes.
func isPassing(err error) bool {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op == "read" || failure.Op == "write" // TLS reports alerts as other operations
	}
	passing := []error{io.EOF, io.ErrUnexpectedEOF, context.Canceled, context.DeadlineExceeded, errNoListener}
	return slices.ContainsFunc(passing, func(kind error) bool { return errors.Is(err, kind) })
}

func isMismatchOfTLS(err error) bool {
	header, ok := errors.AsType[tls.RecordHeaderError](err)
	return errors.Is(err, errOneHasTLS) || ok && string(header.RecordHeader[:]) == magic[:len(header.RecordHeader)]
}

// In each period, a complaint is logged once for an address, and only so many are logged in all.
const (
	complaintPeriod = time.Minute
	maxComplaints   = 16
)

type complaint struct{ message, address string }

// complaints keeps nodes that retry, and scanners of ports, from flooding the log.
type complaints struct {
	logger *slog.Logger

	mu     sync.Mutex
	since  time.Time
	logged []complaint
}

func (c *complaints) log(message, address string, err error) {
	if c.isNew(complaint{message, address}) {
		c.logger.Warn(message, "address", address, "error", err)
	}
}

func (c *complaints) isNew(next complaint) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > complaintPeriod {
		c.since = time.Now()
		c.logged = nil
	}
	if len(c.logged) == maxComplaints || slices.Contains(c.logged, next) {
		return false
	}
	c.logged = append(c.logged, next)
	return true
}
