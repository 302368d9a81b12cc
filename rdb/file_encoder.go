package rdb

// HeaderSize and ChecksumSize are the bytes at the two ends of a file.
const (
	HeaderSize   = 9
	ChecksumSize = 8
)

// BeginFile writes the header of a file of version 9 or later.
func (e *Encoder) BeginFile(v Version) {
	e.buf = append(e.buf, v.String()...)
	e.BeginRecords(v)
}

// BeginRecords starts a run of keys, in the formats of version v, that does not depend on what precedes it in a file.
func (e *Encoder) BeginRecords(v Version) { e.version, e.db = v, -1 }

// Aux writes a fact about the file, such as "ctime".
func (e *Encoder) Aux(name, value string) {
	e.buf = append(e.buf, opAux)
	e.Member([]byte(name))
	e.Member([]byte(value))
}

// Function writes a function library, which version 9 cannot hold.
func (e *Encoder) Function(source []byte) {
	e.buf = append(e.buf, opFunction)
	e.Member(source)
}

// Resize tells the loader how many keys a database will get, and how many of them with a deadline.
func (e *Encoder) Resize(db int, keys, deadlines uint64) {
	e.selectDB(db)
	e.buf = append(e.buf, opResize)
	e.length(keys)
	e.length(deadlines)
}

func (e *Encoder) selectDB(db int) {
	if db != e.db {
		e.db = db
		e.buf = append(e.buf, opSelect)
		e.length(uint64(db))
	}
}

// BeginKey starts a key whose shape fits the file's version.
func (e *Encoder) BeginKey(k *Key, s *Shape) {
	e.BeginSerializedKey(k, s.format(e.version))
	e.begin(s)
}

// BeginSerializedKey starts a key whose value follows as pieces, already in format f.
func (e *Encoder) BeginSerializedKey(k *Key, f Format) {
	e.selectDB(k.DB)
	if k.Deadline != 0 {
		e.buf = append(e.buf, opDeadlineMs)
		e.millis(k.Deadline)
	}
	if k.HasIdle {
		e.buf = append(e.buf, opIdle)
		e.length(k.IdleSeconds)
	}
	if k.HasFrequency {
		e.buf = append(e.buf, opFrequency, k.Frequency)
	}
	e.format = f
	e.buf = append(e.buf, f.code())
	e.Member(k.Name)
}

// EndFile writes the end mark and the checksum.
func (e *Encoder) EndFile() error {
	e.buf = append(e.buf, opEnd)
	return e.seal()
}
