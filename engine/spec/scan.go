package spec

import (
	"math"

	"github.com/cairn/cairn/engine/glob"
	"github.com/cairn/cairn/engine/resp"
)

// ScanOptions are the options of SCAN, HSCAN, SSCAN and ZSCAN.
type ScanOptions struct {
	// Pattern and Type are nil if they were not given.
	Pattern, Type []byte
	Count         int
	NoValues      bool
}

// ParseScan parses the words after the cursor, as the command's group allows them.
func ParseScan(group Group, args [][]byte) (ScanOptions, error) {
	options := ScanOptions{Count: 10}
	for ; len(args) > 0; args = args[1:] {
		word := args[0]
		if Is(word, "NOVALUES") {
			if group != HashGroup {
				return options, Error("ERR NOVALUES option can only be used in HSCAN")
			}
			options.NoValues = true
			continue
		}
		args = args[1:]
		switch {
		case len(args) == 0:
			return options, ErrSyntax
		case Is(word, "MATCH"):
			options.Pattern = append([]byte{}, args[0]...)
		case Is(word, "TYPE") && group == GenericGroup:
			options.Type = append([]byte{}, args[0]...)
		case Is(word, "COUNT"):
			count, err := Int(args[0])
			if err != nil {
				return options, err
			}
			if count < 1 {
				return options, ErrSyntax
			}
			options.Count = int(min(count, math.MaxInt32))
		default:
			return options, ErrSyntax
		}
	}
	return options, nil
}

// Matches reports whether an element passes MATCH.
func (o *ScanOptions) Matches(element []byte) bool {
	return o.Pattern == nil || string(o.Pattern) == "*" || glob.Match(o.Pattern, element)
}

// FinishScan makes a scan's reply of the n replies written since start.
func FinishScan(w *resp.Writer, start resp.Mark, cursor uint64, n int) {
	w.Insert(start, func(w *resp.Writer) {
		w.Array(2)
		w.BulkInt(int64(cursor))
		w.Array(n)
	})
}
