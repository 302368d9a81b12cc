package analyze

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cairn/cairn/rdb"
	"github.com/cairn/cairn/tools/analyze/footprint"
)

func named(name string) *key {
	return &key{Key: rdb.Key{Name: []byte(name)}, Size: footprint.Size{Redis: 50}, of: rdb.String}
}

// counted gives the keys of each pattern; those of an approximate one, negated.
func counted(tr *tree) map[string]int64 {
	found := map[string]int64{}
	for _, p := range tr.finish().leaves(nil) {
		found[string(p.Pattern)] = p.Keys
		if p.Approximate {
			found[string(p.Pattern)] = -p.Keys
		}
	}
	return found
}

func seeded(t *testing.T) (rng *rand.Rand, word func() string) {
	seed := rand.Uint64()
	t.Log("seed", seed)
	rng = rand.New(rand.NewPCG(seed, 0))
	return rng, func() string {
		letters := make([]byte, 10)
		for i := range letters {
			letters[i] = 'g' + byte(rng.IntN(20))
		}
		return string(letters)
	}
}

func TestIDsAreFolded(t *testing.T) {
	const md5 = "d41d8cd98f00b204e9800998ecf8427e"
	for name, want := range map[string]string{
		"": "", ":": ":", "config": "config", "user:42:cart": "user:*:cart", "user_42_cart": "user_*_cart", "order12345": "order*",
		"api:v2/oauth2|7": "api:v2/oauth2|*", "cache::9": "cache::*", "{user:7}:feed": "{user:*}:feed", "n:-5": "n:-*", "n:5]": "n:*]",
		"s:550e8400-e29b-41d4-a716-446655440000": "s:*", "s:abcdefab-abcd-4abc-abcd-abcdefabcdef:x": "s:*:x", "t:deadbeefcafe": "t:*",
		"day:2027-01-02": "day:*", "ip:10.0.0.1": "ip:*", "mail:ann@example.com:inbox": "mail:*:inbox", "job:01ARZ3NDEKTSV4RRFFQ69G5FAV": "job:*",
		"7_feed": "*_feed", "q:" + strings.Repeat("z", 65): "q:*", "a:b:c:d:e:f:g:h:i:j": "a:b:c:d:e:f:g:*", "café:1": "café:*",
		":1:views.decorators.cache.cache_page..GET." + md5 + "." + md5 + ".en-us.UTC": ":*:views.decorators.cache.cache_page..GET.*.en-us.UTC",
		":1:django.contrib.sessions.cached_dbk3x9q2w8e7r6t5y4u1i0opasdfghjklz":        ":*:django.contrib.sessions.cached_*",
		"q:" + strings.Repeat("select ", 30):                                          "q:" + strings.Repeat("select ", 9) + "*", "t:xK-" + strings.Repeat("aZ_9b", 20): "t:*",
	} {
		tr := newTree(":/|")
		tr.add(named(name))
		if counted(tr)[want] != 1 {
			t.Errorf("%q gives %v, want %q", name, counted(tr), want)
		}
	}
}

func TestWordsThatAreIDsAreFolded(t *testing.T) {
	_, word := seeded(t)
	for _, users := range []int64{50, 5000} {
		tr := newTree(":")
		for range users {
			user := word()
			tr.add(named("user:" + user + ":cart"))
			tr.add(named("user:" + user + ":profile"))
			tr.add(named("user:index:1"))
		}
		want := map[string]int64{"user:*:cart": users, "user:*:profile": users, "user:index:*": users}
		if got := counted(tr); !maps.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestALateNamespaceAmongUniqueOnesIsApproximate(t *testing.T) {
	_, word := seeded(t)
	tr := newTree(":")
	for range 2000 {
		tr.add(named(word() + ":1"))
	}
	for range 1000 {
		tr.add(named("late:1"))
	}
	if got := counted(tr); len(got) != 2 || got["late:*"] > -950 || got["*:*"]-got["late:*"] != 3000 {
		t.Errorf("got %v", got)
	}
}

func TestTheTreeStaysSmallAndLosesNoKey(t *testing.T) {
	rng, word := seeded(t)
	for _, fanOut := range []int{4, 60, 100_000} {
		words := make([]string, fanOut)
		for i := range words {
			words[i] = word()
		}
		tr := newTree(":/")
		const keys = 12_000
		for range keys {
			var name string
			for range 1 + rng.IntN(9) {
				name += words[rng.IntN(fanOut)] + string(":/"[rng.IntN(2)])
			}
			tr.add(named(name))
			if tr.nodes > maxNodes {
				t.Fatalf("%d nodes", tr.nodes)
			}
		}
		if root := tr.finish(); root.Keys != keys || size(root)-1 != tr.nodes {
			t.Errorf("%d keys in %d nodes, counted as %d", root.Keys, size(root)-1, tr.nodes)
		}
	}
}

func size(p *Pattern) int {
	n := 1
	for _, child := range p.Children {
		n += size(child)
	}
	return n
}

func TestOnlyASecondThatStandsOutIsCrowded(t *testing.T) {
	var d dueSeconds
	due := func(second int64, keys int) {
		k := named("k")
		for k.Deadline = second * 1000; keys > 0; keys-- {
			d.add(k)
		}
	}
	for second := range int64(secondsPerHour) {
		due(secondsPerHour+second, crowdedSecond)
	}
	due(86400+secondSlots, 10)
	due(86400, 2000)
	f := d.finding()
	if got := fmt.Sprint(len(f.Cases), f.Keys, f.Approximate); got != "1 1990 true" {
		t.Errorf("got %+v", f)
	}
}
