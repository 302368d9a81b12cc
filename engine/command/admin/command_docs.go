package admin

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/resp"
)

func documentCommands(c *engine.ServerCall) error {
	commands := slices.DeleteFunc(slices.Clone(named(c)), func(cmd *engine.Command) bool { return cmd == nil })
	c.Out.Map(len(commands))
	for _, cmd := range commands {
		document(c.Out, cmd)
	}
	return nil
}

func document(w *resp.Writer, cmd *engine.Command) {
	arguments := parseSyntax(cmd.Syntax)
	w.BulkString(cmd.FullName())
	w.Map(3 + min(len(arguments), 1) + min(len(cmd.Sub), 1))
	w.TextField("summary", cmd.Summary)
	w.TextField("since", cmd.Since)
	w.TextField("group", cmd.Group.String())
	writeArguments(w, arguments)
	if len(cmd.Sub) > 0 {
		w.BulkString("subcommands")
		w.Map(len(cmd.Sub))
		for i := range cmd.Sub {
			document(w, &cmd.Sub[i])
		}
	}
}

// argument is a node of the tree from which redis-cli makes its hints.
type argument struct {
	name, kind, token  string
	optional, multiple bool
	// multipleToken says that the token is repeated with the value.
	multipleToken bool
	parts         []argument
}

func writeArguments(w *resp.Writer, arguments []argument) {
	if len(arguments) == 0 {
		return
	}
	w.BulkString("arguments")
	w.Array(len(arguments))
	for _, arg := range arguments {
		var flags []string
		if arg.optional {
			flags = append(flags, "optional")
		}
		if arg.multiple {
			flags = append(flags, "multiple")
		}
		if arg.multipleToken {
			flags = append(flags, "multiple_token")
		}
		w.Map(2 + min(len(arg.token), 1) + min(len(flags), 1) + min(len(arg.parts), 1))
		w.TextField("name", arg.name)
		w.TextField("type", arg.kind)
		if arg.token != "" {
			w.TextField("token", arg.token)
		}
		if len(flags) > 0 {
			w.BulkString("flags")
			writeWords(w, "", flags)
		}
		writeArguments(w, arg.parts)
	}
}

var spacedBrackets = strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ", "|", " | ")

// parseSyntax reads a row's Syntax: [optional], <one | of these>, repeated ..., KEYWORD and value.
func parseSyntax(syntax string) []argument {
	words := strings.Fields(spacedBrackets.Replace(syntax))
	return parseSequence(&words)
}

func parseSequence(words *[]string) (sequence []argument) {
	for len(*words) > 0 && !slices.Contains([]string{"]", ">", "|"}, (*words)[0]) {
		word := (*words)[0]
		*words = (*words)[1:]
		switch {
		case word == "...":
			sequence = []argument{repeat(join(sequence))}
		case word == "[" || word == "<":
			group := parseChoice(words)
			group.optional = word == "["
			sequence = appendGroup(sequence, group)
		case word == strings.ToUpper(word):
			sequence = append(sequence, argument{name: strings.ToLower(word), kind: "pure-token", token: word})
		case word == "key":
			sequence = append(sequence, argument{name: word, kind: "key"})
		default:
			sequence = append(sequence, argument{name: word, kind: "string"})
		}
	}
	return sequence
}

func repeat(arg argument) argument {
	arg.multiple = true
	arg.multipleToken = arg.token != ""
	return arg
}

// appendGroup makes one repeated argument of "x [x ...]", which is how redis-cli prints such an argument.
func appendGroup(sequence []argument, group argument) []argument {
	for start := range sequence {
		repeated := repeat(join(slices.Clone(sequence[start:])))
		asGroup := repeated
		asGroup.optional = true
		if reflect.DeepEqual(asGroup, group) {
			return append(sequence[:start], repeated)
		}
	}
	return append(sequence, group)
}

// parseChoice reads alternatives up to, and with, their closing bracket.
func parseChoice(words *[]string) argument {
	var choices []argument
	repeats := false
	for end := "|"; end == "|" && len(*words) > 0; {
		before := *words
		choices = append(choices, join(parseSequence(words)))
		read := before[:len(before)-len(*words)]
		repeats = len(read) > 0 && read[len(read)-1] == "..."
		if len(*words) > 0 {
			end, *words = (*words)[0], (*words)[1:]
		}
	}
	if len(choices) == 1 {
		return choices[0]
	}
	choice := argument{name: "choice", kind: "oneof", parts: choices}
	// In "[a | b ...]" it is the choice that is repeated.
	if last := len(choices) - 1; last > 0 && repeats {
		choices[last].multiple, choices[last].multipleToken, choice.multiple = false, false, true
	}
	return choice
}

// join makes one argument of a sequence. A keyword before a value becomes that value's token.
func join(sequence []argument) argument {
	switch {
	case len(sequence) == 1:
		return sequence[0]
	case len(sequence) == 2 && sequence[0].kind == "pure-token" && !sequence[0].optional && sequence[1].token == "" && !sequence[1].optional:
		sequence[1].token = sequence[0].token
		return sequence[1]
	}
	return argument{name: "group", kind: "block", parts: sequence}
}
