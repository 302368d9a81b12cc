package rdb

import (
	"bytes"
	"errors"
	"math"
	"reflect"
	"testing"
	"testing/iotest"
)

func modulePayload(id ModuleID, items ...ModuleItem) []byte {
	e := AppendTo(nil)
	e.BeginPayload(&Shape{Type: Module, Module: id})
	for _, item := range items {
		e.ModuleItem(item)
	}
	e.EndModule()
	_ = e.EndPayload() // There is no writer that could fail.
	return e.Bytes()
}

func TestAModuleValueIsWrittenAsRedisWritesIt(t *testing.T) {
	got := modulePayload(NewModuleID("ReJSON-RL", 0), ModuleItem{Tag: UnsignedItem, Bits: 5}, ModuleItem{Tag: StringItem, Text: []byte("a")})
	if want := sealed(t, "07 81 45e25238df912c00 0205 050161 00 0b00"); !bytes.Equal(got, want) {
		t.Errorf("got  %x\nwant %x", got, want)
	}
}

func TestModuleItemsComeBackWholeUnderAClip(t *testing.T) {
	items := []ModuleItem{
		{Tag: SignedItem, Bits: math.MaxUint64},
		{Tag: UnsignedItem, Bits: 70_000},
		{Tag: FloatItem, Bits: uint64(math.Float32bits(1.5))},
		{Tag: StringItem, Text: bytes.Repeat([]byte("long"), windowSize)},
		{Tag: DoubleItem, Bits: math.Float64bits(-0.1)},
	}
	payload := modulePayload(NewModuleID("ReJSON-RL", 3), items...)
	d := Decoder{Clip: 1}
	if err := d.OpenPayloadFrom(iotest.HalfReader(bytes.NewReader(payload))); err != nil {
		t.Fatal(err)
	}
	if d.TypeName() != "ReJSON-RL" || d.ModuleID.Version() != 3 {
		t.Errorf("got %s of version %d", d.TypeName(), d.ModuleID.Version())
	}
	for i, want := range items {
		if got, ok := d.NextItem(); !ok || !reflect.DeepEqual(got, want) {
			t.Fatalf("item %d differs: tag %d, %v", i, got.Tag, d.Err())
		}
	}
	if _, more := d.NextItem(); more {
		t.Error("an item follows the last")
	}
	if err := d.ClosePayload(); err != nil || d.Size() != int64(len(payload)-PayloadOverhead) {
		t.Errorf("%d bytes of a payload of %d: %v", d.Size(), len(payload), err)
	}
}

func TestADamagedModuleItemIsAnError(t *testing.T) {
	for name, items := range map[string]string{"unknown tag": "09 00", "short string": "050961", "short float": "0300", "no end": "0205"} {
		var d Decoder
		if err := d.OpenPayload(sealed(t, "07 81 45e25238df912c00 "+items+" 0b00")); err != nil {
			t.Fatal(err)
		}
		for more := true; more; {
			_, more = d.NextItem()
		}
		if _, located := errors.AsType[*Error](d.Err()); !located {
			t.Errorf("%s: %v", name, d.Err())
		}
	}
}
