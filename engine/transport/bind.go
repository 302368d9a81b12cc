package transport

import (
	"errors"
	"net"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/cairn/cairn/engine/config"
)

// Bind is one address of the bind directive.
type Bind struct {
	// Host is empty for every address of the network.
	Network, Host string
	Optional      bool
}

// Binds returns the addresses that the settings ask to listen on.
func Binds(settings *config.Config) (all []Bind) {
	for _, word := range settings.Bind {
		host, optional := strings.CutPrefix(word, "-")
		network := "tcp4"
		if strings.Contains(host, ":") {
			network = "tcp6"
		}
		if host == "*" || host == "::*" {
			host = ""
		}
		all = append(all, Bind{network, host, optional})
	}
	return all
}

// Address is what to give net.Listen for the port.
func (b Bind) Address(port int) string { return net.JoinHostPort(b.Host, strconv.Itoa(port)) }

// missingProtocol has the ways in which a kernel says that it has no IPv6.
var missingProtocol = []syscall.Errno{syscall.EAFNOSUPPORT, syscall.EPFNOSUPPORT, syscall.EPROTONOSUPPORT, syscall.ESOCKTNOSUPPORT, syscall.ENOPROTOOPT}

// MayLack reports whether the server can do without the address after this failure to listen. As in Redis, any
// address may be missing with its whole protocol, but only an optional one may be missing by itself.
func (b Bind) MayLack(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains(missingProtocol, errno) || b.Optional && errno == syscall.EADDRNOTAVAIL
}

// IsLoopback reports whether the host is this machine, as far as can be told without asking DNS.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// StayOnLoopback makes the dialer fail with the refusal, before it sends anything, if an address leads off this machine.
func StayOnLoopback(dialer *net.Dialer, refusal error) {
	dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
		host, _, _ := net.SplitHostPort(resolved) // without a host, the address is refused
		if !IsLoopback(host) {
			return refusal
		}
		return nil
	}
}
