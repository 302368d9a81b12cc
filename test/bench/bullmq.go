//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/cairn/cairn/test/harness"
)

// bullMQ sends the scripts of the installed BullMQ, with the arguments that its Queue and Worker give them.
type bullMQ struct {
	add, start, finish string // digests
	// The rest is MessagePack, but for data.
	jobOptions, workerOptions string
	data                      string
	shape                     shape
}

// readBullMQScript cuts a script out of the module that holds it, between backquotes.
func readBullMQScript(name string) (string, error) {
	node, err := harness.FindTool("node", "node")
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(node), "..", "node_modules", "bullmq", "dist", "cjs", "scripts", name+".js")
	module, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	parts := strings.Split(string(module), "`")
	if len(parts) != 3 {
		return "", fmt.Errorf("%s does not hold one script", path)
	}
	return parts[1], nil
}

func measureBullMQ(t *trial) error {
	add, err1 := readBullMQScript("addStandardJob-9")
	start, err2 := readBullMQScript("moveToActive-11")
	finish, err3 := readBullMQScript("moveToFinished-14")
	if err := errors.Join(err1, err2, err3, t.start(logging("everysec"))); err != nil {
		return err
	}
	jobOptions, err1 := t.control.Must("EVAL", "return cmsgpack.pack({attempts = 3, removeOnComplete = true, backoff = {type = 'exponential', delay = 1000}})", "0")
	workerOptions, err2 := t.control.Must("EVAL", "return cmsgpack.pack({token = ARGV[1], lockDuration = 30000, keepJobs = {count = 0}, attempts = 3, "+
		"maxMetricsSize = '', fpof = false, cpof = false, idof = false, rdof = false})", "0", t.firstKey("{x36}"))
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	b := bullMQ{
		add: digest(add), start: digest(start), finish: digest(finish), shape: t.variation.shape,
		jobOptions: string(jobOptions.Text), workerOptions: string(workerOptions.Text),
		data: fmt.Sprintf(`{"to":"%s@example.com","body":"%s"}`, t.firstKey("{x10}"), t.firstKey("{x120}")),
	}
	if err := t.measureScripts([]string{add, start, finish}, t.scaled(5000), b.job); err != nil {
		return err
	}
	// The scripts tell of a failure by a number, which the generator does not look at.
	last, err := t.control.Must("EVAL", "return redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 2)[2][2][2]", "1", b.prefix(0)+"events")
	if err == nil && string(last.Text) != "completed" {
		err = fmt.Errorf("the last job's last event is %q", last.Text)
	}
	return err
}

func (b bullMQ) prefix(job int) string {
	const queues = 8
	return string(b.shape.appendID([]byte("bull:mail-"), job%queues)) + ":"
}

func (b bullMQ) job(n int) [][]string {
	const now = "1773310027123"
	prefix := b.prefix(n)
	id := string(b.shape.appendID([]byte("job-"), n))
	call := func(digest, keys string, args ...string) []string {
		names := strings.Fields(keys)
		command := []string{"EVALSHA", digest, strconv.Itoa(len(names))}
		for _, name := range names {
			command = append(command, prefix+name)
		}
		return append(command, args...)
	}
	const shared = "wait active prioritized events stalled limiter delayed paused meta pc "
	return [][]string{
		call(b.add, "wait paused meta id completed delayed active events marker", packTexts(prefix, id, "welcome", now), b.data, b.jobOptions),
		call(b.start, shared+"marker", prefix, now, b.workerOptions),
		call(b.finish, shared+"completed "+id+" metrics:completed marker", id, now, "returnvalue", `{"sent":true}`, "completed", "0", prefix, b.workerOptions, ""),
	}
}

// packTexts makes a MessagePack array of a few short strings.
func packTexts(texts ...string) string {
	const fixArray, text8 = 0x90, 0xd9
	packed := []byte{fixArray | byte(len(texts))}
	for _, text := range texts {
		packed = append(append(packed, text8, byte(len(text))), text...)
	}
	return string(packed)
}
