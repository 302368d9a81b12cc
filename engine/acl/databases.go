package acl

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine"
	"github.com/cairn/cairn/engine/spec"
)

// databases are those that a selector may use, by Valkey's rules alldbs, resetdbs and db=. The zero value is all.
type databases struct {
	limited bool
	// numbers is sorted, and never changed in place.
	numbers []int
}

var errDatabaseRange = errors.New("The provided database ID is out of range") //nolint:staticcheck // Valkey's wording

// parseDatabases reads what follows db=.
func parseDatabases(list string) (databases, error) {
	var numbers []int
	for item := range strings.SplitSeq(list, ",") {
		number, err := strconv.ParseInt(item, 10, 64)
		if err != nil {
			return databases{}, errSyntax
		}
		if number < 0 || number > math.MaxInt32 {
			return databases{}, errDatabaseRange
		}
		numbers = append(numbers, int(number))
	}
	slices.Sort(numbers)
	return databases{limited: true, numbers: slices.Compact(numbers)}, nil
}

// rule is empty for all databases, so that Redis can read the line of a user who is not limited.
func (d databases) rule() string {
	switch {
	case !d.limited:
		return ""
	case len(d.numbers) == 0:
		return "resetdbs"
	}
	items := make([]string, len(d.numbers))
	for i, number := range d.numbers {
		items[i] = strconv.Itoa(number)
	}
	return "db=" + strings.Join(items, ",")
}

func (d databases) has(number int) bool {
	_, found := slices.BinarySearch(d.numbers, number)
	return found
}

// check judges the selected database, if the command uses it, and then those that the arguments name.
func (d databases) check(r Request) Verdict {
	if !d.limited {
		return Verdict{}
	}
	if r.Command.FullName() == "flushall" || usesSelected(r.Command) && !d.has(r.DB) {
		return Verdict{Reason: ByDatabase}
	}
	for _, at := range databaseArgs(r) {
		// The command itself refuses what is no database.
		number, err := spec.Database(r.Args[at], r.Databases)
		if err == nil && !d.has(number) {
			return Verdict{ByDatabase, at}
		}
	}
	return Verdict{}
}

func usesSelected(cmd *engine.Command) bool {
	const aboutData = spec.KeyspaceCategory | spec.ReadCategory | spec.WriteCategory
	if cmd.FullName() == "swapdb" {
		return false
	}
	// The keys of sharded pub/sub are channels.
	return cmd.Categories&aboutData != 0 || len(cmd.Keys) > 0 && cmd.Categories&spec.PubSubCategory == 0
}

// databaseArgs are the indexes of the arguments that name a database.
func databaseArgs(r Request) (indexes []int) {
	switch r.Command.FullName() {
	case "select":
		return []int{1}
	case "swapdb":
		return []int{1, 2}
	case "move":
		return []int{2}
	case "copy":
		for at := 3; at+1 < len(r.Args); at++ {
			if spec.Is(r.Args[at], "DB") {
				indexes = append(indexes, at+1)
			}
		}
	}
	return indexes
}
