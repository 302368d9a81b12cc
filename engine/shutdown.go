package engine

// Shutdown is a request to stop the server. The zero Shutdown is a plain one.
type Shutdown struct {
	// Save asks for a save first, and NoSave for none. With neither, there is one only if it is needed.
	Save, NoSave bool
	// Now says not to wait for replicas.
	Now bool
	// Force says to stop even if the save fails.
	Force bool
	// Refused, unless nil, is called without the lock if the server goes on.
	Refused func()
}

// Refuse tells whoever asked that the server goes on.
func (s Shutdown) Refuse() {
	if s.Refused != nil {
		s.Refused()
	}
}

// ShutdownRequested delivers SHUTDOWN commands.
func (e *Engine) ShutdownRequested() <-chan Shutdown { return e.shutdown }

// RequestShutdown asks whoever runs the engine to stop it. It refuses the request if another is waiting already.
func (e *Engine) RequestShutdown(request Shutdown) {
	select {
	case e.shutdown <- request:
	default:
		go request.Refuse()
	}
}

// Quiesce holds back all writes for a last save, until resume is called. It
// reports false, and does nothing, while a script is busy: no save can begin before that ends.
func (e *Engine) Quiesce() (resume func(), ok bool) {
	e.lockEvenIfBusy()
	defer e.unlock()
	if e.busy {
		return func() {}, false
	}
	e.freeze(true)
	return func() {
		e.lockEvenIfBusy()
		defer e.unlock()
		e.freeze(e.failover != nil)
	}, true
}
