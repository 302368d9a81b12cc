package rdb

import (
	"fmt"
	"strconv"
	"time"
)

// maxNotes bounds Facts.Aux and Facts.Omissions, of which a file may have any number.
const maxNotes = 100

// Facts is what a file holds besides its keys.
type Facts struct {
	Writer    string     `json:"writer,omitempty"` // such as "Redis 7.2.4"
	Time      time.Time  `json:"time,omitzero"`
	Aux       []Aux      `json:"aux,omitempty"`
	Libraries [][]byte   `json:"-"` // the sources of the function libraries
	Omissions []Omission `json:"omissions,omitempty"`
}

// Aux is one auxiliary field, cut short and escaped so that it can be printed.
type Aux struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Omission is a kind of data that was passed over.
type Omission struct {
	What  string `json:"what"`
	Count int64  `json:"count"`
	Bytes int64  `json:"bytes"`
}

func (o Omission) String() string {
	if o.Bytes == 0 {
		return fmt.Sprintf("%s (%d)", o.What, o.Count)
	}
	return fmt.Sprintf("%s (%d, with %d bytes)", o.What, o.Count, o.Bytes)
}

// Omit counts one more thing that was passed over.
func (f *Facts) Omit(what string, bytes int64) {
	if len(f.Omissions) >= maxNotes {
		what = "other data"
	}
	for i := range f.Omissions {
		if o := &f.Omissions[i]; o.What == what {
			o.Count++
			o.Bytes += bytes
			return
		}
	}
	f.Omissions = append(f.Omissions, Omission{what, 1, bytes})
}

// NextKey is like Next, but stops only at keys. It adds the other records to facts.
func (r *Reader) NextKey(facts *Facts) bool {
	for r.Next() {
		facts.Note(r)
		if r.Kind == KeyRecord {
			return true
		}
		if r.Kind == ResizeRecord && r.OnResize != nil {
			r.OnResize(r.Key.DB, r.Count)
		}
	}
	return false
}

// Note adds what the reader's current record says.
func (f *Facts) Note(r *Reader) {
	switch r.Kind {
	case KeyRecord:
		if r.Key.HasMetadata {
			f.Omit("metadata that a module has attached to a key", 0)
		}
	case AuxRecord:
		f.addAux(printable(r.Name), printable(string(r.Text)))
	case FunctionRecord:
		f.Libraries = append(f.Libraries, r.Text)
	case ModuleAuxRecord:
		f.Omit("data of the module "+r.Name+" outside keys", int64(r.Count))
	case SlotImportRecord:
		f.Omit("state of a slot migration", 0)
	}
}

func printable(text string) string {
	quoted := fmt.Sprintf("%.200q", text)
	return quoted[1 : len(quoted)-1]
}

func (f *Facts) addAux(name, value string) {
	switch name {
	case "redis-ver":
		if f.Writer == "" {
			f.Writer = "Redis " + value
		}
	case "valkey-ver":
		f.Writer = "Valkey " + value
	case "cairn-ver":
		f.Writer = "Cairn " + value
	case "ctime":
		const year10000 = 253402300800
		if seconds, err := strconv.ParseInt(value, 10, 64); err == nil && seconds > 0 && seconds < year10000 {
			f.Time = time.Unix(seconds, 0).UTC()
		}
	}
	if len(f.Aux) < maxNotes {
		f.Aux = append(f.Aux, Aux{name, value})
	}
}
