package config

import (
	"fmt"
	"slices"
	"strings"
)

// ErrNoFile is the answer to Rewrite when the server was given no file.
const ErrNoFile = reason("The server is running without a config file")

// Rewrite edits the configuration file so that loading it gives these
// settings. Lines that already agree stay as they are, comments included.
// users, which are whole lines, replace the user lines, unless nil or there is an aclfile.
func (c *Config) Rewrite(users []string) error {
	if c.File == "" {
		return ErrNoFile
	}
	if c.Port == c.adoptedPort {
		c = c.WithAdoptedPort(0)
	}
	lines, err := ReadLines(c.File)
	if err != nil {
		return err
	}
	onDisk, err := c.reload(lines)
	if err != nil {
		return err
	}
	file := &editor{lines: lines, all: onDisk.all}
	onDisk.resolvePaths()
	addsSecret := false
	for i, d := range c.table() {
		if d.name == "appendfsync" && !c.given[d.name] {
			continue // It follows appendonly, and must go on doing so.
		}
		if d.name == "replicaof" && c.InGroup() {
			continue // The group says who is the primary.
		}
		if d.value.String() != onDisk.all[i].value.String() || c.given[d.name] && !onDisk.given[d.name] {
			file.replace(d.name, d.lines(file.lastInclude() >= 0))
			addsSecret = addsSecret || d.traits&secret != 0 && d.value.String() != ""
		}
	}
	if c.ACLFile == "" && users != nil {
		file.replace("user", users)
	}
	if _, err := c.reload(file.lines); err != nil {
		return fmt.Errorf("the file stays as it is, because the new one would not load: %w", err)
	}
	return ReplaceFile(c.File, strings.TrimRight(strings.Join(file.lines, "\n"), "\n")+"\n", addsSecret)
}

// reload reads lines as the next start would, if they were the file.
func (c *Config) reload(lines []string) (*loader, error) {
	l := newLoader()
	if err := l.loadDefaults(c.defaults); err != nil {
		return nil, err
	}
	if err := l.parse(c.presets); err != nil {
		return nil, err
	}
	l.saving = false
	return l, l.loadLines(c.File, lines)
}

// WithAdoptedPort returns a copy whose port is that of the program's own listener.
// Rewrite leaves it out, or the next start would take the port before the program could.
func (c *Config) WithAdoptedPort(port int) *Config {
	changed := *c
	changed.Port = port
	changed.adoptedPort = port
	return &changed
}

// lines spells the directive's value for a file.
func (d *directive) lines(afterIncludes bool) []string {
	text := d.value.String()
	if d.name == "replicaof" && text == "" {
		if !afterIncludes {
			return nil
		}
		text = noPrimary
	}
	words := strings.Split(text, " ")
	if d.traits&several == 0 || slices.Contains(words, "") {
		words = []string{text}
	}
	text = JoinLine(words)
	if d.name == "save" && afterIncludes {
		return []string{`save ""`, "save " + text} // Without the first, it would add to an included one.
	}
	return []string{d.name + " " + text}
}

// editor changes the lines of a file that has been loaded without error.
type editor struct {
	lines []string
	all   table
}

// subject is the main name of a line's directive.
func (e *editor) subject(line string) string {
	words, _ := splitLine(line)
	if len(words) == 0 {
		return ""
	}
	if d := e.all.find(words[0]); d != nil {
		return d.name
	}
	return strings.ToLower(words[0])
}

func (e *editor) lastInclude() int {
	for i, line := range slices.Backward(e.lines) {
		if e.subject(line) == "include" {
			return i
		}
	}
	return -1
}

// replace puts lines in place of a directive's old ones, or at the end if an include could override them there.
func (e *editor) replace(name string, lines []string) {
	old := func(line string) bool { return e.subject(line) == name }
	at := slices.IndexFunc(e.lines, old)
	e.lines = slices.DeleteFunc(e.lines, old)
	if at < 0 || at <= e.lastInclude() {
		at = len(e.lines)
	}
	e.lines = slices.Insert(e.lines, at, lines...)
}
