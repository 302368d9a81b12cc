package mesh

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

// rereadAfter is how long certificates are used before a new connection looks for renewed ones.
const rereadAfter = time.Minute

// certificates is what the tls-* files held when they were last read.
type certificates struct {
	options config.TLS
	logger  *slog.Logger

	mu     sync.Mutex
	pair   *configs
	readAt time.Time
}

// trustCertificates trusts whoever shows a certificate from one of the authorities, under any name.
func trustCertificates(options config.TLS, logger *slog.Logger) (*trust, error) {
	options.MinVersion = tls.VersionTLS13
	options.MaxVersion = tls.VersionTLS13
	options.AuthClients = "yes"
	options.SessionCaching = false
	pair, err := readConfigs(options)
	if err != nil {
		return nil, fmt.Errorf("tls-cluster: %w", err)
	}
	files := &certificates{options: options, logger: logger, pair: pair, readAt: time.Now()}
	return &trust{files.current, "one node does not accept the other's certificate; compare their tls-ca-cert-file"}, nil
}

func (c *certificates) current() *configs {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.readAt) < rereadAfter {
		return c.pair
	}
	c.readAt = time.Now()
	pair, err := readConfigs(c.options)
	if err != nil {
		c.logger.Warn("the certificates for other nodes cannot be read again, so the old ones stay", "error", err)
		return c.pair
	}
	c.pair = pair
	return pair
}

func readConfigs(options config.TLS) (*configs, error) {
	// The server has warned of ignored files when it took the settings.
	quiet := slog.New(slog.DiscardHandler)
	client, err := transport.ClientTLS(options, quiet)
	if err != nil {
		return nil, err
	}
	client.DynamicRecordSizingDisabled = true
	server, err := transport.ServerTLS(options, quiet)
	return &configs{client, server}, err
}
