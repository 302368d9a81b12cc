package aof

import (
	"encoding/hex"
	"fmt"
)

// MarshalText writes the id in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%q is not a directory id", text)
	}
	_, err := hex.Decode(id[:], text)
	return err
}
