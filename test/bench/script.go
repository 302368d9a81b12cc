//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/cairn/cairn/engine/resp"
)

// A script renders the commands of one operation, written as "SET key:{k} {x64} ; GET key:{k}":
//
//	{k}     the operation's key number
//	{k/8}   that number divided by 8
//	{j}     another key number, drawn evenly
//	{r100}  a random number below 100
//	{d4}    four random digits
//	{x64}   64 random letters
//	{z}     a key number that follows Zipf's law
//	{p}     the trial's payload
//
// The round's variation stretches the letters, and shapes a number that follows a colon.
type script struct {
	commands [][][]piece // by command and argument
	keys     int
	random   *rand.Rand
	letters  []byte
	payload  string
	args     [][]byte
}

type piece struct {
	text  string // literal, if kind is ""
	kind  string
	n     int
	shape shape
}

var piecePattern = regexp.MustCompile(`\{(k/|k|j|r|d|x|z|p)(\d*)\}|.[^{]*`)

var letters = sync.OnceValue(func() []byte {
	random := rand.New(rand.NewPCG(1, 0))
	all := make([]byte, 4<<20)
	for i := range all {
		all[i] = byte('a' + random.IntN(26))
	}
	return all
})

// newScript gives each of a trial's scripts other random numbers, and every contender the same.
func (t *trial) newScript(text string, keys int) *script {
	t.scripts++
	s := &script{keys: keys, payload: t.payload, random: rand.New(rand.NewPCG(1, t.scripts)), letters: letters()}
	for command := range strings.SplitSeq(text, " ; ") {
		var args [][]piece
		for word := range strings.FieldsSeq(command) {
			var pieces []piece
			for _, match := range piecePattern.FindAllStringSubmatch(word, -1) {
				n, _ := strconv.Atoi(match[2]) // absent in literals, {k}, {z} and {p}
				p := piece{text: match[0], kind: match[1], n: n}
				if p.kind == "x" {
					p.n = stretched(n, t.variation.lengths)
				}
				if len(pieces) > 0 && strings.HasSuffix(pieces[len(pieces)-1].text, ":") && p.kind != "d" {
					p.shape = t.variation.shape
				}
				pieces = append(pieces, p)
			}
			args = append(args, pieces)
		}
		s.commands = append(s.commands, args)
	}
	return s
}

// render appends the operation on the given key.
func (s *script) render(dst []byte, key int) []byte {
	for _, command := range s.commands {
		for len(s.args) < len(command) {
			s.args = append(s.args, nil)
		}
		for i, pieces := range command {
			s.args[i] = s.args[i][:0]
			for _, p := range pieces {
				s.args[i] = s.appendPiece(s.args[i], p, key)
			}
		}
		dst = resp.AppendRequest(dst, s.args[:len(command)]...)
	}
	return dst
}

func (s *script) appendPiece(dst []byte, p piece, key int) []byte {
	switch p.kind {
	case "":
		return append(dst, p.text...)
	case "x":
		return append(dst, s.letters[s.random.IntN(len(s.letters)-p.n):][:p.n]...)
	case "p":
		return append(dst, s.payload...)
	case "k/":
		key /= p.n
	case "j":
		key = s.random.IntN(s.keys)
	case "r":
		key = s.random.IntN(p.n)
	case "d":
		lowest := int(math.Pow10(p.n - 1))
		key = lowest + s.random.IntN(9*lowest)
	case "z": // by inverting the distribution function of the continuous law
		const rest = 1 - 0.99
		key = int(math.Pow(s.random.Float64()*(math.Pow(float64(s.keys), rest)-1)+1, 1/rest))
	}
	return p.shape.appendID(dst, key)
}

// firstKey is what a name such as "user:{k}" is for key number 0.
func (t *trial) firstKey(name string) string {
	s := t.newScript(name, 1)
	s.render(nil, 0)
	return string(s.args[0])
}

// A fill runs a script once for each key number below count, in order.
type fill struct {
	count  int
	script string
}

func (t *trial) fill(data ...fill) error {
	for _, f := range data {
		if _, err := t.fillCounting(f); err != nil {
			return fmt.Errorf("%s: %w", f.script, err)
		}
	}
	return nil
}
