package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/tools/dump"
	"github.com/cairn/cairn/tools/moment"
	"github.com/cairn/cairn/tools/source"
)

type dumpCommand struct {
	Source       string      `arg:"" help:"What to read."`
	Format       string      `enum:"jsonl,csv,resp" default:"jsonl" help:"jsonl, csv or resp."`
	NoValues     bool        `help:"Write one line for each key, with its sizes and no value."`
	KeepExisting bool        `help:"With --format resp: write commands that make only the keys that the server lacks."`
	DB           []int       `name:"db" placeholder:"N" help:"Only these databases."`
	Type         []string    `enum:"string,list,set,zset,hash,stream,module,array,path-hash" help:"Only these types."`
	Match        *string     `placeholder:"GLOB" help:"Only keys whose names match."`
	MinSize      byteSize    `placeholder:"BYTES" help:"Only values at least this big when serialized, such as 10kb."`
	MaxSize      byteSize    `placeholder:"BYTES" help:"Only values at most this big."`
	Persistent   bool        `xor:"volatile,after,before" help:"Only keys without a deadline."`
	Volatile     bool        `xor:"volatile" help:"Only keys with a deadline."`
	DueAfter     moment.Flag `xor:"after" placeholder:"TIME" help:"Only keys due then or later."`
	DueBefore    moment.Flag `xor:"before" placeholder:"TIME" help:"Only keys due earlier."`
	sourceFlags
}

// byteSize takes the units of redis.conf.
type byteSize int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *byteSize) UnmarshalText(text []byte) error {
	n, err := config.ParseMemory(string(text))
	*s = byteSize(n)
	if err != nil || n < 1 {
		return fmt.Errorf("%q is not a size such as 500, 10kb or 2mb", text)
	}
	return nil
}

func (*dumpCommand) Help() string {
	return sourceHelp + ` JSON Lines loses nothing, and restore reads it back. ` + momentHelp + `

Examples:

  cairn dump dump.rdb --match 'user:*' --type hash
  cairn dump cairn-data --format csv --no-values --min-size 100kb > big.csv
  cairn dump appendonlydir --format resp | redis-cli --pipe
  cairn dump cairn-data --before 81234 --format resp --keep-existing | redis-cli --pipe`
}

func (c *dumpCommand) Run() error {
	if c.Format == dump.RESP && isTerminal(os.Stdout) {
		return errors.New("commands hold raw bytes, which are not for a terminal: redirect them, or pipe them to `redis-cli --pipe`")
	}
	options := dump.Options{Format: c.Format, NoValues: c.NoValues, KeepExisting: c.KeepExisting, Filter: dump.Filter{
		DBs: c.DB, Types: c.Type, MinSize: int64(c.MinSize), MaxSize: int64(c.MaxSize),
		Persistent: c.Persistent, Volatile: c.Volatile, DueAfter: c.DueAfter.Time, DueBefore: c.DueBefore.Time,
	}}
	if c.Match != nil {
		options.Match = []byte(*c.Match)
	}
	return c.read(c.Source, besideOutput("dumping"), options.Source(), func(src *source.Source) error {
		defer warnOfOmissions(src)
		return dump.Write(os.Stdout, src, options)
	})
}
