package dump

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// formulaSigns start a formula; East Asian spreadsheets take the full-width ones too.
const formulaSigns = "-=+@－＝＋＠"

var (
	// In many locales a spreadsheet starts a new cell at a semicolon too.
	formulaStart   = regexp.MustCompile(`(^|;)([ "]*[` + formulaSigns + `])`)
	negativeNumber = regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?$`)
)

// What a byte may call for.
const (
	needsQuotes = 1 << iota
	needsDefusing
)

var needs = func() (table [256]uint8) {
	for c := range table {
		if c < ' ' || c > '~' || c == '\\' || c == ';' {
			table[c] = needsDefusing
		}
	}
	table['"'], table[','] = needsQuotes, needsQuotes
	return table
}()

func needsOf(text []byte) (all uint8) {
	for _, c := range text {
		all |= needs[c]
	}
	return all
}

// appendCell quotes as encoding/csv does, whose writer would need a string made for each cell.
func appendCell(dst, text []byte) []byte {
	if len(text) == 0 {
		return dst
	}
	need := needsOf(text)
	if first := text[0]; need&needsDefusing != 0 || first < '0' || first == '=' || first == '@' {
		text = []byte(defuse(text))
		need = needsOf(text)
	}
	if need&needsQuotes == 0 && text[0] != ' ' {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		dst = append(dst, c)
		if c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

// defuse escapes what cannot be printed as Go does, and puts an apostrophe before what could start a formula.
func defuse(b []byte) string {
	text := string(b)
	if bytes.ContainsFunc(b, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		quoted := strconv.Quote(text)
		text = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	if !strings.Contains(text, ";") && !strings.ContainsRune(` "`+formulaSigns, firstRune(text)) || negativeNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}
