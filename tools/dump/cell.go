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

// cell escapes what cannot be printed as Go does, and puts an apostrophe before what could start a formula.
func cell(b []byte) string {
	text := string(b)
	if isPlain(b) {
		return text
	}
	if bytes.ContainsFunc(b, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }) {
		quoted := strconv.Quote(text)
		text = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	}
	if !strings.Contains(text, ";") && !strings.ContainsRune(` "`+formulaSigns, firstRune(text)) || negativeNumber.MatchString(text) {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}

// isPlain is a quick test that most cells pass.
func isPlain(b []byte) bool {
	for _, c := range b {
		if c-' ' > '~'-' ' || c == '\\' || c == ';' {
			return false
		}
	}
	return len(b) == 0 || b[0] >= '0' && b[0] != '=' && b[0] != '@'
}

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}
