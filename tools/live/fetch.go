package live

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/replication/replica"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/transport"
)

const (
	connectTimeout = 10 * time.Second
	// longestSilence is the default of repl-timeout. A server that is making its file sends an empty line each second.
	longestSilence = time.Minute
)

// Cluster is what is known of the cluster that a server is a part of.
type Cluster struct {
	// Primaries has the address of each shard, unless the user may not list them.
	Primaries []string
}

// Fetch copies the server's data to out as an RDB file. The cluster is nil if the server is in none.
// progress is told of the bytes, with a total of 0 if that is not known.
func (s *Server) Fetch(out io.Writer, progress func(done, total int64)) (*Cluster, error) {
	socket, err := s.dial(context.Background())
	if err != nil {
		return nil, s.explain(err)
	}
	defer socket.Close()
	download := replica.NewDownload(socket, longestSilence)
	cluster, err := s.greet(download)
	if err != nil {
		return nil, s.explainGreeting(err)
	}
	file, size, err := download.File()
	if err == nil {
		_, err = io.Copy(&meter{Writer: out, total: size, progress: progress}, file)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return cluster, nil
}

func (s *Server) dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: connectTimeout}
	if !s.encrypted {
		return dialer.DialContext(ctx, "tcp", s.address)
	}
	secure, err := transport.VisitorTLS(s.tls, s.serverName, s.trust)
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", s.address)
}

// greet logs in, and finds out what kind of server this is. Every user may say HELLO.
func (s *Server) greet(download *replica.Download) (*Cluster, error) {
	if err := s.logIn(download); err != nil {
		return nil, err
	}
	hello, err := download.Ask("HELLO")
	if err != nil {
		return nil, err
	}
	// Servers before Redis 6.2 have no HELLO without arguments.
	if text := string(hello.Text); hello.IsError() && !strings.Contains(strings.ToUpper(text), "HELLO") || strings.HasPrefix(text, "NOAUTH") {
		return nil, &replica.Refusal{Subject: "HELLO", Line: "-" + text}
	}
	switch field(hello, "mode") {
	case "sentinel":
		return nil, errors.New("it is a Sentinel, which has no keys: name the server that `SENTINEL GET-MASTER-ADDR-BY-NAME` gives")
	case "cluster":
		nodes, err := download.Ask("CLUSTER", "NODES")
		return &Cluster{Primaries: primaries(nodes)}, err
	}
	return nil, nil //nolint:nilnil // it is in no cluster
}

func (s *Server) logIn(download *replica.Download) error {
	if s.user == "" && s.password == "" {
		return nil
	}
	err := download.LogIn(s.user, s.password)
	// The environment's password may be meant for another of the sources.
	if refusal, ok := errors.AsType[*replica.Refusal](err); ok && s.user == "" && needsNoPassword(refusal.Line) {
		return nil
	}
	return err
}

func needsNoPassword(line string) bool {
	return strings.Contains(line, "without any password configured") || strings.Contains(line, "no password is set")
}

func field(pairs resp.Reply, name string) string {
	for pair := range slices.Chunk(pairs.Items, 2) {
		if len(pair) == 2 && string(pair[0].Text) == name {
			return string(pair[1].Text)
		}
	}
	return ""
}

// primaries reads the reply to CLUSTER NODES. Only a node that serves slots has more than eight words in its line.
func primaries(nodes resp.Reply) (addresses []string) {
	const wordsBeforeSlots = 8
	if nodes.IsError() {
		return nil
	}
	for line := range strings.Lines(string(nodes.Text)) {
		if words := strings.Fields(line); len(words) > wordsBeforeSlots {
			address, _, _ := strings.Cut(words[1], "@")
			addresses = append(addresses, address)
		}
	}
	slices.Sort(addresses)
	return addresses
}

type meter struct {
	io.Writer
	done, total int64
	progress    func(done, total int64)
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.Writer.Write(p)
	m.done += int64(n)
	m.progress(m.done, m.total)
	return n, err
}
