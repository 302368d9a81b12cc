package elements

import "slices"

// SortFirst returns the n least of the items in order. It overwrites the
// others, and takes little more than a comparison for each.
func SortFirst[T any](items []T, n int, compare func(a, b T) int) []T {
	kept := len(items)
	if n == 0 {
		return nil
	}
	if n < len(items)/4 {
		slices.SortFunc(items[:n], compare)
		kept = n
		for _, item := range items[n:] {
			if compare(item, items[n-1]) >= 0 {
				continue
			}
			items[kept] = item
			kept++
			if kept == 2*n {
				slices.SortFunc(items[:kept], compare)
				kept = n
			}
		}
	}
	slices.SortFunc(items[:kept], compare)
	return items[:n]
}
