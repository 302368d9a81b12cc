package differential

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/test/replies"
)

// scratch is a key that exists in Redis only during a check.
const scratch = "scratch"

// specialCases check the commands that may rightly get another reply from Cairn than from Redis.
var specialCases map[string]func(*pair, command)

func init() { // a plain initializer would refer to itself through pair.run
	specialCases = map[string]func(*pair, command){
		"SCAN": (*pair).scan, "HSCAN": (*pair).scan, "SSCAN": (*pair).scan, "ZSCAN": (*pair).scan,
		"HGETALL": (*pair).wholeHash, "HKEYS": (*pair).wholeHash, "HVALS": (*pair).wholeHash,
		"SRANDMEMBER": sample("SISMEMBER"), "HRANDFIELD": sample("HGET"), "ZRANDMEMBER": sample("ZSCORE"),
		"RANDOMKEY": (*pair).randomKey, "SPOP": (*pair).pop, "DUMP": (*pair).dump,
		"SORT": (*pair).sort, "SORT_RO": (*pair).sort,
	}
}

func (p *pair) scan(c command) {
	p.compare(c, replies.Rule{}, p.cairn.ScanAll(c.args...), p.redis.ScanAll(c.args...))
}

// wholeHash holds Cairn to Redis's order unless that comes from a hash table.
func (p *pair) wholeHash(c command) {
	if string(p.redis.Must("OBJECT", "ENCODING", c.args[1]).Text) != "hashtable" {
		c.marker = "@exact"
	}
	p.exchange(c)
}

// sort leaves out a SORT BY whose key holds another type than its template
// expects: the result may then be in the order of a hash table.
func (p *pair) sort(c command) {
	kind := string(p.redis.Must("TYPE", c.args[1]).Text)
	stray := (kind == "set" || kind == "zset") && !strings.HasPrefix(c.args[1], "k:"+kind)
	if !stray || !slices.Contains(c.args, "BY") {
		p.exchange(c)
	}
}

// sameShape runs a command on both servers and returns Cairn's reply.
func (p *pair) sameShape(c command) resp.Reply {
	got := p.cairn.Do(c.args...)
	p.compare(c, replies.Markers["@shape"], got, p.redis.Do(c.args...))
	return got
}

// leaves returns the scalars in a reply, but for nulls and errors.
func leaves(reply resp.Reply) (all []resp.Reply) {
	if reply.Items == nil && !reply.Null && !reply.IsError() {
		return []resp.Reply{reply}
	}
	for _, item := range reply.Items {
		all = append(all, leaves(item)...)
	}
	return all
}

// sample checks randomly chosen elements by looking each up in Redis.
func sample(lookup string) func(*pair, command) {
	return func(p *pair, c command) {
		width := 1
		if len(c.args) > 3 { // WITHVALUES or WITHSCORES
			width = 2
		}
		seen := map[string]bool{}
		for element := range slices.Chunk(leaves(p.sameShape(c)), width) {
			name := string(element[0].Text)
			if seen[name] && !strings.HasPrefix(c.args[2], "-") {
				p.fail(c.keys(), "%v gave %q twice", c, name)
			}
			seen[name] = true
			found := p.redis.Must(lookup, c.args[1], name)
			if found.Null || replies.Format(found) == ":0" {
				p.fail(c.keys(), "%v gave %q, which is not there", c, name)
			}
			if width == 2 {
				p.compare(c, replies.Rule{}, element[1], found)
			}
		}
	}
}

func (p *pair) randomKey(c command) {
	for _, key := range leaves(p.sameShape(c)) {
		if p.redis.Must("EXISTS", string(key.Text)).Int != 1 {
			p.fail(nil, "RANDOMKEY gave %q, which is not there", key.Text)
		}
	}
}

// pop lets Cairn choose. Redis pops from a copy, to give the shape, and then removes Cairn's choice.
func (p *pair) pop(c command) {
	key := c.args[1]
	got := p.cairn.Do(c.args...)
	p.redis.Must("COPY", key, scratch)
	p.compare(c, replies.Markers["@shape"], got, p.redis.Do(slices.Concat([]string{c.args[0], scratch}, c.args[2:])...))
	p.redis.Must("DEL", scratch)
	for _, member := range leaves(got) {
		if p.redis.Must("SREM", key, string(member.Text)).Int != 1 {
			p.fail(c.keys(), "%v gave %q, which is not there", c, member.Text)
		}
	}
	p.compareEncoding(key, true) // SPOP may rebuild what is left, and SREM never does
}

// dump has Redis load Cairn's payload, and compare it with its own value.
func (p *pair) dump(c command) {
	for _, payload := range leaves(p.sameShape(c)) {
		lifetime := "0"
		if p.redis.Must("TTL", c.args[1]).Int > 0 { // a digest shows whether there is a deadline
			lifetime = "1000000"
		}
		if reply := p.redis.Do("RESTORE", scratch, lifetime, string(payload.Text)); reply.IsError() {
			p.fail(c.keys(), "Redis refuses the result of %v: %s", c, reply.Text)
		}
		digests := p.redis.Must("DEBUG", "DIGEST-VALUE", scratch, c.args[1]).Items
		p.compare(c, replies.Rule{}, digests[0], digests[1])
		p.redis.Must("DEL", scratch)
	}
}
