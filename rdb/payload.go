package rdb

import (
	"encoding/binary"
	"errors"
	"io"
)

// A DUMP payload:
//
//	type u8 | value | version u16 | CRC-64 of all before it
//
// FUNCTION DUMP has (opFunction, source)... in place of the type and the value.
const trailerSize = 10

// PayloadOverhead is what a payload adds to the size of its value.
const PayloadOverhead = 1 + trailerSize

// BeginPayload starts a payload in the oldest version, from 11 up, that holds the value.
func (e *Encoder) BeginPayload(s *Shape) {
	e.version = s.Oldest()
	e.format = s.format(e.version)
	e.buf = append(e.buf, e.format.code())
	e.begin(s)
}

// BeginSerializedPayload starts a payload whose value follows as pieces, already in format f.
func (e *Encoder) BeginSerializedPayload(f Format) {
	e.version = max(Version11, f.Since())
	e.format = f
	e.buf = append(e.buf, f.code())
}

// EndPayload writes the version and the checksum.
func (e *Encoder) EndPayload() error {
	e.buf = binary.LittleEndian.AppendUint16(e.buf, uint16(e.version))
	return e.seal()
}

// PayloadVersion reads the version in a payload's trailer, which must be there.
func PayloadVersion(payload []byte) Version {
	return Version(binary.LittleEndian.Uint16(payload[len(payload)-trailerSize:]))
}

// isRightSum takes a stored 0 for no checksum, as Redis does. Its primaries send such payloads to their replicas.
func isRightSum(stored, sum uint64) bool { return stored == sum || stored == 0 }

// openSealed checks a payload's trailer, and starts on what precedes it.
func (d *Decoder) openSealed(payload []byte) (Version, error) {
	n := len(payload) - trailerSize
	if n < 0 {
		return 0, ErrChecksum
	}
	v := PayloadVersion(payload)
	if !v.readable() {
		return 0, ErrVersion
	}
	if !isRightSum(binary.LittleEndian.Uint64(payload[n+2:]), CRC64(0, payload[:n+2])) {
		return 0, ErrChecksum
	}
	d.in.resetBytes(payload[:n])
	return v, nil
}

// OpenPayload checks a payload's version and checksum, and starts on its
// value. Elements may point into the payload. End with ClosePayload.
func (d *Decoder) OpenPayload(payload []byte) error {
	v, err := d.openSealed(payload)
	if err != nil {
		return err
	}
	d.openCode(v, d.in.uint8())
	return d.in.err
}

// OpenPayloadFrom starts on a payload that is all of r. Its elements are not
// to be trusted until ClosePayload has checked the version and the checksum.
func (d *Decoder) OpenPayloadFrom(r io.Reader) error {
	d.in.resetReader(r)
	// The version comes last. The type bytes that the dialects share are
	// Valkey's here, as Redis wrote them only in release candidates.
	code := d.in.uint8()
	v := newestRedis
	if _, shared := newestValkey.format(code); shared {
		v = newestValkey
	}
	d.openCode(v, code)
	return d.in.err
}

// ClosePayload checks the rest of the payload.
func (d *Decoder) ClosePayload() error {
	in := &d.in
	if err := d.Skip(); err != nil {
		return err
	}
	if d.IsEmpty() {
		in.invalid("empty " + d.Type().String())
	}
	if d.Type() == Stream && d.stream.miscounted {
		in.invalid("stream with a wrong length")
	}
	if in.src != nil {
		d.readTrailer()
	}
	if in.pos < len(in.buf) {
		in.invalid("bytes after the value")
	}
	return in.err
}

func (d *Decoder) readTrailer() {
	in := &d.in
	v := Version(binary.LittleEndian.Uint16(in.fixed(2)))
	if f, _ := v.format(d.Format.code()); !v.readable() || f != d.Format {
		in.fail(ErrVersion)
	}
	if sum := in.sum(); !isRightSum(in.uint64(), sum) {
		in.fail(ErrChecksum)
	}
	if in.err != nil || in.pos < len(in.buf) {
		return
	}
	if _, err := io.ReadFull(in.src, in.window[:1]); err == nil {
		in.invalid("bytes after the value")
	} else if !errors.Is(err, io.EOF) {
		in.fail(err)
	}
}

// AppendFunctions appends the payload that FUNCTION DUMP gives for these libraries.
func AppendFunctions(dst []byte, sources [][]byte) []byte {
	e := AppendTo(dst)
	e.version = Version11
	for _, source := range sources {
		e.Function(source)
	}
	_ = e.EndPayload() // There is no writer that could fail.
	return e.Bytes()
}

// Functions returns the sources of the libraries in a payload of FUNCTION DUMP.
func Functions(payload []byte) ([][]byte, error) {
	var d Decoder
	if _, err := d.openSealed(payload); err != nil {
		return nil, err
	}
	var sources [][]byte
	for d.in.pos < len(d.in.buf) {
		if d.in.uint8() != opFunction {
			return nil, d.Reject("not a function library")
		}
		sources = append(sources, d.readCopy())
	}
	return sources, d.in.err
}
