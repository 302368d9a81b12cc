package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// jsonFlag is part of every subcommand that has a result.
type jsonFlag struct {
	JSON bool `help:"Print the result as JSON."`
}

// result can also be read by people.
type result interface{ WriteText(w io.Writer) }

func (f jsonFlag) print(r result) error { return f.printTo(os.Stdout, r) }

func (f jsonFlag) printTo(w io.Writer, r result) error {
	var out strings.Builder
	if f.JSON {
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(r); err != nil {
			return err
		}
	} else {
		r.WriteText(&out)
	}
	_, err := io.WriteString(w, escapeControls(out.String()))
	return err
}

// escapeControls is for text that repeats names from a file, as the system's errors do. JSON stays valid.
func escapeControls(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// exitStatus ends a command that has already said all there is to say.
type exitStatus int //nolint:errname // it is named for what a reader of Run needs to know

func (exitStatus) Error() string   { return "" }
func (s exitStatus) ExitCode() int { return int(s) }

// progressBar shows on standard error, if that is a terminal.
type progressBar struct{ bar *progressbar.ProgressBar }

func newProgressBar(label string) progressBar {
	if !isTerminal(os.Stderr) {
		return progressBar{}
	}
	return progressBar{progressbar.NewOptions64(-1,
		progressbar.OptionSetDescription(label), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
	)}
}

// set takes a total of 0 for an unknown one. A bar that cannot be drawn is no reason to stop.
func (p progressBar) set(done, total int64) {
	if p.bar == nil {
		return
	}
	if total > 0 && total != p.bar.GetMax64() {
		p.bar.ChangeMax64(total)
	}
	_ = p.bar.Set64(done)
}

func (p progressBar) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
