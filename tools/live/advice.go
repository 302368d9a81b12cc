package live

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/cairn/cairn/engine/replication/replica"
)

// remedies are for the refusals that start with these words.
var remedies = []struct{ start, remedy string }{
	{"NOAUTH", "give the password in REDISCLI_AUTH, or as in redis://:PASSWORD@host"},
	{"WRONGPASS", "a user is given as in redis://USER:PASSWORD@host, or as in redis://USER@host with the password in REDISCLI_AUTH"},
	{"NOPERM", "the user needs +psync or +sync, and +replconf"},
	{"LOADING", "try again when it has loaded its data"},
	{"NOMASTERLINK", "it is a replica that is out of touch, so name its primary"},
	{"ERR unknown command 'AUTH'", "the server takes no password"},
	{"ERR unknown command", "a server that has turned replication off, as hosted ones often do, can only be read from a file that it exports"},
}

// explain words a failure for the user of a tool, and says what to try.
func (s *Server) explain(err error) error {
	if refusal, ok := errors.AsType[*replica.Refusal](err); ok {
		return explainRefusal(refusal)
	}
	_, isStranger := errors.AsType[x509.UnknownAuthorityError](err)
	_, isMisnamed := errors.AsType[x509.HostnameError](err)
	_, isPlain := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case isStranger:
		return fmt.Errorf("%w; name its authority with ?tls-ca-cert-file=FILE", err)
	case isMisnamed:
		return fmt.Errorf("%w; give the certificate's name with tls-server-name=NAME, or take any name with tls-verify=ca", err)
	case isPlain:
		return fmt.Errorf("%w; if that port has no TLS, use redis://", err)
	case s.encrypted && errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("there is no answer within %v; if that port has no TLS, use redis://", connectTimeout)
	case errors.Is(err, replica.ErrSilent):
		return fmt.Errorf("the server has been silent for %v", longestSilence)
	case isHangUp(err):
		return errors.New("the server has closed the connection before the end of the full sync; its log says why")
	}
	return err
}

// explainGreeting is explain for the first requests, which are the ones to meet a mismatch in TLS.
func (s *Server) explainGreeting(err error) error {
	switch {
	case s.encrypted && (isHangUp(err) || strings.Contains(err.Error(), "remote error: tls")):
		return fmt.Errorf("the server has not taken the connection (%w); it may want a certificate that it trusts, in tls-cert-file and tls-key-file", err)
	case isHangUp(err):
		return errors.New("the server has closed the connection at once; if that port has TLS, use rediss://")
	}
	return s.explain(err)
}

func isHangUp(err error) bool {
	return errors.Is(err, replica.ErrClosed) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func explainRefusal(refusal *replica.Refusal) error {
	reason, isError := strings.CutPrefix(refusal.Line, "-")
	if !isError {
		return fmt.Errorf("it does not answer as Redis does, but with %.60q", reason)
	}
	if strings.HasPrefix(reason, "NOAUTH") {
		reason = "NOAUTH" // The rest is about HELLO.
	}
	for _, known := range remedies {
		if strings.HasPrefix(reason, known.start) {
			return fmt.Errorf("the server refuses with %.200q; %s", reason, known.remedy)
		}
	}
	return fmt.Errorf("the server refuses with %.200q", reason)
}
