package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"time"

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
	if f.JSON {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r)
	}
	out := bufio.NewWriter(w)
	r.WriteText(out)
	return out.Flush()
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
