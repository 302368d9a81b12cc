// Package types is the table of the types of value that Cairn serves. CONTRIBUTING.md says how to add one.
package types

import (
	"github.com/cairn/cairn/engine/value"
	"github.com/cairn/cairn/engine/value/hash"
	"github.com/cairn/cairn/engine/value/list"
	"github.com/cairn/cairn/engine/value/set"
	"github.com/cairn/cairn/engine/value/str"
	"github.com/cairn/cairn/engine/value/stream"
	"github.com/cairn/cairn/engine/value/zset"
	"github.com/cairn/cairn/rdb"
)

var rows = []*value.Description{
	&str.Description,
	&list.Description,
	&set.Description,
	&zset.Description,
	&hash.Description,
	&stream.Description,
}

// A restart looks a row up for every key, so the rows are indexed.
var byType, byStored = index()

func index() (byType [value.TypeLimit]*value.Description, byStored [rdb.TypeLimit]*value.Description) {
	for _, row := range rows {
		byType[row.Type] = row
		byStored[row.Stored] = row
	}
	return byType, byStored
}

// Of describes a value that exists.
func Of(v *value.Value) *value.Description { return byType[v.Kind.Type()] }

// StoredIn describes the value that an input has opened. It returns nil if Cairn does not serve the type.
func StoredIn(in *rdb.Decoder) *value.Description {
	stored := in.Type()
	if stored == rdb.Module {
		return ofModule(in.Module)
	}
	return byStored[stored]
}

func ofModule(name string) *value.Description {
	for _, row := range rows {
		if row.Stored == rdb.Module && row.Module.Name() == name {
			return row
		}
	}
	return nil
}
