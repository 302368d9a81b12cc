package arena

import "math/bits"

const maxClasses = 128

var classSizes, classBySize = makeClasses()

// makeClasses steps by 4 bytes up to 128 and then by a sixteenth or more, each
// size stretched to use up its page. Sizes above 128 are aligned to 8.
func makeClasses() (sizes [maxClasses]int, bySize [MaxSmall/alignment + 1]uint8) {
	next := 0
	for class, size := 0, 8; size <= MaxSmall; class++ {
		sizes[class] = size
		for ; next <= size/alignment; next++ {
			bySize[next] = uint8(class)
		}
		if size < 128 {
			size += alignment
		} else {
			size = pageSize / (pageSize / ((size + size/24 + 7) &^ 7)) &^ 7
		}
	}
	return sizes, bySize
}

func classOf(size int) uint8 { return classBySize[(size+alignment-1)/alignment] }

// Fit is the size of the block that holds size bytes.
func Fit(size int) int {
	if size <= MaxSmall {
		return classSizes[classOf(size)%maxClasses]
	}
	step := 1 << (bits.Len(uint(size)) - 5)
	return (size + step - 1) &^ (step - 1)
}
