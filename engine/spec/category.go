package spec

import "cmp"

// Category is a set of ACL categories.
type Category uint32

// The categories, in Redis's order.
const (
	KeyspaceCategory Category = 1 << iota
	ReadCategory
	WriteCategory
	SetCategory
	SortedSetCategory
	ListCategory
	HashCategory
	StringCategory
	BitmapCategory
	HyperLogLogCategory
	GeoCategory
	StreamCategory
	PubSubCategory
	AdminCategory
	FastCategory
	SlowCategory
	BlockingCategory
	DangerousCategory
	ConnectionCategory
	TransactionCategory
	ScriptingCategory
)

// Names lists the categories, without their @.
func (c Category) Names() []string {
	return namesOfBits(uint64(c), "keyspace read write set sortedset list hash string bitmap hyperloglog geo stream "+
		"pubsub admin fast slow blocking dangerous connection transaction scripting")
}

// Categorize returns a command's ACL categories: its own or else its group's, and those that its flags imply.
func Categorize(own Category, group Group, flags Flag) Category {
	all := cmp.Or(own, groups[group].category)
	for flag, category := range map[Flag]Category{
		Write: WriteCategory, Admin: AdminCategory | DangerousCategory, PubSub: PubSubCategory,
		Fast: FastCategory, Blocking: BlockingCategory,
	} {
		if flags&flag != 0 {
			all |= category
		}
	}
	if flags&ReadOnly != 0 && all&ScriptingCategory == 0 {
		all |= ReadCategory
	}
	if all&FastCategory == 0 {
		all |= SlowCategory
	}
	return all
}
