//go:build linux

package main

import (
	"errors"
	"time"
)

// sessionJSON renders to 87 bytes.
const sessionJSON = `{"user":{d7},"token":"{x26}","role":"member","seen":17{d8}}`

func memorySuites() []suite {
	const count = 2 * million
	return []suite{
		{name: "memory", title: "Resident memory per item, right after loading 2 M", goal: goal{mean: 2, floor: 1.4}, varied: true, rows: []row{
			memoryRow("87-byte JSON string with a deadline", fill{count, "SET s:{k} " + sessionJSON + " EX 86400"}),
			memoryRow("counter", fill{count, "INCRBY hits:{k} {r100000}"}),
			memoryRow("four-field hash", fill{count, "HSET user:{k} name {x8} age {d2} city {x6} visits {r1000}"}),
			memoryRow("five-integer set", fill{count, "SADD tags:{k} {d4} {d4} {d4} {d4} {d4}"}),
			memoryRow("member of a big set", fill{count, bigSet[0].script}),
			memoryRow("member of a big sorted set", fill{count, "ZADD big {r1000000} player:{d8}{x3}"}),
			memoryRow("field of a big hash", fill{count, bigHash[0].script}),
			memoryRow("21-byte list element", fill{count, "RPUSH big event:{d6}:{x8}"}),
		}},
		{name: "shrink", title: "Resident memory five seconds after deleting 90% of the keys", goal: goal{floor: 1},
			rows: []row{{"2 M JSON strings", memoryAfterDeleting}}},
	}
}

// growth returns the resident memory that a job adds.
func (t *trial) growth(job func() error) (float64, error) {
	before, err1 := t.resident()
	err2 := job()
	after, err3 := t.resident()
	return after - before, errors.Join(err1, err2, err3)
}

// bytesPerItem leaves out what the empty server takes.
func (t *trial) bytesPerItem(data fill) (float64, error) {
	grown, err := t.growth(func() error { return t.fill(data) })
	return grown / float64(t.scaled(data.count)), err
}

func memoryRow(name string, data fill) row {
	return row{name, func(t *trial) error {
		if err := t.start(logging("everysec")); err != nil {
			return err
		}
		size, err := t.bytesPerItem(data)
		t.report(size, bytesEach)
		return err
	}}
}

// memoryAfterDeleting keeps every tenth key, so that no page empties by itself.
func memoryAfterDeleting(t *trial) error {
	const count = 2 * million / 10
	var sets, deletions string
	for _, digit := range "123456789" {
		sets += " ; SET session:{k}" + string(digit) + " " + sessionJSON
		deletions += " session:{k}" + string(digit)
	}
	if err := t.start(logging("everysec"), fill{count, "SET session:{k}0 " + sessionJSON + sets}); err != nil {
		return err
	}
	before, err1 := t.resident()
	err2 := t.fill(fill{count, "DEL" + deletions})
	time.Sleep(5 * time.Second)
	after, err3 := t.resident()
	t.report(after/1e6, megabytes, note{"MB before", before / 1e6})
	return errors.Join(err1, err2, err3)
}
