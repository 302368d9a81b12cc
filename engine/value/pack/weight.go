package pack

// Weight is the number of bytes that e takes in one of Redis's listpacks,
// which decides where Redis ends a node.
func (e Element) Weight() int {
	if n, ok := e.Int(); ok {
		return IntWeight(n)
	}
	return TextWeight(e.Len())
}

// IntWeight is the Weight of an integer.
func IntWeight(n int64) int {
	switch width := IntWidth(n); {
	case uint64(n) < 1<<7:
		return 2
	case uint64(n+1<<12) < 1<<13:
		return 3
	case width <= 4:
		return 2 + width
	}
	return 10
}

// TextWeight counts a header, the text, and their length in groups of 7 bits.
func TextWeight(length int) int {
	if length < 1<<6 {
		return length + 2
	}
	entry := length + 2
	if length >= 1<<12 {
		entry = length + 5
	}
	weight := entry + 1
	for rest := entry >> 7; rest > 0; rest >>= 7 {
		weight++
	}
	return weight
}
