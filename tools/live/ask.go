package live

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/resp"
)

// Failures of Ask after which the server may have done what it was asked.
var (
	ErrHungUp   = errors.New("the server has closed the connection without an answer; if that port has TLS, use rediss://")
	ErrNoAnswer = errors.New("there is no answer in time")
)

// ParseAddress is Parse that also takes a bare host or host:port.
func ParseAddress(text string) (*Server, error) {
	if !MayBeURL(text) {
		text = "redis://" + text
	}
	return Parse(text)
}

// Address is the server's host:port.
func (s *Server) Address() string { return s.address }

// At is another server with the same login and certificates.
func (s *Server) At(address string) *Server {
	other := *s
	other.Name = address
	other.address = address
	if host, _, _ := net.SplitHostPort(s.address); host == s.serverName {
		other.serverName, _, _ = net.SplitHostPort(address)
	}
	return &other
}

// Ask makes one request on a connection of its own. An error that the server replies with is a reply, unless it is about logging in.
func (s *Server) Ask(ctx context.Context, request ...string) (resp.Reply, error) {
	socket, err := s.dial(ctx)
	if err != nil {
		return resp.Reply{}, s.explainUnlessLate(ctx, err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	download := replica.NewDownload(socket, longestSilence)
	if err := s.logIn(download); err != nil {
		return resp.Reply{}, s.explainUnlessLate(ctx, err)
	}
	reply, err := download.Ask(request...)
	switch {
	case isHangUp(err) || errors.Is(err, io.ErrUnexpectedEOF):
		return reply, ErrHungUp
	case err != nil:
		return reply, s.explainUnlessLate(ctx, err)
	case reply.IsError() && strings.HasPrefix(string(reply.Text), "NOAUTH"):
		return reply, explainRefusal(&replica.Refusal{Line: "-NOAUTH"})
	}
	return reply, nil
}

func (s *Server) explainUnlessLate(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, replica.ErrSilent) {
		return ErrNoAnswer
	}
	return s.explainGreeting(err)
}
