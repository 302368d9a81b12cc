package types

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/rdb"
)

// emptyFields names the fields of a struct that are zero, so that a field that is added later is checked too.
func emptyFields(row reflect.Value, optional ...string) (names []string) {
	for field, content := range row.Fields() {
		if content.IsZero() && !slices.Contains(optional, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestEveryRowIsComplete(t *testing.T) {
	for _, row := range rows {
		optional := []string{"Parts"}
		if row.Stored != rdb.Module {
			optional = append(optional, "Module")
		}
		if row.Type == value.String { // Redis's number for it is 0.
			optional = append(optional, "DigestNumber")
		}
		empty := emptyFields(reflect.ValueOf(*row), optional...)
		if row.Parts != nil {
			empty = append(empty, emptyFields(reflect.ValueOf(*row.Parts))...)
		}
		if len(empty) > 0 {
			t.Errorf("the description of %v lacks %v", row.Type, empty)
		}
	}
}

func TestEveryTypeHasANameARowAndAKind(t *testing.T) {
	kinds := map[value.Type]int{}
	for kind := range value.Kind(value.KindLimit) {
		kinds[kind.Type()]++
		if (kind.Type() == value.None) != (kind.Encoding() == "") {
			t.Errorf("kind %d needs both a type and an encoding", kind)
		}
	}
	for number, row := range byType {
		if of := value.Type(number); of != value.None && (of.String() == "" || row == nil || kinds[of] == 0) {
			t.Errorf("type %d, named %q, has %d kinds; has a row: %v", number, of, kinds[of], row != nil)
		}
	}
}

func TestEveryShapeAgreesWithItsRow(t *testing.T) {
	for _, row := range rows {
		if row.Type == value.Stream { // An empty stream exists, so a missing key does not read as one.
			continue
		}
		if shape := row.Shape(new(value.Value)); shape.Type != row.Stored || shape.Module != row.Module {
			t.Errorf("a %v is written as a %v of module %x, and read as a %v of module %x", row.Type, shape.Type, shape.Module, row.Stored, row.Module)
		}
	}
}

func TestEveryRowIsFoundFromItsStoredType(t *testing.T) {
	for _, row := range rows {
		e := rdb.AppendTo(nil)
		e.BeginPayload(&rdb.Shape{Type: row.Stored, Module: row.Module, Len: 1, Stream: new(rdb.StreamState)})
		e.Member([]byte("content"))
		_ = e.EndPayload() // There is no writer that could fail.
		var in rdb.Decoder
		if err := in.OpenPayload(e.Bytes()); err != nil {
			t.Fatal(err)
		}
		if StoredIn(&in) != row || byType[row.Type] != row {
			t.Errorf("another row hides that of %v", row.Type)
		}
	}
}

// Active expiry logs and announces what it removes as a hash's fields.
func TestOnlyHashesHavePartsThatExpire(t *testing.T) {
	for _, row := range rows {
		if row.Parts != nil && row.Type != value.Hash {
			t.Errorf("engine.Table.ExpireFields must learn to log the expiry of parts of a %v", row.Type)
		}
	}
}
