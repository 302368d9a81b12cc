package server

import (
	"errors"
	"net"
	"slices"
	"strconv"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// endpoint is something to listen on.
type endpoint struct {
	network, address    string
	encrypted, optional bool
}

func endpointsOf(settings *config.Config) (all []endpoint) {
	for _, bind := range transport.Binds(settings) {
		for i, port := range []int{settings.Port, settings.TLS.Port} {
			if port != 0 {
				all = append(all, endpoint{bind.Network, bind.Address(port), i == 1, bind.Optional})
			}
		}
	}
	if settings.UnixSocket != "" {
		all = append(all, endpoint{network: "unix", address: settings.UnixSocket})
	}
	return all
}

// configure makes the listeners and the certificates those of the settings.
// If it fails, they are those of the settings in force.
func (s *Server) configure(settings *config.Config) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return nil
	}
	secure, err := s.readCertificates(settings)
	if err != nil {
		return err
	}
	if err := s.listenAs(settings); err != nil {
		if current := s.engine.Config(); current != settings {
			err = errors.Join(err, s.listenAs(current))
		}
		return err
	}
	s.tls.Store(secure)
	return nil
}

func (s *Server) listenAs(settings *config.Config) error {
	wanted := slices.DeleteFunc(endpointsOf(settings), s.isAdopted)
	old := s.listeners
	s.listeners = map[endpoint]net.Listener{}
	for _, at := range wanted {
		if listener, ok := old[at]; ok {
			s.listeners[at] = listener
			delete(old, at)
		}
	}
	// The old go first, as a new address may cover one of them.
	for _, listener := range old {
		_ = listener.Close() // nothing is lost with a listener
	}
	for _, at := range wanted {
		if s.listeners[at] != nil {
			continue
		}
		listener, err := at.listen(settings)
		if at.mayLack(err) {
			if !at.optional {
				s.engine.Logger().Warn("the kernel lacks this kind of address, so it is left out", "address", at.address, "error", err)
			}
			continue
		}
		if err != nil {
			return err
		}
		s.engine.Logger().Info("listening", "address", at.address, "tls", at.encrypted)
		s.listeners[at] = listener
		if s.serving {
			s.startAccepting(listener, at.encrypted)
		}
	}
	return nil
}

// Adopt serves the clients of a listener until Close, which closes it. After Close, the error is net.ErrClosed.
func (s *Server) Adopt(listener net.Listener) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return net.ErrClosed
	}
	s.engine.Logger().Info("listening", "address", listener.Addr())
	s.adopted = append(s.adopted, listener)
	s.startAccepting(listener, false)
	return nil
}

// isAdopted reports whether an adopted listener has the endpoint's port. It then stands
// for all of bind, so that the port directive can name it without opening anything.
func (s *Server) isAdopted(at endpoint) bool {
	_, port, _ := net.SplitHostPort(at.address) // a Unix socket has no port
	return !at.encrypted && slices.ContainsFunc(s.adopted, func(listener net.Listener) bool {
		tcp, ok := listener.Addr().(*net.TCPAddr)
		return ok && strconv.Itoa(tcp.Port) == port
	})
}

// mayLack reports whether the server can do without the endpoint after this failure to listen.
func (at endpoint) mayLack(err error) bool { return transport.Bind{Optional: at.optional}.MayLack(err) }
