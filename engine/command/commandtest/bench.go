package commandtest

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/conn"
	"github.com/cairn/cairn/engine/resp"
)

const (
	pipelineDepth = 16
	maxPipelines  = 1 << 16
)

// Workload is a command to measure. In it and in Fill, # stands for a number below Range.
type Workload struct {
	Name string
	// Fill runs beforehand, for each number. Several commands are parted by semicolons.
	Fill    string
	Command string
	Range   int
}

// Bench measures each workload in pipelines, from request bytes to reply bytes.
func Bench(b *testing.B, workloads []Workload) {
	for _, w := range workloads {
		b.Run(w.Name, w.measure)
	}
}

func (w Workload) measure(b *testing.B) {
	n := Start(b)
	n.Log.forgets = true
	client := n.Engine.Connect(quietPeer{}, conn.Origin{Local: true})
	for i := 0; i < w.Range && w.Fill != ""; i++ {
		n.exchange(client, appendRequests(nil, w.Fill, i))
	}
	pipelines := make([][]byte, min(w.Range, maxPipelines))
	for i := range pipelines {
		for range pipelineDepth / (1 + strings.Count(w.Command, ";")) {
			pipelines[i] = appendRequests(pipelines[i], w.Command, rand.IntN(w.Range))
		}
	}
	b.ReportAllocs()
	before := cpuTime(b)
	for i := 0; b.Loop(); i++ {
		if i%pipelineDepth == 0 {
			n.exchange(client, pipelines[i/pipelineDepth%len(pipelines)])
		}
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
}

// cpuTime counts the collector's work, and not the time that other processes take.
func cpuTime(b *testing.B) int64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func appendRequests(dst []byte, template string, number int) []byte {
	for line := range strings.SplitSeq(strings.ReplaceAll(template, "#", strconv.Itoa(number)), ";") {
		dst = resp.AppendRequest(dst, strings.Fields(line)...)
	}
	return dst
}

func (n *Node) exchange(client *engine.Client, requests []byte) {
	client.Feed(requests)
	for {
		replies, _ := client.Output(n.Log.Safe())
		if len(replies) == 0 {
			return
		}
		if replies[0] == '-' {
			n.t.Fatalf("%.200s", replies)
		}
		client.Sent(len(replies))
	}
}

type quietPeer struct{}

func (quietPeer) Wake()       {}
func (quietPeer) Alive() bool { return true }
func (quietPeer) Detach()     {}
