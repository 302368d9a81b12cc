// Package rdb reads and writes Redis's formats: DUMP payloads and RDB files of
// versions 1 to 15, and Valkey's 80 and 81. Of later versions it reads what those
// have. It imports nothing else of Cairn.
//
// A [Decoder] yields the elements of one value, whatever its format, and a
// [Reader] walks a file. An [Encoder] writes both payloads and files.
//
//	r, err := rdb.NewReader(file)
//	...
//	for r.Next() {
//		if r.Kind == rdb.KeyRecord && r.Value.Type() == rdb.Hash {
//			for r.Value.Next() {
//				fmt.Printf("%q %q %q\n", r.Key.Name, r.Value.Member, r.Value.Value)
//			}
//		}
//	}
//	return r.Err()
//
// Memory is taken as bytes arrive, never on a declared length, and only for
// one element or packed node at a time. Bad input gives an [*Error]. All that
// can be checked in such memory is; finding duplicates is left to the caller.
package rdb
