package footprint

import (
	"math"
	"math/bits"

	"github.com/cairn/cairn/engine/number"
	"github.com/cairn/cairn/rdb"
)

// The sizes of Redis 8.8's structures, fitted to its used_memory.
const (
	objectHeader = 17 // a key's object, up to its name
	deadlineSize = 8
	// roomyKey is the length from which a key has room for a deadline that it lacks.
	roomyKey = 128
	// longestEmbedded is how many bytes of name and string together share the object's allocation.
	longestEmbedded = 41
	// slotShare is a key's part of a database's table, which is 14 to 19 bytes as the load varies.
	slotShare = 16

	listpackHeader = 7
	intsetHeader   = 8
	tableHeader    = 56
	bucketSize     = 8
	chainLink      = 16  // for each element that shares its bucket with an earlier one
	widestField    = 128 // a field and its value up to this size are one allocation

	skipListHeader = 690
	skipListNode   = 16
	skipListLevel  = 16

	timedHeader   = 24 // of a hash whose fields have deadlines
	fieldDeadline = 16
	deadlineIndex = 6

	listHeader    = 48
	listNode      = 40
	listNodeBytes = 8192
)

// fit is the size of jemalloc's block for n bytes: steps of 8, and four for each doubling from 64.
func fit(n int64) int64 {
	step := int64(1) << (max(bits.Len64(uint64(n-1)), 6) - 3)
	return (n + step - 1) &^ (step - 1)
}

// sds is the size of a string with its header and its final zero.
func sds(length int64) int64 {
	switch {
	case length < 1<<5:
		return length + 2
	case length < 1<<8:
		return length + 4
	case length < 1<<16:
		return length + 6
	}
	return length + 10
}

// embedded is sds for a string that shares its allocation, and so never has the shortest header.
func embedded(length int64) int64 { return max(sds(length), length+4) }

// redisKey is the cost of a key's name and deadline, with extra bytes in the same allocation.
func redisKey(k *rdb.Key, extra int64) int64 {
	object := objectHeader + sds(int64(len(k.Name))) + extra
	if k.Deadline != 0 {
		return fit(object+deadlineSize) + 2*slotShare
	}
	if len(k.Name) >= roomyKey {
		object += deadlineSize
	}
	return fit(object) + slotShare
}

func redisString(k *rdb.Key, length int64, isInt bool) int64 {
	switch {
	case isInt:
		return redisKey(k, 0)
	case int64(len(k.Name))+length <= longestEmbedded:
		return redisKey(k, embedded(length))
	}
	return redisKey(k, 0) + fit(sds(length))
}

// textEntry is the size of a string in a listpack.
func textEntry(length int64) int64 {
	switch {
	case length < 1<<6:
		return length + 2
	case length < 126:
		return length + 3
	case length < 1<<12:
		return length + 4
	}
	return length + 8
}

// intEntry is the size of an integer in a listpack.
func intEntry(n int64) int64 {
	switch width := signedBits(n); {
	case uint64(n) < 1<<7:
		return 2
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + int64(width+7)/8
	}
	return 10
}

func signedBits(n int64) int { return bits.Len64(uint64(n^n>>63)) + 1 }

// redisValue adds up a collection in both encodings, since its last element may decide between them.
type redisValue struct {
	count, longest int64
	integers       int64 // elements that are
	intBits        int   // of the widest
	packed         int64 // bytes in the open listpack
	allocated      int64 // for the elements of a table, or for the closed nodes of a list or a stream
	deadlines      int64
	node           streamNode
}

// entry is the size of text in a listpack.
func (r *redisValue) entry(text []byte, length int64) int64 {
	r.longest = max(r.longest, length)
	if len(text) > 0 && text[0] <= '9' {
		if n, ok := number.ParseInt(text); ok {
			r.integers, r.intBits = r.integers+1, max(r.intBits, signedBits(n))
			return intEntry(n)
		}
	}
	return textEntry(length)
}

func (r *redisValue) addMember(of rdb.Type, e *rdb.Element) {
	entry := r.entry(e.Member, e.MemberLen)
	switch of {
	case rdb.List:
		if r.count > 0 && (e.StartsNode || r.packed+entry > listNodeBytes-listpackHeader) {
			r.closeNode(listNode)
		}
	case rdb.Set:
		r.allocated += fit(sds(e.MemberLen))
	default:
		// A quarter of the nodes have a second level, and a quarter of those more.
		node := skipListNode + skipListLevel + sds(e.MemberLen)
		r.allocated += (12*fit(node) + 3*fit(node+skipListLevel) + fit(node+2*skipListLevel)) / 16
		entry += scoreEntry(e.Score)
	}
	r.count = r.count + 1
	r.packed = r.packed + entry
}

func scoreEntry(score float64) int64 {
	if n := int64(score); float64(n) == score {
		return intEntry(n)
	}
	var digits [32]byte
	return textEntry(int64(len(number.AppendFloat(digits[:0], score))))
}

func (r *redisValue) addField(e *rdb.Element) {
	r.count++
	r.packed += r.entry(e.Member, e.MemberLen) + r.entry(e.Value, e.ValueLen)
	field := sds(e.MemberLen)
	if e.Deadline != 0 {
		r.deadlines++
		field = fieldDeadline + embedded(e.MemberLen)
	}
	if both := field + embedded(e.ValueLen); both <= widestField {
		r.allocated += fit(both)
	} else {
		r.allocated += fit(field+bucketSize) + fit(sds(e.ValueLen))
	}
}

func (r *redisValue) closeNode(overhead int64) {
	r.allocated = r.allocated + overhead + fit(listpackHeader+r.packed)
	r.packed = 0
}

func (r *redisValue) list() int64 {
	if r.allocated == 0 && r.packed <= listNodeBytes {
		return fit(listpackHeader + r.packed)
	}
	r.closeNode(listNode)
	return listHeader + r.allocated
}

func (r *redisValue) compact(of rdb.Type) int64 {
	switch {
	case of == rdb.Set && r.integers == r.count:
		width := int64(1) << bits.Len(uint(max(r.intBits, 16)-1)) / 8
		return fit(intsetHeader + r.count*width)
	case r.deadlines > 0:
		return timedHeader + fit(listpackHeader+r.packed+r.deadlines*intEntry(math.MaxInt64)+(r.count-r.deadlines)*intEntry(0))
	}
	return fit(listpackHeader + r.packed)
}

func (r *redisValue) table(of rdb.Type) int64 {
	buckets := int64(1) << bits.Len64(uint64(max(r.count, 4)-1))
	// At the loads that occur, about 0.38 of the load is the share of elements that collide.
	load := float64(r.count) / float64(buckets)
	size := tableHeader + buckets*bucketSize + int64(0.38*load*float64(r.count))*chainLink + r.allocated
	switch {
	case of == rdb.ZSet:
		size += skipListHeader
	case r.deadlines > 0:
		size += timedHeader + r.deadlines*deadlineIndex
	}
	return size
}
