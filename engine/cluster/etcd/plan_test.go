package etcd

import (
	"strings"
	"testing"
)

func TestWhichChangeComesNext(t *testing.T) {
	// A member is a name and its traits. The first one leads.
	for _, test := range []struct {
		members, spare string
		settled        bool
		want           action
		whom           string
	}{
		{"a", "b", true, rest, ""},
		{"a", "b c", false, addLearner, "b"},
		{"a b:learner", "c", false, addLearner, "c"},
		{"a b:learner c:learner", "", false, promote, "b"},
		{"a b:learner c:learner,down", "", false, rest, ""},
		{"a b c:down", "d", true, rest, ""},
		{"a b c:down,overdue", "", true, rest, ""},
		{"a b c:down,overdue", "d", false, remove, "c"},
		{"a b c:down,lost", "", false, remove, "c"},
		{"a b c d:learner,down,overdue", "", false, remove, "d"},
		{"a b:forgotten c:down", "", false, rest, ""},
		{"a b:forgotten c:down", "", true, remove, "c"},
		{"a:forgotten b c", "", false, abdicate, "a"},
		{"a:forgotten", "b", false, addLearner, "b"},
		{"a b", "", false, rest, ""},
		{"a b", "", true, remove, "b"},
		{"a b c d:down", "", true, remove, "d"},
		{"a b c d e", "f g", true, rest, ""},
	} {
		state := situation{leader: 1, settled: test.settled}
		for i, word := range strings.Fields(test.members) {
			name, traits, _ := strings.Cut(word, ":")
			is := func(trait string) bool { return strings.Contains(traits, trait) }
			state.members = append(state.members, standing{
				seat: seat{Node: name, Member: uint64(i + 1), Learner: is("learner")},
				live: !is("down"), forgotten: is("forgotten"), lost: is("lost"), overdue: is("overdue"),
			})
		}
		for name := range strings.FieldsSeq(test.spare) {
			state.spare = append(state.spare, seat{Node: name})
		}
		if got, whom := state.plan(); got != test.want || whom.Node != test.whom {
			t.Errorf("%+v gives action %d on %q", test, got, whom.Node)
		}
	}
}
