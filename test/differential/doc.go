// Package differential sends the same random commands to Cairn and to Redis 8.8,
// and compares replies, encodings and data, while Cairn takes snapshots and is killed.
//
//	go test ./test/differential -run TestDifferential/hash
//	go test ./test/differential -run TestDifferential/hash -seed 100 -seeds 20 -steps 5000
//	go test ./test/differential -run TestDifferential/hash -self
//
// The last compares Redis with Redis: a failure there is the generator's fault.
//
// A family's generator is a file in test/testdata/generators, of words and templates:
//
//	field = (f<0..9>|<int>)
//	5x HSET <hash> {<field> <value>}*
//	HEXPIRE <hash> <seconds> [NX|XX] FIELDS # {<field>}
//
// In them:
//
//	5x            first on a line: five times as likely
//	!             next: never spoil this command (see below)
//	@pairs        next: a marker of replies.Markers, or @realign if Redis's encoding is a matter of chance
//	(a|b c)       one of these
//	[a|b c]       one of these, or nothing
//	{a b}         one to three times; {a b}* now and then enough to pass an encoding threshold
//	#             how many times the next {} repeats
//	{a}=          as many times as the {} before
//	A ; B         several commands
//	<-5..5>       an integer; it joins the text around it, as in u<1..63>
//	<x60..70>     that many letters
//	<name>        a word of this file or of common.txt; <^name> is its latest value again
//	<seconds>     a long time to live that never comes twice, and <millis> likewise
//	<dump>        Redis's DUMP of some key, and <libraries> its FUNCTION DUMP
//	"\x00" 'a|b'  literal text, with and without Go's escapes
//
// One command in twelve is spoiled: it loses an argument, gains one, has one
// replaced by junk, or is put in lower case. Some run inside MULTI. Half of the
// runs have tiny encoding thresholds. Random replies (SPOP and its kin), SCAN,
// DUMP, the order of hash tables and times to live are understood without
// markers. Keep clear of what else depends on the clock: short times to live,
// generated stream ids, and blocking for longer than 0.001 seconds.
package differential
