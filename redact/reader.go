package redact

import (
	"bytes"
	"unicode/utf8"
)

// reader looks around in plain text. Its methods take any offset, and its
// backward looks are bounded, which keeps a scan linear.
type reader struct{ b []byte }

// at returns the byte at i, or 0 outside the text.
func (r *reader) at(i int) byte {
	if uint(i) < uint(len(r.b)) {
		return r.b[i]
	}
	return 0
}

func (r *reader) hasAt(i int, text string) bool {
	return i >= 0 && i+len(text) <= len(r.b) && string(r.b[i:i+len(text)]) == text
}

// hasFoldAt is hasAt without regard to case.
func (r *reader) hasFoldAt(i int, text string) bool {
	if text != "" && isLetter(text[0]) && r.at(i)|0x20 != text[0]|0x20 {
		return false
	}
	return i >= 0 && i+len(text) <= len(r.b) && bytes.EqualFold(r.b[i:i+len(text)], []byte(text))
}

// skip returns the end of the run of class c that starts at i.
func (r *reader) skip(i int, c class) int {
	b := r.b
	for uint(i) < uint(len(b)) && classes[b[i]]&c != 0 {
		i++
	}
	return i
}

// skipBack returns the start of the run of class c that ends at i, looking at
// no more than most bytes.
func (r *reader) skipBack(i int, c class, most int) int {
	b := r.b
	for stop := max(i-most, 0); i > stop && classes[b[i-1]]&c != 0; {
		i--
	}
	return i
}

func (r *reader) skipSpacesBack(i int) int { return r.skipBack(i, cSpace, 40) }

// skipSpaces is bounded, as it is called again and again near one place.
func (r *reader) skipSpaces(i int) int {
	for stop := i + 80; i < stop && is(r.at(i), cSpace); {
		i++
	}
	return i
}

// wordEnd returns the end of the word at i, in any alphabet that has spaces.
func (r *reader) wordEnd(i int) int {
	for stop := i + 64; i < stop; {
		n := letterLen(r.b, i)
		if n == 0 {
			break
		}
		i += n
	}
	return i
}

// wordStart returns the start of the word that ends at i.
func (r *reader) wordStart(i int) int {
	for stop := max(i-64, 0); i > stop; {
		switch {
		case isLetter(r.b[i-1]):
			i--
		case r.b[i-1] >= utf8.RuneSelf && letterLen(r.b, i-2) == 2:
			i -= 2
		case r.b[i-1] >= utf8.RuneSelf && letterLen(r.b, i-3) == 3:
			i -= 3
		default:
			return i
		}
	}
	return i
}

// endsToken reports whether a value may end at i: no letter or digit follows,
// directly or after a joining mark.
func (r *reader) endsToken(i int) bool {
	c := r.at(i)
	return !isAlnum(c) && (!is(c, cToken) || !isDigit(r.at(i+1)) && (c == '.' || !isLetter(r.at(i+1))))
}

// skipBounded is skip over at most 40 bytes.
func (r *reader) skipBounded(i int, c class) int {
	for stop := i + 40; i < stop && is(r.at(i), c); {
		i++
	}
	return i
}
