// Package generator draws random commands from templates.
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
//	!             next: never spoil this command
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
package generator
