package names

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Shape is how a token is written.
type Shape uint8

// The shapes. Those from Lower on are words.
const (
	edge    Shape = iota // stands beyond either end of the line
	mark                 // punctuation, or text in a script without case
	number               // begins with a digit
	Ident                // letters with digits or underscores
	Lower                // ann
	Title                // Ann
	Upper                // ANN
	Mixed                // McAnn
	Initial              // A
)

// Token is a word, a number or a mark.
type Token struct {
	Hash       uint64 // of the folded spelling
	Start, End int32
	traits     Traits
	// Score is the log-odds that the token is part of a name, in units of
	// 1/Scale, or Never.
	Score  int16
	Shape  Shape
	glued  bool // no space before it
	looked bool // traits is filled
}

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
	prime = 0x9e3779b97f4a7c15
)

func mix(h, x uint64) uint64 {
	h = (h ^ x) * prime
	return h ^ h>>29
}

// Fold appends word in lower case and without accents, so that "José", "JOSE"
// and "jose" are one word.
func Fold(dst, word []byte) []byte {
	for i := 0; i < len(word); {
		if c := word[i]; c < utf8.RuneSelf {
			if c-'A' < 26 {
				c += 'a' - 'A'
			}
			dst = append(dst, c)
			i++
			continue
		}
		r, size := utf8.DecodeRune(word[i:])
		if r < 0x530 || r >= 0x1e00 && r < 0x2000 { // Latin, Greek and Cyrillic
			if parts := norm.NFD.Properties(word[i:]).Decomposition(); parts != nil {
				r, _ = utf8.DecodeRune(parts)
			}
		}
		if !isAccent(r) {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		i += size
	}
	return dst
}

func isAccent(r rune) bool { return r >= 0x300 && r < 0x370 }

// Hash returns the hash under which the lexicon keeps word, however it is cased.
func Hash(word []byte) uint64 {
	var buf [64]byte
	folded := Fold(buf[:0], word)
	var h uint64
	for len(folded) > 0 {
		var chunk [8]byte
		folded = folded[copy(chunk[:], folded):]
		h = mix(h, binary.LittleEndian.Uint64(chunk[:]))
	}
	return h
}

// load reads eight bytes, with zeros past the end.
func load(b []byte, i int) uint64 {
	if i+8 <= len(b) {
		return binary.LittleEndian.Uint64(b[i:])
	}
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b[len(b)-8:]) >> (8 * uint(i+8-len(b)))
	}
	var chunk [8]byte
	copy(chunk[:], b[i:])
	return binary.LittleEndian.Uint64(chunk[:])
}

// leadingLetters counts the ASCII letters that open x, and masks them.
func leadingLetters(x uint64) (n int, mask uint64) {
	low := (x | 0x20*ones) &^ highs
	others := ^((low + (0x80-'a')*ones) &^ (low + (0x7f-'z')*ones) &^ x) & highs
	n = bits.TrailingZeros64(others) >> 3
	return n, 1<<(8*uint(n)) - 1
}

// tokenize appends the tokens of line. Plain ASCII words, which are most of
// any text, are measured, cased and hashed eight bytes at a time.
func tokenize(tokens []Token, line []byte) []Token {
	glued := false
	for i := 0; i < len(line); {
		c := line[i]
		if c <= ' ' {
			glued = false
			i++
			continue
		}
		x := load(line, i)
		n, mask := leadingLetters(x)
		capitals := ^x & mask & (0x20 * ones)
		hash := mix(0, (x|0x20*ones)&mask)
		if n == 8 {
			x = load(line, i+8)
			if more, mask := leadingLetters(x); more > 0 {
				n, hash = n+more, mix(hash, (x|0x20*ones)&mask)
				capitals |= ^x & mask & (0x20 * ones) << 1
			}
		}
		end, shape := i+n, Lower+Shape(capitals>>5&1)
		switch {
		case n == 0 && !continuesWord[c] || c == '\'':
			end, shape, hash = i+1, mark, uint64(c)
		case capitals > 0x20 || n == 1 && capitals != 0 || end < len(line) && continuesWord[line[end]]:
			end, shape, hash = unusualToken(line, i)
		}
		tokens = append(tokens, Token{Hash: hash, Start: int32(i), End: int32(end), Score: Never, Shape: shape, glued: glued})
		glued = end >= len(line) || line[end] != ' '
		i = end
		if !glued {
			i++
		}
	}
	return tokens
}

var continuesWord = func() (t [256]bool) {
	for c := range t {
		t[c] = c >= utf8.RuneSelf || c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
	}
	return t
}()

// unusualToken reads the token at line[start], whatever its script and case.
func unusualToken(line []byte, start int) (end int, shape Shape, hash uint64) {
	var upper, lower, other int
	end = start
scan:
	for end < len(line) {
		r, size := utf8.DecodeRune(line[end:])
		switch {
		case r > 0x2000:
			break scan
		case unicode.IsLower(r):
			lower++
		case unicode.IsUpper(r):
			upper++
		case r == '_' || r >= '0' && r <= '9':
			other++
		case r == '\'' && end == start+1 && bytes.IndexByte([]byte("ODL"), line[start]) >= 0 && load(line, end+1)&0xff-'A' < 26:
			upper-- // O'Brien is cased as Brien is
		case !isAccent(r):
			break scan
		}
		end += size
	}
	first, size := utf8.DecodeRune(line[start:])
	switch {
	case end == start:
		return start + size, mark, uint64(min(first, 0x2e80)) // the rest of Unicode is one mark
	case first >= '0' && first <= '9':
		return end, number, '0'
	case other > 0:
		return end, Ident, '_'
	case upper == 0:
		shape = Lower
	case lower == 0 && upper == 1:
		shape = Initial
	case lower == 0:
		shape = Upper
	case upper == 1 && unicode.IsUpper(first):
		shape = Title
	default:
		shape = Mixed
	}
	return end, shape, Hash(line[start:end])
}
