package mesh

import (
	"bytes"
	"testing"
)

func FuzzAGreetingIsReadToItsEndAndNoFurther(f *testing.F) {
	f.Add([]byte(magic + "\x05cairn\x04feedmore"))
	f.Add([]byte(magic + "\xffshort"))
	f.Fuzz(func(t *testing.T, input []byte) {
		from := bytes.NewReader(input)
		got, err := readGreeting(from)
		if err != nil {
			return
		}
		var again bytes.Buffer
		if err := got.write(&again); err != nil || !bytes.Equal(again.Bytes(), input[:len(input)-from.Len()]) {
			t.Errorf("%q was read as %+v, which is written as %q (%v)", input, got, again.Bytes(), err)
		}
	})
}
