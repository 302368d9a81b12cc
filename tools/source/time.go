package source

import (
	"fmt"
	"time"

	"github.com/cairn/cairn/persist"
	"github.com/cairn/cairn/recovery"
)

// settleTime brings a source's time that lies in the future back to the present.
//
// Deadlines are judged as of Time, so that an old file shows what it held. A
// server judges them by its own clock. If the writer's clock ran ahead, its
// word would make keys look due that a server serves for a long while yet.
func (s *Source) settleTime() {
	if !s.Time.After(s.opened) {
		return
	}
	if s.Time.After(s.opened.Add(recovery.ClockSlack)) {
		s.Misdated = s.Time
	}
	s.Time = s.opened
}

// Warnings says what a reader should know of the source, once it has been read.
func (i *Info) Warnings() (warnings []string) {
	if !i.Misdated.IsZero() {
		warnings = append(warnings, fmt.Sprintf("it is dated %s, which is in the future, so deadlines are judged as of now", i.Misdated.Format(time.RFC3339)))
	}
	if i.empty {
		warnings = append(warnings, "it is empty, and is read as a source without keys")
	}
	if i.unsureEnd {
		warnings = append(warnings, persist.UnsureEnd)
	}
	for _, path := range i.strangers {
		warnings = append(warnings, path+" is not Cairn's and may be newer, but is not read: name it to read that")
	}
	return append(warnings, i.serverWarnings()...)
}
