package redact

import "bytes"

// lineState is what the pass has noticed in the current line.
type lineState struct {
	start     int
	firstEdit int  // of this text; earlier edits count from another origin
	codeLines int  // in the text so far, with each backtick counted as one
	codeSigns int  // marks that are common in code and rare in prose
	capital   bool // a word begins with one
	mayName   bool // two words in a row do, or a key suggests a name
	unspaced  bool // it has Chinese, Japanese or Korean
	redacted  bool // it has a pseudonym
}

// prose is the one pass over plain text. It skips lower-case letters and most
// marks; each detector looks back from where it stops, and returns where to go on.
func (s *scanner) prose(b []byte, f field) {
	s.b, s.field, s.cued.at = b, f, -1
	s.line, s.table.columns = lineState{firstEdit: len(s.edits)}, 0
	if len(s.rules.patterns) > 0 {
		s.userPatterns()
	}
	if s.keyed(f, 0, len(b)) {
		return
	}
	for i := 0; ; {
		for i+4 <= len(b) && (classes[b[i]]|classes[b[i+1]]|classes[b[i+2]]|classes[b[i+3]])&cStop == 0 {
			i += 4
		}
		for i < len(b) && classes[b[i]]&cStop == 0 {
			i++
		}
		if i >= len(b) {
			s.endLine(len(b))
			return
		}
		switch c := b[i]; {
		case isUpper(c):
			i = s.capital(i)
		case isDigit(c):
			i = s.token(i)
		case c == '\n':
			s.endLine(i)
			i++
			s.line = lineState{start: i, firstEdit: s.line.firstEdit, codeLines: s.line.codeLines}
		case c == '(':
			if i > 0 && is(b[i-1], cToken) {
				s.line.codeSigns++
			}
			i++
		case c == '=':
			s.line.codeSigns++
			i = s.pair(i)
		case c == ':':
			i = s.colon(i)
		case c == '`':
			s.line.codeLines++
			i++
		case c == '@':
			i = s.email(i)
		case c == '>':
			i = s.element(i)
		default:
			s.line.unspaced = s.line.unspaced || s.isUnspaced(i)
			s.line.capital = s.line.capital || startsUpper(b[i:])
			i = s.skip(i, cHigh)
		}
	}
}

func (s *scanner) capital(i int) int {
	end := s.skip(i+1, cLetter)
	before := s.at(i - 1)
	switch {
	case before == '[' && pseudonymLen(s.b[i-1:]) > 0:
		s.line.redacted = true
		return i - 1 + pseudonymLen(s.b[i-1:])
	case before == '-' && s.hasAt(i, "BEGIN "):
		return max(end, s.privateKey(end))
	case end-i >= 16:
		return s.token(i)
	case isAlnum(before):
		return end
	}
	s.line.capital = true
	if s.at(end) == ' ' {
		s.line.mayName = s.line.mayName || isUpper(s.at(end+1))
		if s.b[i] == 'B' {
			return max(end, s.authorization(i, end))
		}
	}
	return end
}

func (s *scanner) colon(i int) int {
	switch next := s.at(i + 1); {
	case next == '/' && s.at(i+2) == '/':
		return max(i+3, s.urlPassword(i+3))
	case is(next, cHex) || next == ':':
		if end := s.ipv6(i); end > 0 {
			return end
		}
	}
	if s.hasAt(i-len("data"), "data") {
		if end := s.dataURL(i); end > 0 {
			return end
		}
	}
	return s.pair(i)
}

// token reads the run of letters, digits and joining marks around i.
func (s *scanner) token(i int) int {
	start, end := s.skipBack(i, cToken, 64), s.skip(i, cToken)
	next := end
	for !isAlnum(s.b[start]) && (s.b[start] != '+' || !isDigit(s.b[start+1])) {
		start++
	}
	for !isAlnum(s.b[end-1]) {
		end--
	}
	if s.at(start-1) == '_' && s.at(start-2) == ']' {
		return next // the rest of an id that spelt out a name
	}
	if s.at(next) == '@' && s.domainEnd(next+1) > 0 {
		return next
	}
	if s.at(next) == '/' || end-start >= 16 {
		if done := s.bareFile(start); done > 0 {
			return max(next, done)
		}
	}
	if end-start >= 16 {
		if done := s.providerKey(start, end); done > 0 {
			return max(next, done)
		}
	}
	if isLetter(s.b[start]) {
		return max(next, s.code(start, end, i))
	}
	return max(next, s.number(start, end))
}

// endLine runs the detectors that need a whole line.
func (s *scanner) endLine(end int) {
	line := s.b[s.line.start:end]
	if len(line) < 2 {
		s.table.columns = 0
		return
	}
	indented := is(line[0], cSpace) || s.line.start > 0 && (line[0] == '+' || isDigit(line[0])) && bytes.Contains(line[:min(len(line), 10)], []byte("  "))
	code := s.line.codeSigns > 0 && (indented || s.line.codeSigns > 1 && s.line.codeSigns*30 > len(line))
	if code {
		s.line.codeLines++
	}
	if s.table.columns > 0 || !code && end < len(s.b) {
		s.tableLine(s.line.start, end)
	}
	if s.line.unspaced {
		s.unspacedLine(s.line.start, end)
	}
	switch {
	case s.field == label || s.field == tool:
	case s.line.mayName, !code && (s.line.capital || !indented):
		s.words(s.line.start, end, code)
	}
}
