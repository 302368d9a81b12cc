package sealed

import (
	"bytes"
	"errors"
	"testing"
)

type note struct{ Text string }

var noteFormat = Format[note]{Kind: "note", Version: 1}

func encode(t *testing.T, f Format[note]) []byte {
	data, err := f.Encode(&note{"hello"})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryFlipAndCutIsNoticed(t *testing.T) {
	data := encode(t, noteFormat)
	if got, err := noteFormat.Decode(data); err != nil || got.Text != "hello" {
		t.Fatalf("got %v, %v", got, err)
	}
	for bit := range 8 * len(data) {
		flipped := bytes.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, damaged := range [][]byte{flipped, data[:bit/8]} {
			if _, err := noteFormat.Decode(damaged); err == nil || errors.Is(err, ErrVersion) {
				t.Fatalf("%q gives %v", damaged, err)
			}
		}
	}
}

func TestAnotherVersionIsNotTakenForDamage(t *testing.T) {
	if _, err := noteFormat.Decode(encode(t, Format[note]{Kind: "note", Version: 2})); !errors.Is(err, ErrVersion) {
		t.Errorf("another version gives %v", err)
	}
	if _, err := noteFormat.Decode(encode(t, Format[note]{Kind: "other", Version: 1})); err == nil {
		t.Error("another kind is accepted")
	}
}
