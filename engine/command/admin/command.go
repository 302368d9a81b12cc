package admin

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/spec"
)

var unordered = []string{spec.TipUnordered}

var commandRow = withSubcommands(
	tableRow("COMMAND", -1, describeCommands, unordered, "2.8.13", "", "Describes every command."),
	tableRow("COUNT", 2, countCommands, nil, "2.8.13", "", "Counts the commands."),
	tableRow("INFO", -2, describeCommands, unordered, "2.8.13", "[command-name ...]", "Returns the arity, flags, keys and categories of commands."),
	tableRow("DOCS", -2, documentCommands, unordered, "7.0.0", "[command-name ...]", "Returns the summaries and arguments of commands."),
	tableRow("LIST", -2, listCommands, unordered, "7.0.0", "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]", "Names the commands."),
	tableRow("GETKEYS", -3, findKeys(writeKey), nil, "2.8.13", "command [arg ...]", "Picks the keys out of a command."),
	tableRow("GETKEYSANDFLAGS", -3, findKeys(writeKeyAndFlags), nil, "7.0.0", "command [arg ...]", "Picks the keys out of a command, with what it does to each."),
	commandHelp(),
)

func commandHelp() engine.Command {
	row := engine.HelpRow("5.0.0")
	row.Categories = spec.ConnectionCategory
	return row
}

func tableRow(name string, arity int, run func(*engine.ServerCall) error, tips []string, since, syntax, summary string) engine.Command {
	return engine.Command{
		Name: name, Arity: arity, Flags: anyTime | spec.NoData, Categories: spec.ConnectionCategory, Serve: run,
		Tips: tips, Since: since, Syntax: syntax, Summary: summary,
	}
}

func withSubcommands(row engine.Command, sub ...engine.Command) engine.Command {
	row.Sub = sub
	return row
}

func countCommands(c *engine.ServerCall) error {
	c.Out.Count(len(c.Engine().Commands().Commands()))
	return nil
}

// named returns the commands after the subcommand, nil for each unknown one; or all, if none is named.
func named(c *engine.ServerCall) (commands []*engine.Command) {
	if len(c.Args) <= 2 {
		return c.Engine().Commands().Commands()
	}
	for _, name := range c.Args[2:] {
		commands = append(commands, c.Engine().Commands().ByFullName(string(name)))
	}
	return commands
}

func describeCommands(c *engine.ServerCall) error {
	commands := named(c)
	c.Out.Array(len(commands))
	for _, cmd := range commands {
		if cmd == nil {
			c.Out.Null()
		} else {
			describe(c.Out, cmd)
		}
	}
	return nil
}

func describe(w *resp.Writer, cmd *engine.Command) {
	first, last, step := plainKeyRange(cmd.Keys)
	w.Array(10)
	w.BulkString(cmd.FullName())
	w.Count(cmd.Arity)
	writeWords(w, "", cmd.Flags.Names())
	w.Count(first)
	w.Count(last)
	w.Count(step)
	writeWords(w, "@", cmd.Categories.Names())
	w.Set(len(cmd.Tips))
	for _, tip := range cmd.Tips {
		w.BulkString(tip)
	}
	w.Set(len(cmd.Keys))
	for _, keys := range cmd.Keys {
		describeKeySpec(w, keys)
	}
	if len(cmd.Sub) == 0 {
		w.Set(0)
		return
	}
	w.Array(len(cmd.Sub))
	for i := range cmd.Sub {
		describe(w, &cmd.Sub[i])
	}
}

func writeWords(w *resp.Writer, prefix string, words []string) {
	w.Set(len(words))
	for _, word := range words {
		w.Status(prefix + word)
	}
}

// plainKeyRange is the description of keys from before there were key specifications: the fixed ones that are next to each other.
func plainKeyRange(specs spec.KeySpecs) (first, last, step int) {
	for _, keys := range specs {
		if keys.Index <= 0 || keys.Keyword != "" || keys.Counted || first != 0 && keys.Index != last+1 {
			continue
		}
		if first == 0 {
			first = keys.Index
			step = keys.Step
		}
		last = keys.Last
		if last >= 0 {
			last += keys.Index
		}
	}
	return first, last, step
}

func describeKeySpec(w *resp.Writer, keys spec.KeySpec) {
	begin := func(part, kind string, fields int) {
		w.BulkString(part)
		w.Map(2)
		w.TextField("type", kind)
		w.BulkString("spec")
		w.Map(fields)
	}
	w.Map(3)
	w.BulkString("flags")
	writeWords(w, "", keys.Flags.Names())
	switch {
	case keys.Index == 0:
		begin("begin_search", "unknown", 0)
		begin("find_keys", "unknown", 0)
		return
	case keys.Keyword != "":
		begin("begin_search", "keyword", 2)
		w.TextField("keyword", keys.Keyword)
		w.IntField("startfrom", int64(keys.Index))
	default:
		begin("begin_search", "index", 1)
		w.IntField("index", int64(keys.Index))
	}
	if keys.Counted {
		begin("find_keys", "keynum", 3)
		w.IntField("keynumidx", 0)
		w.IntField("firstkey", 1)
		w.IntField("keystep", int64(keys.Step))
		return
	}
	begin("find_keys", "range", 3)
	w.IntField("lastkey", int64(keys.Last))
	w.IntField("keystep", int64(keys.Step))
	w.IntField("limit", int64(keys.Limit))
}

func listCommands(c *engine.ServerCall) error {
	passes := func(*engine.Command) bool { return true }
	if args := c.Args[2:]; len(args) > 0 {
		if len(args) != 3 || !spec.Is(args[0], "FILTERBY") {
			return spec.ErrSyntax
		}
		passes = map[string]func(*engine.Command) bool{
			"MODULE": func(*engine.Command) bool { return false },
			"ACLCAT": func(cmd *engine.Command) bool {
				return slices.Contains(cmd.Categories.Names(), strings.ToLower(string(args[2])))
			},
			"PATTERN": func(cmd *engine.Command) bool { return glob.MatchFold(args[2], []byte(cmd.FullName())) },
		}[spec.Word(args[1])]
	}
	if passes == nil {
		return spec.ErrSyntax
	}
	var names []string
	for _, cmd := range c.Engine().Commands().All() {
		if passes(cmd) {
			names = append(names, cmd.FullName())
		}
	}
	c.Out.Strings(names...)
	return nil
}

// keyWriter writes what a reply says of one key.
type keyWriter func(w *resp.Writer, name []byte, flags spec.KeyFlag)

func writeKey(w *resp.Writer, name []byte, _ spec.KeyFlag) { w.Bulk(name) }

func writeKeyAndFlags(w *resp.Writer, name []byte, flags spec.KeyFlag) {
	w.Array(2)
	w.Bulk(name)
	writeWords(w, "", flags.Names())
}

func findKeys(write keyWriter) func(*engine.ServerCall) error {
	return func(c *engine.ServerCall) error { return writeKeys(c, write) }
}

func writeKeys(c *engine.ServerCall, write keyWriter) error {
	args := c.Args[2:]
	cmd, err := c.Engine().Resolve(args)
	switch {
	case cmd == nil:
		return spec.Error("ERR Invalid command specified")
	case !slices.ContainsFunc(cmd.Keys, func(keys spec.KeySpec) bool { return keys.Flags&spec.NotKey == 0 }):
		return spec.Error("ERR The command has no key arguments")
	case err != nil:
		return spec.Error("ERR Invalid number of arguments specified for command")
	}
	keys, ok := cmd.AppendKeys(nil, args)
	if !ok {
		keys = nil
	}
	if len(keys) == 0 && !cmd.Is(spec.NoMandatoryKeys) {
		return spec.Error("ERR Invalid arguments specified for command")
	}
	c.Out.Array(len(keys))
	for _, key := range keys {
		write(c.Out, args[key.Index], key.Flags)
	}
	return nil
}
