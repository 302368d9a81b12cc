package page

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/tools/analyze"
	"github.com/cairn/cairn/tools/source"
)

const nameWidth = 120

// name is a key's name or a pattern, as a table shows it and as the reader may copy it.
type name struct {
	Shown string
	// Whole is the name itself, or if Escaped, as `cairn get --escape` takes it.
	Whole   string
	Escaped bool
	// Length is given for a name that Shown abridges, and Partial says that even Whole is only its start.
	Length  string
	Partial bool
	// Command prints the key. A pattern has none.
	Command string
}

// namer makes the names of one column.
type namer struct {
	*analyze.Abridger
	view *view
}

func newNamer[Row any](v *view, rows []Row, of func(Row) []byte) namer {
	return namer{analyze.NewAbridger(nameWidth, rows, of), v}
}

// Pattern is for what is no key.
func (n namer) Pattern(text []byte) name {
	made := name{Shown: n.Shown(text), Whole: string(text), Escaped: !isPrintable(text)}
	escaped := analyze.Escaped(text)
	if made.Escaped {
		made.Whole = escaped
	}
	if made.Shown != escaped {
		made.Length = analyze.Counted(int64(len(text)), "byte")
	}
	return made
}

// Key adds the command.
func (n namer) Key(k analyze.KeyName) name {
	made := n.Pattern(k.Name)
	words := slices.Concat([]string{"cairn", "get"}, n.view.sourceFlags)
	if k.DB != 0 {
		words = append(words, "--db", strconv.Itoa(k.DB))
	}
	key := made.Whole
	switch {
	case k.Digest != "":
		made.Partial = true
		made.Shown += "…"
		made.Length = analyze.Counted(int64(k.NameBytes), "byte")
		key = k.Digest
		words = append(words, "--digest")
	case made.Escaped:
		words = append(words, "--escape")
	}
	path := n.view.Sources[k.Source].Path
	if strings.HasPrefix(key, "-") || strings.HasPrefix(path, "-") && path != source.Stdin {
		words = append(words, "--")
	}
	words = append(words, path, key)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	made.Command = strings.Join(words, " ")
	return made
}

// isPrintable reports whether text comes through a page and the clipboard as it is.
func isPrintable(text []byte) bool {
	return analyze.Escaped(text) == strings.ReplaceAll(string(text), `\`, `\\`)
}

// shellWord quotes for a POSIX shell. Only a source's path may be unprintable here.
func shellWord(word string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,:/@+"
	switch {
	case word != "" && strings.Trim(word, harmless) == "":
		return word
	case !isPrintable([]byte(word)):
		return "$'" + strings.ReplaceAll(analyze.Escaped([]byte(word)), "'", `\'`) + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
