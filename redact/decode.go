package redact

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
	"unicode/utf16"
	"unicode/utf8"
)

// maxNesting bounds how many times text may be found inside text.
const maxNesting = 48

// layer is text with one level of escapes undone.
type layer struct {
	buf    []byte
	shifts []shift
}

// shift pairs the offsets just after one escape, as decoded and as written.
type shift struct{ decoded, raw int32 }

// quoting says how to write the quotes that turn a JSON number into a string:
// unquoted, quoted, one more for each level of backslashes, or percentQuoted.
type quoting uint8

const (
	unquoted      quoting = 0
	quoted        quoting = 1
	percentQuoted quoting = 255
)

// text scans b, which may be JSON, prose, or prose with JSON in it.
func (s *scanner) text(b []byte, f field) {
	if len(b) == 0 || f == kept || s.err != nil {
		return
	}
	if f == payload {
		f = none
	}
	present := ^class(0)
	if len(b) <= 48 {
		present = classesOf(b)
		if len(s.rules.patterns) == 0 && s.nesting > 0 && isHarmless(b, present, f) {
			return
		}
	}
	if s.nesting++; s.nesting > maxNesting {
		s.err = ErrTooDeep
	} else if present&cOpen == 0 && b[0] != '"' && b[0] != ',' {
		s.encoded(b, f, present)
	} else {
		s.mixed(b, f, present)
	}
	s.nesting--
}

// isHarmless quickly dismisses the short values that most JSON is made of.
func isHarmless(b []byte, present class, f field) bool {
	switch {
	case present&(cSpace|cHigh|cEncoded|cOpen|cAt) != 0 || f != none && f <= pin && f != city:
		return false
	case present&(cDigit|cMark) == 0: // a word or an identifier
		return len(b) < 16 && (present&(cUpper|cJoin) == 0 || f == label || f == city)
	case f == evidence:
		return len(b) < 13 && present&cLower == 0
	}
	// A few digits, or a date or a time.
	return present&cLower == 0 && (len(b) < 7 && present&cDigit != 0 || len(b) == 8 && b[2] == ':' || len(b) >= 10 && len(b) <= 25 && b[4] == '-' && b[7] == '-' && (len(b) == 10 || b[10] == 'T'))
}

// mixed gives each JSON value in b to structure, and the rest to encoded.
func (s *scanner) mixed(b []byte, f field, present class) {
	done := 0
	if start, _ := trim(b, 0, len(b)); opensDocument(b[start:], f) {
		if end := s.structure(b, start, f); end > start+1 {
			done, f = end, f.inside()
		}
	}
	if done == 0 && (f == secret || f == custom) { // any brackets are part of the value
		s.encoded(b, f, present)
		return
	}
	for i := done; done < len(b); {
		start, end := len(b), len(b)
		if n := bytes.IndexByte(b[i:], '{'); n >= 0 {
			if i += n + 1; !opensMember(b[i:]) {
				continue
			}
			start = i - 1
		}
		if skipBlank(b[:start], done) < start {
			mark := len(s.edits)
			s.encoded(b[done:start], f, present)
			s.shift(mark, done)
		}
		if start < len(b) {
			end = s.structure(b, start, f.inside())
		}
		done, i = end, end
	}
}

// inside returns what a key still says of text that is only part of its value.
func (f field) inside() field {
	if f == custom {
		return f
	}
	return none
}

// encoded scans prose, after undoing any escapes in it.
func (s *scanner) encoded(b []byte, f field, present class) {
	if s.nesting == 1 {
		s.loose += len(b)
	}
	if present&cEncoded == 0 || !hasEscape(b) {
		s.prose(b, f)
		return
	}
	l := s.nextLayer()
	l.decodeProse(b)
	mark := len(s.edits)
	s.descend(l, f)
	s.escapeQuotes(mark, len(s.edits) > mark && !bytes.Contains(b, []byte("%22")))
}

func (s *scanner) nextLayer() *layer {
	if s.depth == len(s.layers) {
		s.layers = append(s.layers, &layer{})
	}
	l := s.layers[s.depth]
	l.buf, l.shifts = l.buf[:0], l.shifts[:0]
	return l
}

// descend scans the layer that nextLayer gave, and maps its edits back.
func (s *scanner) descend(l *layer, f field) {
	if s.decodeBudget -= len(l.buf); s.decodeBudget < 0 {
		s.err = ErrTooDeep
		return
	}
	mark := len(s.edits)
	s.depth++
	s.recall(l.buf, f)
	s.depth--
	for i := mark; i < len(s.edits); i++ {
		e := &s.edits[i]
		e.start, e.end = l.rawOffset(e.start), l.rawOffset(e.end)
	}
}

// escapeQuotes notes that the edits from mark on are one layer further in, so
// that any quotes they add need backslashes, or else percent-encoding.
func (s *scanner) escapeQuotes(mark int, backslashes bool) {
	for i := mark; i < len(s.edits); i++ {
		switch e := &s.edits[i]; {
		case e.quoting == unquoted || e.quoting == percentQuoted:
		case backslashes && e.quoting < 24:
			e.quoting++
		default:
			e.quoting = percentQuoted
		}
	}
}

// shiftsUpTo counts the escapes that end at or before a decoded offset.
func (l *layer) shiftsUpTo(decoded int32) int {
	return sort.Search(len(l.shifts), func(i int) bool { return l.shifts[i].decoded > decoded })
}

func (l *layer) rawOffset(decoded int32) int32 {
	n := l.shiftsUpTo(decoded)
	if n == 0 {
		return decoded
	}
	return l.shifts[n-1].raw + decoded - l.shifts[n-1].decoded
}

// wasPercentEncoded reports whether s.b[i] was written as %XX.
func (s *scanner) wasPercentEncoded(i int) bool {
	if s.depth == 0 {
		return false
	}
	l := s.layers[s.depth-1]
	at := int32(cap(l.buf) - cap(s.b) + i) // s.b is a slice of l.buf
	return l.rawOffset(at+1)-l.rawOffset(at) == 3
}

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// firstOf flags, among others after it, the first byte of x that is in a or b.
func firstOf(x, a, b uint64) uint64 {
	a, b = x^a, x^b
	return ((a-ones)&^a | (b-ones)&^b) & highs
}

// plainLen returns the offset of the first quote or backslash, or len(b).
func plainLen(b []byte, quote byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 {
		if hit := firstOf(binary.LittleEndian.Uint64(b[i:i+8]), uint64(quote)*ones, '\\'*ones); hit != 0 {
			return i + bits.TrailingZeros64(hit)>>3
		}
	}
	for i < len(b) && b[i] != quote && b[i] != '\\' {
		i++
	}
	return i
}

// decodeString decodes b up to its closing quote, whose offset it returns, or
// to its end.
func (l *layer) decodeString(b []byte, quote byte) int {
	const chunk = 2048
	for i := 0; ; {
		l.buf, l.shifts = slices.Grow(l.buf, chunk+utf8.UTFMax), slices.Grow(l.shifts, chunk/2+1)
		i = l.decodeShort(b[:min(i+chunk, len(b))], i, quote)
		for stop := i + 8; ; { // the rare escapes, and the last few bytes
			if i >= len(b) || b[i] == quote {
				return i
			}
			if i >= stop {
				break
			}
			r, size := longEscape(b[i:])
			if b[i] == '\\' && i+1 < len(b) && shortEscapes[b[i+1]] != 0 {
				r, size = rune(shortEscapes[b[i+1]]), 2
			}
			if size == 0 {
				l.buf, i = append(l.buf, b[i]), i+1
				continue
			}
			l.buf, i = utf8.AppendRune(l.buf, r), i+size
			l.shifts = append(l.shifts, shift{int32(len(l.buf)), int32(i)})
		}
	}
}

// decodeShort is decodeString's inner loop, for which there must be room. It
// copies eight bytes at a time, and steps back at an escape of two bytes. It
// returns at anything else, or near the end of b.
func (l *layer) decodeShort(b []byte, i int, quote byte) int {
	buf, shifts := l.buf[:cap(l.buf)], l.shifts[:cap(l.shifts)]
	n, count, quotes := len(l.buf), len(l.shifts), uint64(quote)*ones
	for i+9 <= len(b) {
		x := binary.LittleEndian.Uint64(b[i : i+8])
		binary.LittleEndian.PutUint64(buf[n:n+8], x)
		hit := firstOf(x, quotes, '\\'*ones)
		if hit == 0 {
			i, n = i+8, n+8
			continue
		}
		plain := bits.TrailingZeros64(hit) >> 3
		i, n = i+plain, n+plain
		c := shortEscapes[b[i+1]]
		if b[i] != '\\' || c == 0 {
			break
		}
		buf[n] = c
		i, n = i+2, n+1
		shifts[count] = shift{int32(n), int32(i)}
		count++
	}
	l.buf, l.shifts = buf[:n], shifts[:count]
	return i
}

var shortEscapes = [256]byte{'"': '"', '\'': '\'', '\\': '\\', '/': '/', 'n': '\n', 'r': '\r', 't': '\t', 'b': '\b', 'f': '\f'}

// longEscape reads \u00e9, a surrogate pair, or Python's \xe9.
func longEscape(b []byte) (r rune, size int) {
	if len(b) < 4 || b[0] != '\\' {
		return 0, 0
	}
	if r, ok := hexValue(b[2:], 2); ok && b[1] == 'x' {
		return r, 4
	}
	r, ok := hexValue(b[2:], 4)
	if !ok || b[1] != 'u' {
		return 0, 0
	}
	if utf16.IsSurrogate(r) && len(b) >= 12 && b[6] == '\\' && b[7] == 'u' {
		if low, _ := hexValue(b[8:], 4); utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), 12
		}
	}
	return r, 6
}

func hexValue(b []byte, digits int) (r rune, ok bool) {
	if len(b) < digits {
		return 0, false
	}
	for _, c := range b[:digits] {
		if !is(c, cHex) {
			return 0, false
		}
		r = r<<4 | rune(c&0xf+9*(c>>6))
	}
	return r, true
}

func hasEscape(b []byte) bool {
	for _, lead := range []byte("\\%&\xc2\xe2\xef") {
		for i := 0; ; i++ {
			n := bytes.IndexByte(b[i:], lead)
			if n < 0 {
				break
			}
			i += n
			if _, size := proseEscape(b[i:]); size > 0 {
				return true
			}
		}
	}
	return false
}

func (l *layer) decodeProse(b []byte) {
	l.buf = slices.Grow(l.buf, len(b))
	done := 0
	for i := 0; i < len(b); i++ {
		if !is(b[i], cEncoded) {
			continue
		}
		r, size := proseEscape(b[i:])
		if size == 0 {
			continue
		}
		l.buf = append(l.buf, b[done:i]...)
		if r != invisible {
			l.buf = utf8.AppendRune(l.buf, r)
		}
		done = i + size
		i = done - 1
		l.shifts = append(l.shifts, shift{int32(len(l.buf)), int32(done)})
	}
	l.buf = append(l.buf, b[done:]...)
}

// invisible is what a character decodes to when it is better left out.
const invisible rune = -1

// proseEscape reads the escape that opens b, if any: a backslash, percent or
// HTML escape, or a typographic stand-in for an ASCII character.
func proseEscape(b []byte) (r rune, size int) {
	if len(b) < 2 {
		return 0, 0
	}
	switch b[0] {
	case '\\':
		if c := shortEscapes[b[1]]; c != 0 && c != '\b' && c != '\f' {
			return rune(c), 2
		}
		return longEscape(b)
	case '%':
		return percentEscape(b)
	case '&':
		return htmlEscape(b)
	}
	switch r, size = utf8.DecodeRune(b); {
	case r >= '！' && r <= '～' && r != '＂' && r != '＼':
		return r - '！' + '!', size
	case r == '\u00a0' || r == '\u202f' || r >= '\u2002' && r <= '\u200a':
		return ' ', size
	case r >= '\u2010' && r <= '\u2012' || r == '\u2212':
		return '-', size
	case r == '–' && len(b) > size && isDigit(b[size]):
		return '-', size
	case r == '’' && len(b) > size && isUpper(b[size]): // O’Brien
		return '\'', size
	case r == '\u00ad' || r >= '\u200b' && r <= '\u200f' || r >= '\u202a' && r <= '\u202e' || r == '\u2060' || r == '\ufeff':
		return invisible, size
	}
	return 0, 0
}

// percentEscape reads one printable character, of one to four %XX.
func percentEscape(b []byte) (r rune, size int) {
	var encoded [utf8.UTFMax]byte
	for n := 0; n < len(encoded) && size < len(b) && b[size] == '%'; n++ {
		c, ok := hexValue(b[size+1:], 2)
		if !ok {
			break
		}
		encoded[n], size = byte(c), size+3
		if r, _ := utf8.DecodeRune(encoded[:n+1]); r != utf8.RuneError && (r >= ' ' || r == '\n') {
			return r, size
		} else if c < utf8.RuneSelf {
			break
		}
	}
	return 0, 0
}

var htmlNames = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\'', "nbsp": ' ', "commat": '@'}

func htmlEscape(b []byte) (r rune, size int) {
	end := bytes.IndexByte(b[:min(len(b), 9)], ';')
	switch {
	case end < 3:
	case b[1] != '#':
		r = htmlNames[string(b[1:end])]
	case b[2]|0x20 == 'x':
		r, _ = hexValue(b[3:], end-3)
	case countDigits(b[2:end]) == end-2:
		r = rune(atoi(b[2:end]))
	}
	if r < ' ' {
		return 0, 0
	}
	return r, end + 1
}
