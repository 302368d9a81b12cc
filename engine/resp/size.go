package resp

// HeaderSize is the bytes of an integer that is not negative, or of what starts an aggregate of that length.
func HeaderSize(n int) int {
	size := len("*0\r\n")
	for ; n >= 10; n /= 10 {
		size++
	}
	return size
}

// BulkSize is the bytes that a string of a length takes.
func BulkSize(length int) int { return HeaderSize(length) + length + len("\r\n") }

// RequestSize is the bytes that AppendRequest appends.
func RequestSize(args [][]byte) int {
	size := HeaderSize(len(args))
	for _, arg := range args {
		size += BulkSize(len(arg))
	}
	return size
}
