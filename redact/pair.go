package redact

import (
	"bytes"

	"github.com/contentd/contentd/redact/internal/names"
)

// pairFields are the fields for which prose needs a key to say where the value
// is. Numbers find their own cue.
var pairFields = setOf(person, anyName, role, address, postcode, secret, maybeToken, maybeKey, pin, custom, kept)

// pair reads `key: value` or `key = value` around the separator at i, as in
// YAML, forms, headers, query strings and code. It returns where to go on.
func (s *scanner) pair(i int) int {
	keyEnd := i
	for keyEnd > i-4 && (s.at(keyEnd-1) == ' ' || s.at(keyEnd-1) == '*' || s.at(keyEnd-1) == ']' || isQuote(s.at(keyEnd-1))) {
		keyEnd--
	}
	keyStart := s.skipBack(keyEnd, cToken|cHigh, 64)
	if keyEnd-keyStart < 2 || s.at(i+1) == s.b[i] {
		return i + 1
	}
	info := s.keyInfo(s.b[keyStart:keyEnd])
	if s.at(keyStart-1) == ' ' && s.b[i] == ':' {
		if s.hasAt(keyStart-len(" -u "), " -u ") || s.hasAt(keyStart-len("--user "), "--user ") {
			info.field = secret // curl's user:password
		} else if info.leads || len(s.rules.keys) > 0 {
			info.field = s.labelField(keyStart, keyEnd, info.field)
		}
	}
	if !pairFields.has(info.field) {
		return i + 1
	}
	return max(i+1, s.pairValue(info.field, i))
}

// labelField reads a label of several words, such as "Mot de passe".
func (s *scanner) labelField(start, end int, f field) field {
	for words := 1; words < longestPhrase && f != custom && f != kept && s.at(start-1) == ' ' && s.wordStart(start-1) < start-1; words++ {
		start = s.wordStart(start - 1)
		if longer := s.keyInfo(s.b[start:end]).field; longer != none {
			f = longer
		}
	}
	return f
}

// pairValue reads the value after the separator at sep, and returns its end, or 0.
func (s *scanner) pairValue(f field, sep int) int {
	start := sep + 1
	if s.at(start) == '>' || s.at(start) == '=' { // => and :=
		start++
	}
	if s.hasAt(start, "** ") {
		start += 2
	}
	start = s.skipSpaces(s.skipTags(s.skipSpaces(start)))
	if s.at(start) == '\n' && s.b[sep] == ':' && (f == secret || f == person) && !s.line.isTechnical() {
		// A form may have its answer on the next line, where YAML has another key.
		if next := start + 1; s.at(next) > ' ' && !bytes.ContainsAny(s.b[next:s.lineEnd(next, 64)], ":=") && s.skipSpacesBack(s.skipBack(sep, cLetter|cSpace, 24)) <= s.line.start {
			start = next
		}
	}
	if c := s.at(start); (c == 'b' || c == 'u' || c == '[') && isQuote(s.at(start+1)) {
		start++
	}
	if f == anyName || f == role {
		if s.b[sep] == ':' && isUpper(s.at(start)) {
			if end := s.bareNameEnd(start); s.isListedName(start, end) {
				return s.keyedEnd(person, start, end)
			}
		}
		capital := isUpper(s.at(start)) || isQuote(s.at(start)) && isUpper(s.at(start+1))
		if capital || s.b[sep] == ':' && isLower(s.at(start)) && names.WellKnown(s.b, start) {
			s.line.mayName = true // for the model to judge
		}
		return 0
	}
	if quote := s.at(start); isQuote(quote) {
		if start == sep+1 && s.at(start+1) == ' ' {
			return 0 // it closes a string that ends in a label
		}
		end := s.lineEnd(start+1, 4096)
		if n := bytes.IndexByte(s.b[start+1:end], quote); n >= 0 {
			end = start + 1 + n
		}
		if f == secret && s.hasFoldAt(s.skipBack(s.skipSpacesBack(sep), cToken, 64), string(s.b[start+1:min(end, start+12)])+"_") {
			return 0 // SECRET_KEY = "secret"
		}
		return s.keyedEnd(f, start+1, end)
	}
	if s.at(start) <= ' ' {
		return 0
	}
	switch f {
	case person:
		return s.keyedEnd(f, start, s.bareNameEnd(start))
	case address:
		end := s.fieldEnd(start, sep)
		code := s.b[sep] == '=' && start > sep+1 || bytes.ContainsAny(s.b[start:end], "=_")
		if code || countDigits(s.b[start:end]) == 0 && !s.namesStreet(start, end) {
			return 0
		}
		return s.keyedEnd(f, start, s.addressTail(end))
	case postcode:
		return s.keyedEnd(f, start, max(start, s.postcodeEnd(start)))
	case custom, kept:
		return s.keyedEnd(f, start, s.fieldEnd(start, sep))
	}
	return s.bareSecret(f, sep, start)
}

// skipTags skips the markup, such as </b> or </td><td>, between a label and its value.
func (s *scanner) skipTags(i int) int {
	if !s.hasAt(i, "</") {
		return i
	}
	for range 4 {
		n := bytes.IndexByte(s.b[i:min(i+80, len(s.b))], '>')
		if s.at(i) != '<' || n < 0 || s.hasAt(i, "</p") || s.hasAt(i, "</li") || s.hasAt(i, "</tr") {
			break
		}
		i = s.skipSpaces(i + n + 1)
	}
	return i
}

func (s *scanner) keyedEnd(f field, start, end int) int {
	if s.keyed(f, start, end) {
		return end
	}
	return 0
}

// lineEnd returns the end of the line that i is in, or i+most.
func (s *scanner) lineEnd(i, most int) int {
	end := min(i+most, len(s.b))
	if n := bytes.IndexByte(s.b[i:end], '\n'); n >= 0 {
		return i + n
	}
	return end
}

// fieldEnd returns where an unquoted value of several words ends: at the end of
// its line or sentence, or where the next field begins.
func (s *scanner) fieldEnd(start, sep int) int {
	end, lastComma := s.lineEnd(start, 1024), 0
	for i := start; i < end; i++ {
		switch c := s.b[i]; {
		case oneOf(c, "|;&\t\"<()}*") || s.hasAt(i, "。"),
			c == ' ' && (s.b[sep] == '=' && start == sep+1 && !s.wasPercentEncoded(i) || s.at(i+1) == ' '),
			c == '.' && (i+1 == end || s.at(i+1) == ' ' && i-s.skipBack(i, cAlnum, 8) > 4):
			return i
		case c == ',':
			lastComma = i
		case c == ':' && s.at(i+1) == ' ':
			if lastComma > 0 {
				return lastComma
			}
			return max(start, s.wordStart(i))
		}
	}
	return end
}

// element reads `<key>value<` from the > at i, and returns where to go on.
func (s *scanner) element(i int) int {
	name := s.skipBack(i, cToken, 64)
	open := name - 1
	if s.at(open) == ':' { // a namespace
		open = s.skipBack(open, cToken, 16) - 1
	}
	if s.hasAt(name-2, "</td>") || s.hasAt(name-2, "</th><td") || s.hasAt(name-2, "</dt>") { // the cell may be a label
		end := name - len("</")
		if start := s.wordStart(end); start < end {
			if f := s.labelField(start, end, s.keyInfo(s.b[start:end]).field); pairFields.has(f) {
				return max(i+1, s.pairValue(f, end-1))
			}
		}
	}
	if name == i || s.at(open) != '<' {
		return i + 1
	}
	s.line.codeNearby = max(s.line.codeNearby, 1)
	f := s.keyInfo(s.b[name:i]).field
	if n := bytes.IndexByte(s.b[i:min(i+4096, len(s.b))], '<'); n > 1 && s.at(i+n+1) == '/' {
		return max(i+1, s.keyedEnd(f, i+1, i+n))
	}
	return i + 1
}
