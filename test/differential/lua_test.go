package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
	"github.com/cairn/cairn/test/luagrammar"
	"github.com/cairn/cairn/test/replies"
)

var programs = flag.Int("programs", 150, "how many Lua programs to draw for each grammar and seed")

// luaArgs are the keys and arguments of every program, of which it gets some leading ones.
var luaArgs = strings.Fields("a b c d e f g h i j k")

func TestLua(t *testing.T) {
	for _, name := range luagrammar.Names(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			grammar := luagrammar.Read(t, name)
			redis := harness.StartRedis(t).Client()
			start := harness.StartCairn
			if *self {
				start = harness.StartRedis
			}
			cairn := start(t, "--appendfsync", "no").Client()
			for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { compareLua(t, grammar, seed, cairn, redis) })
			}
		})
	}
}

func compareLua(t *testing.T, grammar luagrammar.Grammar, seed uint64, cairn, redis *harness.Client) {
	compare := func(source string, args ...string) string {
		want := replies.Format(redis.Do(args...))
		if got := replies.Format(cairn.Do(args...)); got != want {
			t.Fatalf("%q\n%s", source, replies.Contrast(got, want))
		}
		return want
	}
	random := rand.New(rand.NewPCG(seed, 0))
	prelude := grammar.Draw(random, "prelude")
	finished := 0
	for range *programs {
		source := grammar.Draw(random, "program")
		if grammar["breaks_lines"] != nil {
			source = breakLines(random, source)
		}
		words := luaArgs[:random.IntN(len(luaArgs))]
		eval := []string{"EVAL", prelude + " " + source, fmt.Sprint(random.IntN(len(words) + 1))}
		if reply := compare(source, append(eval, words...)...); reply[0] != '-' {
			finished++
		}
		spoiled := spoil(random, source)
		compare(spoiled, "SCRIPT", "LOAD", spoiled)
	}
	compare("", "SCRIPT", "FLUSH")
	if finished < *programs/2 {
		t.Errorf("only %d programs ran to their end", finished)
	}
}

// breakLines puts line breaks in place of some spaces, to test the lines that errors name.
func breakLines(random *rand.Rand, source string) string {
	words := strings.Split(source, " ")
	for i := 1; i < len(words); i++ {
		if random.IntN(4) == 0 && !strings.HasPrefix(words[i], "(") {
			words[i] = []string{"\n", "\n", "\r\n", "\r", "\n\r", "--\n", "--[[\n]]"}[random.IntN(7)] + words[i]
		}
	}
	return strings.Join(words, " ")
}

var luaJunk = append(strings.Fields(`and break do else elseif end for function if in local nil not repeat return then until while goto x
	( ) { } [ ] ; : , . .. ... = == ~ ~= # - -- ' " \ \256 \25 [[ ]] [=[ ]=] [= --[[ --[==[ --[= 0x 1e 1e+ 0x1p4 .5 3 @ ::`),
	"\n", "\r", "\n(", "\\\n", "\x00", "\x01", "\f", "\v", "\x7f", "\xe9", "", "", "", "")

// spoil replaces a few bytes, or cuts the source short. The result is only compiled, as it might never end.
func spoil(random *rand.Rand, source string) string {
	for range 1 + random.IntN(2) {
		from := random.IntN(len(source) + 1)
		to := min(from+random.IntN(4), len(source))
		if random.IntN(10) == 0 {
			to = len(source)
		}
		padding := strings.Repeat(" ", random.IntN(2))
		source = source[:from] + padding + luaJunk[random.IntN(len(luaJunk))] + padding + source[to:]
	}
	return source
}
