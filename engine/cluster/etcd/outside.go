package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// keepAlive is how often a quiet connection is tested. gRPC allows nothing shorter.
const keepAlive = 10 * time.Second

var (
	// errEndpoint does not quote the endpoint, which may hold a password.
	errEndpoint  = errors.New("an endpoint has the form https://host:port or https://user:password@host:port")
	errPlainHTTP = errors.New("plain http is allowed only on loopback; use https")
)

func (s *Store) connectOutside(options Options) error {
	var servers []server
	for i, endpoint := range options.Settings.Cluster.Etcd {
		next, err := outsideServer(endpoint, options.Settings, s.timing)
		if err != nil {
			return fmt.Errorf("endpoint %d of cluster-etcd: %w", i+1, err)
		}
		servers = append(servers, next)
	}
	s.routes.set(servers)
	return nil
}

func outsideServer(endpoint string, settings *config.Config, times timing) (server, error) {
	address, err := parseEndpoint(endpoint)
	if err != nil {
		return server{}, err
	}
	outside := server{name: address.Host}
	outside.config.Username = address.User.Username()
	outside.config.Password, _ = address.User.Password()
	outside.config.DialKeepAliveTime = keepAlive
	outside.config.DialKeepAliveTimeout = times.request
	outside.dial, err = dialerFor(address, settings)
	return outside, err
}

func parseEndpoint(endpoint string) (*url.URL, error) {
	if !strings.Contains(endpoint, "://") {
		endpoint = "http://" + endpoint
	}
	address, err := url.Parse(endpoint)
	switch {
	case err != nil || address.Hostname() == "" || address.Port() == "" || strings.Trim(address.Path, "/") != "":
		return nil, errEndpoint
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, errEndpoint
	case address.Scheme == "http" && !transport.IsLoopback(address.Hostname()):
		return nil, errPlainHTTP
	}
	return address, nil
}

func dialerFor(address *url.URL, settings *config.Config) (func(context.Context) (net.Conn, error), error) {
	dialer, err := transport.NewDialer(settings)
	if err != nil {
		return nil, err
	}
	if address.Scheme == "http" {
		transport.StayOnLoopback(dialer, errPlainHTTP)
		return func(ctx context.Context) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", address.Host) }, nil
	}
	// The files are read now so that a mistake shows at the start, and for each connection so that they can be renewed.
	if _, err := outsideTLS(settings); err != nil {
		return nil, err
	}
	return func(ctx context.Context) (net.Conn, error) {
		secure, err := outsideTLS(settings)
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", address.Host)
	}, nil
}

func outsideTLS(settings *config.Config) (*tls.Config, error) {
	if settings.TLS.CACertFile == "" && settings.TLS.CACertDir == "" {
		return nil, errors.New("https needs etcd's certificate authority in tls-ca-cert-file or tls-ca-cert-dir")
	}
	secure, err := transport.ClientTLS(settings.TLS, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	secure.NextProtos = []string{"h2"}
	return secure, nil
}
