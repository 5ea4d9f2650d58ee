package redact

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/contentd/contentd/redact/internal/names"
)

// providerKeys are the prefixes by which services mark their credentials, with
// the fewest characters that follow.
var providerKeys = []struct {
	name, prefixes string
	rest           int
}{
	{"model provider's key", "sk- gsk_ xai- pplx- r8_ hf_ nvapi- fw_ csk- tvly- pcsk_ lsv2_ ABSK bedrock-api-key-", 20},
	{"payment provider's key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_ sq0atp- sq0csp- rzp_live_ shpat_ shpss_ shpca_ shppa_", 10},
	{"AWS access key", "AKIA ASIA ABIA ACCA", 16},
	{"Google credential", "AIza ya29. GOCSPX-", 24},
	{"GitHub or GitLab token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glptt- glrt- gldt-", 20},
	{"Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", 16},
	{"package registry token", "npm_ pypi-Ag rubygems_ dckr_pat_ AKCp", 24},
	{"cloud provider's token", "dop_v1_ doo_v1_ dapi hvs. hvb. LTAI fo1_ nfp_ sbp_ sb_secret_ pscale_ dp.pt. dp.st. tskey- pul- HRKU- vercel_", 20},
	{"service token", "SG. key- xkeysib- re_ sk_ ATATT lin_api_ ntn_ secret_ figd_ PMAK- glsa_ glc_ sntrys_ sntryu_ NRAK- dt0c01. pat-na1- pat-eu1- sl. phx_", 28},
	{"age key", "AGE-SECRET-KEY-1", 50},
}

type keyPrefix struct {
	prefix, name string
	rest         int
}

// keyPrefixes lists the prefixes by their first byte.
var keyPrefixes = sync.OnceValue(func() *[128][]keyPrefix {
	index := new([128][]keyPrefix)
	for _, row := range providerKeys {
		for prefix := range strings.FieldsSeq(row.prefixes) {
			index[prefix[0]] = append(index[prefix[0]], keyPrefix{prefix, row.name, row.rest})
		}
	}
	return index
})

// providerKey reads a long token as a credential, and returns its end, or 0.
func (s *scanner) providerKey(start, end int) int {
	token, name := s.b[start:end], ""
	for _, p := range keyPrefixes()[token[0]] {
		if len(token) >= len(p.prefix)+p.rest && s.hasAt(start, p.prefix) && (!readsAsWords(token[len(p.prefix):]) || p.rest < 16 && countDigits(token) > 2) {
			name = p.name
		}
	}
	switch {
	case name != "":
	case s.hasAt(start, "eyJ") && len(token) >= 30 && bytes.IndexByte(token, '.') > 0:
		name = "JSON web token"
	case s.hasAt(start, "SK") && len(token) == 34 && s.skip(start+2, cHex) == end:
		name = "Twilio key"
	case s.hasAt(start-1, ":AA") && len(token) >= 34 && isDigit(s.at(start-2)):
		name = "Telegram bot token"
	case s.at(start-1) == '/' && len(token) >= 24 && s.at(end) != '/' && isWebhook(s.b[max(start-80, 0):start]):
		name = "webhook secret"
	case s.hasAt(start, "EAA") && len(token) >= 90 && classesOf(token)&cAlnum == cAlnum:
		name = "Facebook token"
	case len(token) > 37 && s.hasAt(start+3, "8Q~"):
		name = "Azure client secret"
	default:
		return 0
	}
	for s.at(end) == '-' || s.at(end) == '_' || s.at(end) == '=' {
		end++
	}
	s.add(secret, start, end, name)
	return end
}

func isWebhook(url []byte) bool {
	return bytes.Contains(url, []byte("hooks.slack.com/")) || bytes.Contains(url, []byte("/api/webhooks/"))
}

// readsAsWords tells sk-learn-compatible-estimator-v2 from a key: a key has a
// long piece that is not a word.
func readsAsWords(token []byte) bool {
	for piece := range bytes.FieldsFuncSeq(token, func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		if len(piece) >= 14 && (!isLower(piece[0]) || len(piece) >= 20) || len(piece) >= 8 && classChanges(piece) >= 3 {
			return false
		}
	}
	return true
}

// classChanges counts the steps between lower case, capitals and digits, apart
// from those into a word of three letters or more.
func classChanges(token []byte) (n int) {
	for i := 1; i < len(token); i++ {
		word := i+2 < len(token) && isLetter(token[i]) && isLower(token[i+1]) && isLower(token[i+2]) || isUpper(token[i-1]) && isLower(token[i]) && i+1 < len(token) && isLower(token[i+1])
		if a, b := classes[token[i-1]]&cAlnum, classes[token[i]]&cAlnum; a != b && a != 0 && b != 0 && !word {
			n++
		}
	}
	return n
}

// privateKey reads the PEM block whose "BEGIN" ends at i. It returns the end of
// its body, which may be cut off, or 0.
func (s *scanner) privateKey(i int) int {
	header := s.b[i:s.lineEnd(i, 48)]
	dashes := bytes.Index(header, []byte("-----"))
	if dashes < 0 || !bytes.Contains(header[:dashes], []byte("PRIVATE KEY")) {
		return 0
	}
	start := i + dashes + len("-----")
	end := start
	for end < len(s.b) && !s.hasAt(end, "-----") && (is(s.b[end], cBase64|cSpace) || bytes.IndexByte([]byte("\n:,."), s.b[end]) >= 0) {
		end++
	}
	if start, end = trim(s.b, start, end); end-start < 16 {
		return 0
	}
	s.add(secret, start, end, "private key")
	return end
}

// authorization reads the credential after the word at start, if that word is
// an HTTP scheme. It returns its end, or 0.
func (s *scanner) authorization(start, end int) int {
	bearer := s.hasAt(start, "Bearer ")
	if !bearer && !s.hasAt(start, "Basic ") {
		return 0
	}
	from, to := end+1, s.secretEnd(end+1)
	token := s.b[from:to]
	if len(token) < 8 || classChanges(token) < 3 && (!bearer || countDigits(token) == 0) || !bearer && (len(token)%4 != 0 || base64Len(token) != len(token)) || pseudonymLen(s.b[from:]) > 0 {
		return 0
	}
	s.add(secret, from, to, "HTTP credential")
	return to
}

// urlPassword reads scheme://user:password@host from the start of its user. It
// returns where to go on, or 0.
func (s *scanner) urlPassword(start int) int {
	colon, at, slash := 0, 0, false
	for i := start; i < min(start+320, len(s.b)) && !s.hasAt(i, "://"); i++ {
		c := s.b[i]
		if (c <= ' ' || c == '"' || c == '<' || c == '/' && (colon == 0 || at > 0 || s.skip(colon+1, cDigit) == i)) && (colon == 0 || !s.wasPercentEncoded(i) || s.wasPercentEncoded(start-1)) {
			break
		}
		switch {
		case c == '[' && pseudonymLen(s.b[i:]) > 0:
			i += pseudonymLen(s.b[i:]) - 1
		case c == ':' && colon == 0:
			colon = i
		case c == '/':
			slash = slash || !s.wasPercentEncoded(i)
		case c == '@' && colon > 0 && (!slash || at == 0):
			at = i
		}
	}
	if at <= colon+1 || s.b[start] == '[' && pseudonymLen(s.b[start:]) == 0 {
		return 0
	}
	if user := bytes.IndexByte(s.b[start:colon], '@'); user > 0 {
		s.email(start + user)
	}
	if !isPlaceholder(s.b[colon+1 : at]) {
		s.claim(secret, colon+1, at, "password in a URL")
	}
	return at + 1
}

// secretEnd returns the end of an unquoted secret: the next space or quote, less
// any punctuation that belongs to the sentence.
func (s *scanner) secretEnd(start int) int {
	end := start
	for end < len(s.b) && end-start < 8192 && !s.isUnspaced(end) {
		c := s.b[end]
		nextField := (c == '&' || c == ';' || c == ',') && s.at(s.skipBounded(end+1, cToken)) == '=' && isLetter(s.at(end+1))
		if (c <= ' ' || isQuote(c) || nextField || s.hasAt(end, "</")) && (!s.wasPercentEncoded(end) || s.wasPercentEncoded(start-1)) {
			break
		}
		end++
	}
	for end > start && bytes.IndexByte([]byte(".,;:)}"), s.b[end-1]) >= 0 {
		end--
	}
	return end
}

func (s *scanner) skipBounded(i int, c class) int {
	for stop := i + 40; i < stop && is(s.at(i), c); {
		i++
	}
	return i
}

// isSecret reports whether a value, said to be of kind f, is a secret.
func isSecret(f field, value []byte) bool {
	switch f {
	case pin:
		return len(value) >= 3 && len(value) <= 10 && countDigits(value) >= len(value)/2+1 && classesOf(value)&cJoin == 0
	case maybeToken:
		return len(value) >= 12 && !bytes.ContainsAny(value, " ([") && !bytes.Contains(value, []byte("://")) && (!readsAsWords(value) || isUUID(value)) && classChanges(value) >= 2
	case maybeKey:
		return len(value) >= 20 && base64Len(value) == len(value) && classesOf(value)&cAlnum == cAlnum && classChanges(value) >= len(value)/4
	}
	return true
}

func isUUID(value []byte) bool {
	return len(value) == 36 && value[8] == '-' && value[13] == '-' && value[18] == '-' && value[23] == '-'
}

// keyedSecret takes the whole of a value for a secret, apart from an HTTP scheme.
func (s *scanner) keyedSecret(f field, start, end int) bool {
	start = min(s.afterScheme(start), end)
	value := s.b[start:end]
	if len(value) == 0 || isPlaceholder(value) || !isSecret(f, value) || s.describesSecret(start, end) {
		return false
	}
	s.claim(secret, start, end, reasonKey)
	return true
}

// describesSecret tells "password": "The user's password." from a passphrase.
func (s *scanner) describesSecret(start, end int) bool {
	if !isUpper(s.b[start]) || end-start > 200 || bytes.Count(s.b[start:end], []byte(" ")) < 2 || countDigits(s.b[start:end]) > 2 {
		return false
	}
	return s.b[end-1] == '.'
}

func (s *scanner) afterScheme(i int) int {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "apikey ", "digest "} {
		if s.hasFoldAt(i, scheme) {
			return i + len(scheme)
		}
	}
	return i
}

// bareSecret reads the unquoted value of a secret's key, and returns its end, or
// 0. In code such a value is an expression, which is evidence.
func (s *scanner) bareSecret(f field, sep, start int) int {
	if s.hasFoldAt(sep-len("cookie"), "cookie") && s.b[sep] == ':' {
		end := s.lineEnd(start, 8192)
		if n := bytes.IndexAny(s.b[start:end], `"'`); n >= 0 {
			end = start + n
		}
		if bytes.IndexByte(s.b[start:end], '=') > 0 {
			return s.keyedEnd(secret, start, end)
		}
	}
	start = s.afterScheme(start)
	name := s.skipBounded(start, cToken)
	call := (s.at(name) == '(' || s.at(name) == '[') && classChanges(s.b[start:name]) < 2
	if call || s.at(start) == '/' && s.hasAt(sep-3, "PWD") || f != secret && start < s.line.declined {
		return 0
	}
	end := s.secretEnd(start)
	value := s.b[start:end]
	if len(value) > 128 {
		s.line.declined = end
	}
	if len(value) < 3 || value[0] == '<' && s.at(end) == ' ' {
		return 0
	}
	if name >= end && countDigits(value) == 0 && classChanges(value) < 4 { // a word, or a variable
		next := s.at(s.skipSpaces(end))
		alone := next == '\n' || next == 0 || next == '&' || next == ';' && s.b[sep] == '=' || next == '#'
		tight := s.b[sep] == '=' && start == sep+1 && s.at(end) != ',' && s.at(end) != ')' && s.line.codeSigns <= 1
		variable := bytes.ContainsAny(value, "._") || s.b[sep] == '=' && start > sep+1 && is(s.at(s.line.start), cSpace)
		if !alone && !tight && (s.b[sep] == '=' || names.Lookup(value) != 0) || variable || s.hasFoldAt(s.skipSpacesBack(sep)-len(value), string(value)) {
			return 0
		}
	}
	return s.keyedEnd(f, start, end)
}

// cuedSecret takes a token with digits, shortly after a cue, for a secret.
func (s *scanner) cuedSecret(f field, start, end int) int {
	if f == secret && s.at(start-1) >= 0x80 || f != secret && start >= s.line.declined && s.followsCueClosely(start) {
		if end = max(end, s.secretEnd(start)); end-start > 128 {
			s.line.declined = end
		}
		if value := s.b[start:end]; len(value) >= 3 && isSecret(f, value) && !s.isQuantity(start, end) {
			s.claim(secret, start, end, reasonCue)
			return end
		}
	}
	return 0
}

// followsCueClosely reports whether at most "is" stands between a value and its cue.
func (s *scanner) followsCueClosely(start int) bool {
	gap := s.skipBack(start, cOther, 6)
	if s.isUnspaced(gap - 3) {
		return true
	}
	t, word := s.termBefore(gap, inProse)
	return t.cue != none || isCopula(s.b[word:gap]) || t.key == inherited
}

func isCopula(word []byte) bool {
	switch string(word) {
	case "is", "was", "to", "be", "as", "es", "era", "est", "ist", "lautet", "é", "è", "now":
		return true
	}
	return false
}

// passwordWords are the words that may end a secret's cue.
var passwordWords = sync.OnceValue(func() *names.WordSet {
	set := new(names.WordSet)
	for _, row := range terms {
		for phrase := range strings.SplitSeq(row.list, ",") {
			if words := strings.Fields(phrase); row.field == secret && row.use&inProse != 0 && isLetter(words[len(words)-1][0]) {
				set.Add(words[len(words)-1])
			}
		}
	}
	set.Add("contraseña hasło") // as far as their first accent
	return set
})

// spokenPassword reads "password for the portal is hunter2", from the end of
// what may be its cue.
func (s *scanner) spokenPassword(cueEnd int) {
	if c := s.at(cueEnd); c != ' ' && c != ',' {
		return
	}
	if t, _ := s.termBefore(cueEnd, inProse); t.cue != secret {
		return
	}
	announced := false
	for i, words := cueEnd, 0; words < 7 && (s.at(i) == ' ' || s.hasAt(i, ", ")); words++ {
		start := s.skipSpaces(i + 1)
		quote := s.at(start)
		if isQuote(quote) && (announced || words == 0) {
			if n := bytes.IndexByte(s.b[start+1:s.lineEnd(start+1, 128)], quote); n >= 3 {
				s.keyedSecret(secret, start+1, start+1+n)
			}
			return
		}
		if s.hasAt(start, "**") {
			start += 2
		}
		i = s.secretEnd(start)
		if s.hasAt(i-2, "**") && s.at(start-1) == '*' {
			i = max(i-2, start)
		}
		if (announced || words == 0) && isPassword(s.b[start:i], announced, s.at(i) != ' ') && !s.isQuantity(start, i) {
			s.claim(secret, start, i, reasonCue)
			return
		}
		if announced = isCopula(s.b[start:i]) || s.at(i) == ':' || s.hasAt(start, "- "); s.at(i) == ':' {
			i++
		}
	}
}

// isPassword tells a password from the next word of a sentence about one.
func isPassword(word []byte, announced, last bool) bool {
	if len(word) < 4 || isPlaceholder(word) || word[0] == '(' || word[0] == '[' || bytes.Contains(word, []byte("://")) || isDate(word) {
		return false
	}
	stem := bytes.TrimRight(word, "!?")
	kinds := classesOf(stem)
	switch {
	case kinds&cDigit != 0:
		return announced || kinds&cLetter != 0 && len(word) >= 6
	case bytes.ContainsAny(stem, "!@#$%^&*+") || classChanges(stem) >= 3:
		return true
	case !announced && !last || kinds&cHigh != 0:
		return false
	}
	w := names.Lookup(stem)
	adjective := slices.ContainsFunc([]string{"ed", "ing", "ble", "ive", "al", "ly", "ent"}, func(ending string) bool { return bytes.HasSuffix(stem, []byte(ending)) })
	rare := w.Get(names.Frequency) <= 1 && w.Get(names.Foreign) == 0 && !adjective && !bytes.Contains(stem, []byte("-"))
	return rare && len(stem) >= 6 && (last || w == 0) && (announced || w.Get(names.Frequency) == 0 && kinds&(cOther|cUpper) == 0 && !bytes.HasSuffix(stem, []byte("s")))
}
