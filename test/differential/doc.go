// Package differential sends the same random commands to Cairn and to Redis 8.8,
// and compares replies, encodings and data, while Cairn takes snapshots and is killed.
//
//	go test ./test/differential -run TestDifferential/hash
//	go test ./test/differential -run TestDifferential/hash -seed 100 -seeds 20 -steps 5000
//	go test ./test/differential -run TestDifferential/hash -self
//
// The last compares Redis with Redis: a failure there is the generator's fault.
//
// TestValkeysCommands compares the commands that only Valkey has with Valkey.
//
// TestLua sends both servers programs from package luagrammar, and takes -programs in place of -steps.
//
// The same commands go to a Cairn with real replicas, which must apply its stream and hold its data.
//
// The commands come from package generator. One in twelve is spoiled: it loses an argument, gains one, has one
// replaced by junk, or is put in lower case. Some run inside MULTI. Half of the
// runs have tiny encoding thresholds. Random replies (SPOP and its kin), SCAN,
// DUMP, the order of hash tables and times to live are understood without
// markers. Keep clear of what else depends on the clock: short times to live,
// generated stream ids, and blocking for longer than 0.001 seconds.
package differential
