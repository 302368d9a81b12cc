package replica

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/replication/feed"
)

var (
	mark    = strings.Repeat("ab", markLength/2-1) + "cd"
	someID  = strings.Repeat("1", feed.IDLength)
	otherID = strings.Repeat("f", feed.IDLength)
)

// dribbler gives its bytes in pieces of one size.
type dribbler struct {
	io.Reader
	size int
}

func (d dribbler) Read(p []byte) (int, error) { return d.Reader.Read(p[:min(len(p), d.size)]) }

func FuzzATransferGivesTheFileAndLeavesTheFeed(f *testing.F) {
	f.Add([]byte(""), uint8(0), uint8(0))
	f.Add([]byte("REDIS"+mark[:markLength-1]+"ab"), uint8(6), uint8(200))
	f.Add(bytes.Repeat([]byte("ab"), 300), uint8(255), uint8(2))
	f.Fuzz(func(t *testing.T, file []byte, arrives, taken uint8) {
		if bytes.Contains(file, []byte(mark)) {
			t.Skip()
		}
		for _, sent := range []string{fmt.Sprintf("\n\n$%d\r\n%s", len(file), file), fmt.Sprintf("\n$EOF:%s\r\n%s%[1]s", mark, file)} {
			in := bufio.NewReaderSize(dribbler{strings.NewReader(sent + "stream"), int(arrives) + 1}, 128)
			transfer, err := openTransfer(in)
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(dribbler{transfer, int(taken) + 1})
			if rest, _ := io.ReadAll(in); err != nil || !bytes.Equal(got, file) || string(rest) != "stream" {
				t.Fatalf("%q gives %q, %v, and leaves %q", sent, got, err, rest)
			}

			cut := io.MultiReader(strings.NewReader(sent[:len(sent)-1]), iotest.ErrReader(ErrClosed))
			if transfer, err = openTransfer(bufio.NewReader(cut)); err == nil {
				_, _ = io.ReadAll(transfer) // failure has the error
				err = transfer.failure
			}
			if err == nil {
				t.Fatalf("%q is taken as whole without its last byte", sent)
			}
		}
	})
}

func TestAnswersToPSYNC(t *testing.T) {
	asked := aof.Position{ID: someID, Offset: 7, DB: 2}
	for line, want := range map[string]answer{
		"+FULLRESYNC " + otherID + " 12": {aof.Position{ID: otherID, Offset: 12}, true},
		"+CONTINUE":                      {Position: asked},
		"+CONTINUE " + otherID:           {Position: aof.Position{ID: otherID, Offset: 7, DB: 2}},
		"+CONTINUE short":                {},
		"+FULLRESYNC " + otherID + " -1": {},
		"+FULLRESYNC " + otherID:         {},
		"-NOMASTERLINK Can't SYNC":       {},
	} {
		if got, err := parseAnswer(line, asked, true); got != want || (err != nil) != (want == answer{}) {
			t.Errorf("%q gives %v, %v", line, got, err)
		}
	}
	if _, err := parseAnswer("+CONTINUE", asked, false); err == nil {
		t.Error("a replica without a position is let to continue")
	}
}

func FuzzAPrimaryMaySayAnything(f *testing.F) {
	f.Add("\n+FULLRESYNC " + someID + " 5\r\n$3\r\nabc")
	f.Add("+CONTINUE " + someID + "\r\n$EOF:" + mark + "\r\nabc" + mark)
	f.Fuzz(func(t *testing.T, sent string) {
		in := bufio.NewReader(strings.NewReader(sent))
		line, _ := readLine(in) // an empty line is refused too
		got, err := parseAnswer(line, aof.Position{ID: otherID}, true)
		if err == nil && (!isID(got.ID) || got.Offset < 0) || err != nil && strings.ContainsAny(err.Error(), "\r\n\x1b") {
			t.Fatalf("%q gives %v, %v", line, got, err)
		}
		if transfer, err := openTransfer(in); err == nil {
			if file, _ := io.ReadAll(transfer); !strings.Contains(sent, string(file)) {
				t.Fatalf("%q gives the file %q", sent, file)
			}
		}
	})
}
