package source

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cairn/cairn/aof/spool"
	"github.com/cairn/cairn/tools/live"
	"github.com/cairn/cairn/tools/plural"
)

// openServer does not connect yet, so that a tool which finds a mistake in its other arguments has cost the server nothing.
func (s *Source) openServer(url string) error {
	server, err := live.Parse(url)
	if err != nil {
		return err
	}
	s.Format = Server
	s.OnlyDB = server.DB
	s.walk = func() error {
		file, err := s.fetch(server)
		if err != nil {
			return err
		}
		walk, err := s.readRDB(bufio.NewReader(&meter{Reader: file, source: s, total: file.Size()}))
		if err != nil {
			return err
		}
		return walk()
	}
	return nil
}

// fetch takes the whole file before any of it is read. A tool may be slow, or wait for
// a pager, and for as long as its sync lasts Redis keeps a fork and starts no other.
func (s *Source) fetch(server *live.Server) (*io.SectionReader, error) {
	file := new(spool.File)
	s.closers = append(s.closers, file.Close)
	cluster, err := server.Fetch(file, s.progress)
	if err != nil {
		return nil, err
	}
	s.opened = time.Now().UTC()
	if cluster != nil && (cluster.Primaries == nil || len(cluster.Primaries) > 1+s.options.Others) {
		s.cluster = cluster
	}
	return io.NewSectionReader(file, 0, file.Len()), nil
}

func (i *Info) serverWarnings() (warnings []string) {
	const shard = "it is a node of a cluster, and has only the keys of its own shard"
	switch {
	case i.cluster == nil:
	case i.cluster.Primaries == nil:
		warnings = append(warnings, shard)
	default:
		warnings = append(warnings, fmt.Sprintf("%s; the shards are at %+.2000q", shard, strings.Join(i.cluster.Primaries, " ")))
	}
	if i.elsewhere > 0 {
		warnings = append(warnings, fmt.Sprintf("the URL names database %d, which leaves out %s in others", i.OnlyDB, plural.Of(i.elsewhere, "key")))
	}
	return warnings
}
