package dump

import (
	"bytes"
	"encoding/csv"
	"testing"
)

func FuzzCellsAreQuotedAsTheLibraryDoes(f *testing.F) {
	for _, seed := range []string{"", "plain", `{"a":1,"b":2}`, " x", "=1+1", "a;@b", "-1.5", `\.`, "two\r\nlines", "\u00a0x", "＝x", `"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var want bytes.Buffer
		if err := csv.NewWriter(&want).WriteAll([][]string{{defuse(text), "end"}}); err != nil {
			t.Fatal(err)
		}
		if got := string(appendCell(nil, text)) + ",end\n"; got != want.String() {
			t.Errorf("%q became %q, want %q", text, got, &want)
		}
	})
}
