package transcript

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/test/replies"
)

// A file keeps its lines, so that recording changes nothing but the replies.
type file struct {
	path    string
	lines   []*line
	stories []*story
}

type story struct {
	title string
	steps []*line
}

// A line is a command with its replies or, with only text, a title, a comment or a blank.
type line struct {
	text   string
	number int

	connection string
	marker     string // a key of replies.Markers, or ""
	action     string // one of actions, or ""
	keep       bool
	args       []string
	replies    [2]string // in RESP2 and in RESP3
}

const (
	indent      = "    "
	resp3Prefix = "resp3 "
)

var actions = []string{"@scan", "@block", "@send", "@read", "@close", "@sleep", "@until"}

func readFile(path string) (*file, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path}
	for i, text := range strings.Split(strings.TrimRight(string(data), "\n"), "\n") {
		if err := f.add(&line{text: strings.TrimRight(text, " \r"), number: i + 1}); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return f, nil
}

func (f *file) add(l *line) error {
	switch {
	case l.text == "" || l.text[0] == '#':
	case strings.HasPrefix(l.text, "=="):
		f.stories = append(f.stories, &story{title: strings.Trim(l.text, "= ")})
	case len(f.stories) == 0:
		return fmt.Errorf("%q comes before the first title", l.text)
	case l.text[0] == ' ':
		command := f.lines[len(f.lines)-1]
		reply, only3 := strings.CutPrefix(strings.TrimSpace(l.text), resp3Prefix)
		command.replies[1] = reply
		if !only3 {
			command.replies[0] = reply
		}
		return nil
	default:
		if err := l.parseCommand(); err != nil {
			return err
		}
		current := f.stories[len(f.stories)-1]
		current.steps = append(current.steps, l)
	}
	f.lines = append(f.lines, l)
	return nil
}

func (f *file) write() error {
	var text strings.Builder
	for _, l := range f.lines {
		text.WriteString(l.text + "\n")
		if l.replies[0] != "" {
			text.WriteString(indent + l.replies[0] + "\n")
		}
		if l.replies[1] != l.replies[0] {
			text.WriteString(indent + resp3Prefix + l.replies[1] + "\n")
		}
	}
	return os.WriteFile(f.path, []byte(text.String()), 0o644)
}

func (l *line) parseCommand() (err error) {
	l.connection = "@1"
	rest := l.text
	for strings.HasPrefix(rest, "@") {
		var marker string
		marker, rest, _ = strings.Cut(rest, " ")
		_, isRule := replies.Markers[marker]
		switch {
		case isRule:
			l.marker = marker
		case slices.Contains(actions, marker):
			l.action = marker
		case marker == "@keep":
			l.keep = true
		case len(marker) == 2 && marker[1] >= '0' && marker[1] <= '9':
			l.connection = marker
		default:
			return fmt.Errorf("unknown marker %s", marker)
		}
	}
	if l.args, err = splitArgs(rest); err != nil {
		return err
	}
	if takesNone := l.action == "@read" || l.action == "@close"; takesNone != (len(l.args) == 0) {
		return fmt.Errorf("%q: @read and @close take no command, and all else needs one", l.text)
	}
	return nil
}

// argument matches a series, a quoted text with an optional count, or a bare word.
var argument = regexp.MustCompile(`\[(-?\d+)\.\.(-?\d+) ([^\]]+)\]|("(?:[^"\\]|\\.)*"|'[^']*')(?:\*(\d+))?|\S+`)

func splitArgs(text string) (args []string, err error) {
	for _, match := range argument.FindAllStringSubmatch(text, -1) {
		words := []string{match[0]}
		if match[3] != "" {
			words, err = series(match[1], match[2], match[3])
		} else if match[4] != "" {
			words[0], err = unquote(match[4], match[5])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", match[0], err)
		}
		args = append(args, words...)
	}
	return args, nil
}

func series(from, to, pattern string) (args []string, err error) {
	var first, last int
	if _, err := fmt.Sscan(from+" "+to, &first, &last); err != nil {
		return nil, err
	}
	words, err := splitArgs(pattern)
	for n := first; n <= last; n++ {
		for _, word := range words {
			args = append(args, strings.ReplaceAll(word, "#", strconv.Itoa(n)))
		}
	}
	return args, err
}

func unquote(quoted, count string) (text string, err error) {
	text = quoted[1 : len(quoted)-1]
	if quoted[0] == '"' {
		text, err = strconv.Unquote(quoted)
	}
	if err != nil || count == "" {
		return text, err
	}
	times, err := strconv.Atoi(count)
	return strings.Repeat(text, times), err
}
