// Package glob matches bytes against Redis's patterns: ?, *, [set], [^set],
// ranges within a set, and a backslash that quotes the next byte.
package glob

// Match reports whether all of s matches the pattern. It takes at most
// len(pattern) × len(s) steps.
func Match(pattern, s []byte) bool { return match(pattern, s, false) }

// MatchFold is Match without regard to the case of ASCII letters.
func MatchFold(pattern, s []byte) bool { return match(pattern, s, true) }

// match needs to retry only the last star: everything between stars has a
// fixed length, so its earliest match is as good as any later one.
func match[P string | []byte](pattern P, s []byte, fold bool) bool {
	p, i := 0, 0
	afterStar, retryAt := -1, 0
	for i < len(s) {
		if p < len(pattern) {
			if pattern[p] == '*' {
				p++
				if p == len(pattern) {
					return true
				}
				afterStar = p
				retryAt = i
				continue
			}
			if width, ok := matchByte(pattern[p:], s[i], fold); ok {
				p = p + width
				i = i + 1
				continue
			}
		}
		if afterStar < 0 {
			return false
		}
		retryAt++
		p = afterStar
		i = retryAt
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte tests c against the pattern's first term, and gives that term's width.
func matchByte[P string | []byte](pattern P, c byte, fold bool) (width int, ok bool) {
	switch first := pattern[0]; {
	case first == '?':
		return 1, true
	case first == '[':
		return matchSet(pattern, c, fold)
	case first == '\\' && len(pattern) > 1:
		return 2, lower(pattern[1], fold) == lower(c, fold)
	default:
		return 1, lower(first, fold) == lower(c, fold)
	}
}

// matchSet follows Redis in its corners: an unclosed set runs to the end of
// the pattern, a range may be given backwards, and "a-]" is a range.
func matchSet[P string | []byte](pattern P, c byte, fold bool) (width int, ok bool) {
	p := 1
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	for p < len(pattern) && pattern[p] != ']' {
		switch {
		case pattern[p] == '\\' && p+1 < len(pattern):
			ok = ok || pattern[p+1] == c
			p += 2
		case p+2 < len(pattern) && pattern[p+1] == '-':
			ok = ok || inRange(pattern[p], pattern[p+2], c, fold)
			p += 3
		default:
			ok = ok || lower(pattern[p], fold) == lower(c, fold)
			p++
		}
	}
	return min(p+1, len(pattern)), ok != negated
}

func inRange(from, to, c byte, fold bool) bool {
	c = lower(c, fold)
	return lower(min(from, to), fold) <= c && c <= lower(max(from, to), fold)
}

func lower(c byte, fold bool) byte {
	if fold && 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
