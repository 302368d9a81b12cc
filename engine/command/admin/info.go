package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
	"github.com/cairn/cairn/engine/stats"
)

// INFO is how an operator sees a stalled disk or a busy script, so it waits for neither.
var infoRow = engine.Command{
	Name: "INFO", Arity: -1, Flags: anyTime | spec.NoData | spec.Observes, Categories: spec.DangerousCategory, Serve: info,
	Tips:  []string{spec.TipUnpredictable, spec.TipToAllShards, spec.TipSpecial},
	Since: "1.0.0", Syntax: "[section ...]", Summary: "Reports the server's state and counters.",
}

// fields collects the lines of one section.
type fields []stats.Field

func (f *fields) text(name, value string)  { *f = append(*f, stats.Field{Name: name, Value: value}) }
func (f *fields) int(name string, n int64) { f.text(name, fmt.Sprint(n)) }
func (f *fields) count(name string, n int) { f.int(name, int64(n)) }

func (f *fields) flag(name string, set bool) {
	if set {
		f.int(name, 1)
	} else {
		f.int(name, 0)
	}
}

func (f *fields) decimal(name string, n float64) { f.text(name, fmt.Sprintf("%.2f", n)) }

// bytes adds a size, and the same for people to read.
func (f *fields) bytes(name string, n int64) {
	f.int(name, n)
	f.humanSize(name, n)
}

// addHumanSizes is for sizes that other families of commands have added as plain numbers.
func (f *fields) addHumanSizes(names ...string) {
	for _, field := range *f {
		if slices.Contains(names, field.Name) {
			n, _ := strconv.ParseInt(field.Value, 10, 64) // they are numbers
			f.humanSize(field.Name, n)
		}
	}
}

func (f *fields) humanSize(name string, n int64) {
	size, unit := float64(n), 0
	for ; size >= 1024 && unit < 5; unit++ {
		size /= 1024
	}
	if unit == 0 {
		f.text(name+"_human", fmt.Sprintf("%dB", n))
	} else {
		f.text(name+"_human", fmt.Sprintf("%.2f%c", size, " KMGTP"[unit]))
	}
}

// sections are in Redis's order and spelling, by which exporters find them.
var sections = []struct {
	title string
	// onRequest sections are not among the default ones.
	onRequest bool
	fill      func(*engine.ServerCall, *fields)
}{
	{"Server", false, serverFields},
	{"Clients", false, clientFields},
	{"Memory", false, memoryFields},
	{"Persistence", false, persistenceFields},
	{"Stats", false, statsFields},
	{"Replication", false, replicationFields},
	{groupTitle, false, groupSection},
	{"CPU", false, cpuFields},
	{"Hotkeys", false, hotkeysFields},
	{"Modules", false, func(*engine.ServerCall, *fields) {}},
	{"Commandstats", true, commandFields},
	{"Errorstats", false, errorFields},
	{"Latencystats", true, latencyFields},
	{"Cluster", false, func(_ *engine.ServerCall, f *fields) { f.int("cluster_enabled", 0) }},
	{"Keyspace", false, keyspaceFields},
}

// Section is one part of INFO.
type Section struct {
	Title  string
	Fields []stats.Field
}

// Info returns the sections named, in lower case, as INFO's arguments would.
func Info(c *engine.ServerCall, names ...string) (all []Section) {
	asked := func(name string) bool { return slices.Contains(names, name) }
	for _, section := range sections {
		name := strings.ToLower(section.title)
		if !asked(name) && !asked("all") && !asked("everything") && (section.onRequest || len(names) > 0 && !asked("default")) {
			continue
		}
		var f fields
		section.fill(c, &f)
		if section.title == groupTitle && len(f) == 0 {
			continue
		}
		for _, more := range c.Engine().Commands().Info {
			f = append(f, more(c, name)...)
		}
		f.addHumanSizes("used_memory_lua", "used_memory_vm_total", "used_memory_scripts")
		all = append(all, Section{section.title, f})
	}
	return all
}

// printable replaces what could end a line for some parser, and bytes that are not UTF-8.
func printable(text string, substitute rune) string {
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || !unicode.IsGraphic(r) {
			return substitute
		}
		return r
	}, text)
}

func info(c *engine.ServerCall) error {
	var names []string
	for _, arg := range c.Args[1:] {
		names = append(names, strings.ToLower(spec.Word(arg)))
	}
	var text []byte
	for i, section := range Info(c, names...) {
		if i > 0 {
			text = append(text, "\r\n"...)
		}
		text = fmt.Appendf(text, "# %s\r\n", section.Title)
		for _, field := range section.Fields {
			text = fmt.Appendf(text, "%s:%s\r\n", field.Name, printable(field.Value, ' '))
		}
	}
	c.Out.Verbatim("txt", text)
	return nil
}
