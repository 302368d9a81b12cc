// Package transcript checks Cairn against replies recorded from Redis 8.8.
//
// A file in test/testdata/transcripts holds stories. Write the titles and the
// commands; recording fills in the indented lines:
//
//	# A comment.
//	== HSET counts new fields
//	HSET h a 1 "b c" "\x00"
//	    :2
//	HGETALL h
//	    ["a" "1" "b c" "\x00"]
//	    resp3 %["a" "1" "b c" "\x00"]
//
//	go test ./test/transcript -run TestTranscripts/hash -record
//	go test ./test/transcript -run TestTranscripts/hash
//
// valkey.txt is recorded from Valkey. redis-8.10.txt has commands that no peer has, and is written by hand.
//
// Each story runs on an empty server, once in RESP2 and once in RESP3. Cairn is
// then killed and must come back with the same data: from its log the first
// time, from a snapshot the second.
//
// # Arguments
//
//	"a b\n"           Go's escapes
//	'say "a"'         no escapes
//	"ab"*40           repeated
//	[1..600 f# v#]    the words, for each number in place of #
//	$kept             the text of the reply marked @keep
//
// # Markers
//
// Markers stand before a command. Those of replies.Markers loosen the comparison:
// @unordered, @pairs, @seconds, @millis, @shape, @type and @code. KEYS, DUMP, the
// TTL commands, SMEMBERS and the set algebra have theirs by default. The others act:
//
//	@scan     follows the cursor to the end, and sorts what was found
//	@keep     remembers the reply as $kept
//	@2        uses connection 2 (any digit; 1 is the default)
//	@block    sends, and waits until the server counts one more blocked client
//	@send     sends, and does not wait
//	@read     (no command) reads a reply or a pushed message
//	@close    (no command) hangs up, and waits until the server has noticed
//	@sleep 30 waits for as many milliseconds
//	@until    repeats a read until it gets the recorded reply; a @sleep before it must suffice for recording
package transcript
