package dump

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/jsonl"
	"github.com/cairn/cairn/tools/plural"
	"github.com/cairn/cairn/tools/source"
)

// ShowJSON writes one key as its line of JSON Lines.
func ShowJSON(out io.Writer, k *source.Key) error {
	w := jsonWriter{jsonl.NewWriter(out)}
	return cmp.Or(w.key(k), w.Flush())
}

// Show writes one key for a person to read, with its deadline as of the given
// time, which may be zero. The source must have been opened with Rewind.
func Show(out io.Writer, k *source.Key, asOf time.Time) error {
	encoding := k.Encoding()
	if err := k.Value.Skip(); err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	v := k.Value
	fmt.Fprintf(w, "key       %q\ndatabase  %d\ntype      %s\nencoding  %s\n", k.Name, k.DB, v.TypeName(), encoding)
	fmt.Fprintf(w, "deadline  %s\nsize      %d bytes serialized\nlength    %d\n", showDeadline(k.Deadline, asOf), v.Size(), v.Len())
	if k.HasIdle {
		fmt.Fprintf(w, "idle      %d seconds\n", k.IdleSeconds)
	}
	if k.HasFrequency {
		fmt.Fprintf(w, "frequency %d\n", k.Frequency)
	}
	if err := k.Rewind(); err != nil {
		return err
	}
	w.WriteByte('\n')
	showValue(w, k.Value, asOf)
	return cmp.Or(k.Value.Err(), w.Flush())
}

func showDeadline(deadline int64, asOf time.Time) string {
	if deadline == 0 {
		return "none"
	}
	due := time.UnixMilli(deadline).UTC()
	text := due.Format("2006-01-02T15:04:05.000Z")
	if left := due.Sub(asOf); !asOf.IsZero() && left < math.MaxInt64 {
		text += fmt.Sprintf(" (%v left)", left.Round(time.Second))
	}
	return text
}

func showValue(w *bufio.Writer, v *rdb.Decoder, asOf time.Time) {
	switch {
	case v.Type() == rdb.String:
		for _, chunk := range new(chunker).of(v, v.Declared) {
			fmt.Fprintf(w, "%q\n", chunk)
		}
	case v.Type().IsOpaque():
		fmt.Fprintln(w, "Cairn cannot show a value of this type.")
	default:
		for v.Next() {
			showElement(w, v, asOf)
		}
	}
	if v.Type() == rdb.Stream && v.Err() == nil {
		fmt.Fprintf(w, "last id %v\n", v.Stream().LastID)
		for _, g := range v.Stream().Groups {
			fmt.Fprintf(w, "group %q at %v, with %s and %s\n", g.Name, g.LastID, plural.Of(len(g.Consumers), "consumer"), plural.Of(len(g.Pending), "pending entry"))
		}
	}
}

func showElement(w *bufio.Writer, v *rdb.Decoder, asOf time.Time) {
	switch {
	case v.Type() == rdb.ZSet:
		fmt.Fprintf(w, "%q %s\n", v.Member, number.AppendFloat(nil, v.Score))
	case v.Type() == rdb.Hash && v.Deadline != 0:
		fmt.Fprintf(w, "%q %q until %s\n", v.Member, v.Value, showDeadline(v.Deadline, asOf))
	case v.Type() == rdb.Hash:
		fmt.Fprintf(w, "%q %q\n", v.Member, v.Value)
	case v.Type() == rdb.Stream:
		fmt.Fprintf(w, "%v %q\n", v.ID, v.Fields)
	default:
		fmt.Fprintf(w, "%q\n", v.Member)
	}
}
