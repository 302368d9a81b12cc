package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/cairn/cairn/engine/config"
)

// endpoint is something to listen on.
type endpoint struct {
	network, address    string
	encrypted, optional bool
}

func endpointsOf(settings *config.Config) (all []endpoint) {
	for _, bind := range settings.Bind {
		host, optional := strings.CutPrefix(bind, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		if host == "*" || host == "::*" {
			host = ""
		}
		for i, port := range []int{settings.Port, settings.TLS.Port} {
			if port != 0 {
				all = append(all, endpoint{network, net.JoinHostPort(host, strconv.Itoa(port)), i == 1, optional})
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
	secure, err := tlsConfig(settings)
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
	wanted, old := endpointsOf(settings), s.listeners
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
		listener, err := at.listen(settings.UnixSocketPerm)
		if at.optional && isUnavailable(err) {
			continue
		}
		if err != nil {
			return err
		}
		s.engine.Logger().Info("listening", "address", at.address, "tls", at.encrypted)
		if s.listeners[at] = listener; s.serving {
			s.startAccepting(at, listener)
		}
	}
	if len(s.listeners) == 0 && !s.serving {
		return errors.New("nothing to listen on: set port, tls-port or unixsocket, and bind")
	}
	return nil
}

func isUnavailable(err error) bool {
	return errors.Is(err, syscall.EADDRNOTAVAIL) || errors.Is(err, syscall.EAFNOSUPPORT) || errors.Is(err, syscall.EPROTONOSUPPORT)
}

func (at endpoint) listen(mode fs.FileMode) (net.Listener, error) {
	if at.network != "unix" {
		return net.Listen(at.network, at.address)
	}
	if err := removeStaleSocket(at.address); err != nil {
		return nil, err
	}
	listener, err := net.Listen(at.network, at.address)
	if err != nil || mode == 0 {
		return listener, err
	}
	if err := os.Chmod(at.address, mode); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// removeStaleSocket removes what a killed server left, but neither a live socket nor any other file.
func removeStaleSocket(path string) error {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil //nolint:nilerr // listening reports whatever is in the way
	}
	if other, err := net.Dial("unix", path); err == nil {
		return errors.Join(fmt.Errorf("another server listens on %s", path), other.Close())
	}
	return os.Remove(path)
}
