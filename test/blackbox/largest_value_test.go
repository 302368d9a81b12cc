package blackbox

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/cairn/cairn/test/harness"
)

func TestLargestValueSurvivesCrashes(t *testing.T) {
	harness.Slow(t)
	const size = 512 << 20
	node := harness.StartCairn(t, "--save", "")
	client := node.Client()
	hasher := xxh3.New()

	_, err := fmt.Fprintf(client, "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$%d\r\n", size)
	harness.Check(t, err)
	for block := range size >> 20 {
		_, err = io.WriteString(io.MultiWriter(client, hasher), strings.Repeat(fmt.Sprintf("%015d,", block), 1<<16))
		harness.Check(t, err)
	}
	_, err = io.WriteString(client, "\r\n")
	harness.Check(t, err)
	if reply := client.Receive(); string(reply.Text) != "OK" {
		t.Fatalf("SET gave %s", reply.Text)
	}
	digest := fmt.Sprintf(`"%016x"`, hasher.Sum64())
	client.Expect("-ERR string exceeds maximum allowed size (proto-max-bulk-len)", "APPEND", "k", "x")
	client.Expect(`"511,"`, "GETRANGE", "k", strconv.Itoa(size-4), "-1")

	node.Crash()
	client = node.Client()
	client.Expect(digest, "DIGEST", "k")
	client.Must("SAVE")

	node.Crash()
	if text := node.Client().Must("GET", "k").Text; len(text) != size || xxh3.Hash(text) != hasher.Sum64() {
		t.Errorf("%d other bytes came back from the snapshot", len(text))
	}
}
