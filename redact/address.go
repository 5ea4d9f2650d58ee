package redact

import (
	"bytes"

	"github.com/contentd/contentd/redact/internal/names"
)

// addressAt reads the address around the number s.b[start:end], and returns its
// end, or 0. It finds the street first, then takes in what follows it.
func (s *scanner) addressAt(start, end int) int {
	if s.isUnspaced(start - charSize) {
		return s.unspacedAddress(start, end)
	}
	if end = s.houseNumberEnd(start); end == 0 {
		return 0
	}
	from := start
	to, named := s.streetAfter(start, end)
	if to == 0 {
		from, to = s.streetBefore(start, end), end
	}
	if from < 0 {
		if from, to = start, named; named == 0 || !s.confirmsAddress(start, s.trailingNumberEnd(named)) && !s.isVisited(start, end) {
			return 0
		}
	}
	if to != end {
		to = s.trailingNumberEnd(to)
	}
	from, to = s.addressHead(from), s.addressTail(to)
	if corner := "corner of "; s.hasFoldAt(from-len(corner), corner) && s.hasAt(to, " and ") {
		to = max(to, s.properNameEnd(to+len(" and")))
	}
	s.addAddress(from, to, "street address")
	return to
}

// numberlessStreet reads "lives on Baker Street" from its last word. It returns
// its end, or 0.
func (s *scanner) numberlessStreet(word, end int) int {
	switch string(s.b[word:end]) {
	case "Street", "Avenue", "Road", "Lane", "Drive", "Boulevard":
		if start := s.capitalisedStart(word, 3); start < word && s.cue(start) == address {
			end = s.addressTail(s.trailingNumberEnd(end))
			s.addAddress(start, end, reasonCue)
			return end
		}
	}
	return 0
}

// namesStreet reports whether a range begins as "Calle Mayor" does, or is one
// word, or more, that end as "Hauptstraße" or "Maple Avenue" do.
func (s *scanner) namesStreet(start, end int) bool {
	first, last := s.b[start:s.wordEnd(start)], s.b[max(start, s.wordStart(end)):end]
	return startsUpper(first) && (roleOf(first)&(beforeName|alsoAWord) == beforeName || len(last) < end-start && roleOf(last)&afterName != 0 || isCompoundStreet(last))
}

// trailingNumberEnd takes in a number just after a street, if there is one.
func (s *scanner) trailingNumberEnd(i int) int {
	number := i + 1
	if s.at(i) == '.' && i-s.wordStart(i) <= 3 {
		number++
	}
	if end := s.houseNumberEnd(number); s.at(number-1) == ' ' && end > 0 && end-number <= 4 && !s.isQuantity(number, end) {
		return end
	}
	return i
}

// isVisited reports whether "at" or "to" leads to a long number and a rare
// capitalised word, as in "see you at 4823 Quennell".
func (s *scanner) isVisited(start, numberEnd int) bool {
	word := s.wordAfter(numberEnd)
	return (s.hasAt(start-4, " at ") || s.hasAt(start-4, " to ")) && numberEnd-start >= 3 && len(word) >= 5 &&
		classesOf(word[2:])&cUpper == 0 && names.Lookup(word).Get(names.Frequency) == 0
}

// houseNumberEnd returns the end of 12, 12B, 12-14 or 12/3 at start, or 0.
func (s *scanner) houseNumberEnd(start int) int {
	end := s.skip(start, cDigit)
	if c := s.at(end); (c == '-' || c == '/') && isDigit(s.at(end+1)) {
		end = s.skip(end+1, cDigit)
	}
	if isLetter(s.at(end)) {
		end++
	}
	if !isDigit(s.at(start)) || end-start > 10 || !s.endsToken(end) || s.at(end) == ':' && isDigit(s.at(end+1)) {
		return 0
	}
	return end
}

// nextStreetWord returns the word after the space at i, which may be an ordinal
// such as 5th, or have a hyphen or an apostrophe. It is empty if there is none.
func (s *scanner) nextStreetWord(i int) span {
	if s.at(i) == '.' && i-s.wordStart(i) <= 4 && s.wordStart(i) < i { // an abbreviation's
		i++
	}
	if s.at(i) != ' ' && s.at(i) != '+' {
		return span{}
	}
	digits := s.skipBounded(i+1, cDigit)
	end := s.wordEnd(digits)
	if digits > i+1 && end-digits != 2 {
		return span{}
	}
	for joins := 0; joins < 3 && end > digits && (s.at(end) == '-' || s.at(end) == '\'') && s.wordEnd(end+1) > end+1; joins++ {
		end = s.wordEnd(end + 1)
	}
	if end == i+1 || s.at(end) == '_' || s.at(end) == '(' || isDigit(s.at(end)) {
		return span{}
	}
	return span{i + 1, end}
}

// streetAfter reads a street that follows its house number. It returns its end,
// or else the end of the capitalised words that could be one.
func (s *scanner) streetAfter(start, numberEnd int) (best, named int) {
	i := numberEnd
	if s.hasAt(i, " bis") || s.hasAt(i, " ter") {
		if c := s.at(i + len(" bis")); c == ' ' || c == ',' {
			i += len(" bis")
		}
	}
	if s.at(i) == ',' {
		i++
	}
	var (
		lower, acronym bool
		year           = numberEnd-start == 4 && (s.hasAt(start, "19") || s.hasAt(start, "20"))
	)
	for words := 0; words < 5; words++ {
		w := s.nextStreetWord(i)
		if w.end == 0 {
			break
		}
		word := s.b[w.start:w.end]
		role, capital := roleOf(word), startsUpper(word) || isDigit(word[0])
		switch {
		case role&beforeName != 0 && words == 0 && (role&alsoAWord == 0 || len(word) > 4 && roleOf(s.wordAfter(w.end))&linking != 0):
			if end := s.properNameEnd(w.end); end > 0 {
				return end, 0
			}
		case role&afterName != 0 && (words > 0 || s.hasAt(w.start, "Broadway")) && (numberEnd == i || numberEnd+1 < i || !year):
			plain := role&alsoAWord == 0
			if plain && (!lower || numberEnd-start > 1 && words <= 2) && (len(word) > 2 || !s.isTitleAt(w)) ||
				capital && !lower && (!acronym && !year && (numberEnd-start > 2 && !s.countsThings(i, word) || isEverydayStreet(word)) || s.confirmsAddress(start, w.end)) {
				best = w.end
			}
		case best > 0 && role&direction != 0 && capital && i == best && (len(word) <= 2 || s.at(w.end) != ' '):
			return w.end, 0
		case words == 0 && capital && isCompoundStreet(word) && s.houseNumberEnd(w.end+1) == 0:
			return w.end, 0
		}
		if !capital && (best > 0 || role&notInStreet != 0) || s.at(w.end) == ':' || role&unit != 0 && words > 0 && best != w.end {
			break
		}
		lower, acronym = lower || !capital, acronym || len(word) > 2 && classesOf(word)&cLower == 0
		if i = w.end; !lower && !year {
			named = i
		}
	}
	return best, named
}

// countsThings tells "500 Reward Points" from a street, given where its last word but one ends.
func (s *scanner) countsThings(end int, last []byte) bool {
	w := names.Lookup(s.b[s.wordStart(end):end])
	return last[len(last)-1] == 's' && w.Common() && w.Get(names.Surname) < 2
}

func isEverydayStreet(word []byte) bool {
	switch string(word) {
	case "Way", "Court", "Ct", "Place", "Pl", "Square", "Close", "Circle", "Gardens", "Grove", "Row", "Mews", "Plaza", "Parade", "Quay", "Walk", "Hill", "Loop", "Trail":
		return true
	}
	return false
}

// isTitleAt tells the doctor in "at 10 With Dr. Smith" from a drive.
func (s *scanner) isTitleAt(w span) bool {
	next := s.wordAfter(w.end)
	return s.hasAt(w.start, "Dr") && startsUpper(next) && roleOf(next) == 0 && names.Lookup(next).Get(names.Place) < 2
}

func (s *scanner) wordAfter(i int) []byte {
	w := s.nextStreetWord(i)
	return s.b[w.start:w.end]
}

// confirmsAddress reports whether a cue before, or a flat or a postcode after,
// shows s.b[start:end] to be a street although its words do not.
func (s *scanner) confirmsAddress(start, end int) bool {
	if s.cue(start) == address {
		return true
	}
	next := s.componentStart(end)
	if next == 0 {
		return false
	}
	if s.unitEnd(next) > 0 && roleOf(s.b[next:s.wordEnd(next)])&unitAlone != 0 {
		return true
	}
	tail := s.addressTail(end)
	zip := s.skipBack(tail, cDigit|cJoin, 10)
	return tail-zip >= 5 && s.followsState(zip)
}

func (s *scanner) followsState(start int) bool {
	return s.at(start-1) == ' ' && isUpper(s.at(start-2)) && isUpper(s.at(start-3)) && s.at(start-4) == ' ' &&
		roleOf(s.b[start-3:start-1])&usState != 0 && (s.at(start-5) == ',' || !s.hasAt(start-3, "ID") && !s.hasAt(start-3, "OR") && !s.hasAt(start-3, "IN"))
}

// properNameEnd returns the end of the name after "rue" or "Calle", or 0.
func (s *scanner) properNameEnd(i int) (end int) {
	linked := false
	for range 6 {
		w := s.nextStreetWord(i)
		word := s.b[w.start:w.end]
		switch elided := len(word) > 2 && word[1] == '\''; {
		case w.end == 0:
			return end
		case roleOf(word)&linking != 0:
			linked = true
		case startsUpper(word) || elided || end == 0 && linked:
			end = w.end
		default:
			return end
		}
		i = w.end
	}
	return end
}

// streetBefore reads a street, box or flat that its number follows, and returns
// its start, or -1.
func (s *scanner) streetBefore(number, numberEnd int) int {
	gap := s.skipBack(number, cOther, 3)
	for _, sign := range []string{"nº", "n°", "N°", "Nº", "No", "no", "Nr", "n"} {
		if s.hasAt(gap-len(sign), sign) && s.at(gap-len(sign)-1) == ' ' {
			gap = s.skipBack(gap-len(sign), cOther, 2)
		}
	}
	start := s.wordStart(gap)
	if start == gap || gap == number || bytes.ContainsAny(s.b[gap:number], "\n:=([$|-\t") || s.at(start-1) == '_' {
		return -1
	}
	word := s.b[start:gap]
	role, comma := roleOf(word), s.b[gap] == ','
	switch {
	case role&postBox != 0 && !comma:
		return s.boxStart(start, gap)
	case role&unitAlone != 0 && !comma && (startsUpper(word) || len(word) == 3) && !s.hasFoldAt(start-len("test "), "test "):
		return start
	case numberEnd-number >= 5 && s.followsState(number) && s.postcodeEnd(number) > 0:
		return s.postcodeStart(number)
	case s.hasAt(start, "Unit") && s.hasAt(numberEnd, " Box "):
		return start
	case !comma && isCompoundStreet(word):
		return s.capitalisedStart(start, 0)
	case role&beforeNumber != 0 && !comma && (len(word) > 4 || !names.Lookup(word).Common() || s.b[gap] == '.'):
		if from := s.capitalisedStart(start, 3); from < start {
			return from
		}
	}
	return s.prefixedStreetStart(start, gap, number, numberEnd)
}

// postcodeStart returns where an address that shows only a state and a ZIP code
// starts: at the code, or at the ship's name in a fleet address.
func (s *scanner) postcodeStart(zip int) int {
	office := zip - len("FPO AE ")
	switch {
	case s.hasAt(zip-len(" PR "), " PR ") && s.at(zip-5) != ',': // a pull request
		return -1
	case !s.hasAt(office+1, "PO A"):
		return zip
	}
	ship := s.capitalisedStart(s.wordStart(s.skipBack(office, cOther, 2)), 2)
	if s.hasAt(ship, "US") {
		return ship
	}
	return office
}

// prefixedStreetStart looks back from the last word of a name for "Calle" or "Via".
func (s *scanner) prefixedStreetStart(start, end, number, numberEnd int) int {
	capitalised, lower := -1, 0
	for words := 0; words < 6 && start < end; words++ {
		word := s.b[start:end]
		role, capital := roleOf(word), startsUpper(word)
		if role&beforeName != 0 && (words > 0 || s.at(numberEnd+1) == '#') {
			abbreviated := len(word) > 2 || s.at(end) == '.' || s.at(end) == '/' || len(word) == 2 && capital
			doubtful := role&(alsoAWord|afterName) != 0 || len(word) <= 2
			if abbreviated && (!doubtful || lower == 0 && (role&alsoAWord == 0 || capital && (len(word) > 2 || s.at(end) == '/' || s.confirmsByPostcode(numberEnd)))) {
				return start
			}
		}
		switch {
		case capital && lower == 0 && (role&notInStreet == 0 || capitalised < 0):
			capitalised = start
		case role&linking == 0:
			if lower++; lower > 2 || role&notInStreet != 0 || capitalised >= 0 {
				words = 6
			}
		}
		end = s.skipBack(start, cOther, 2)
		if gap := s.b[end:start]; bytes.ContainsAny(gap, "\n,:;(\"") {
			break
		}
		start = s.wordStart(end)
	}
	if capitalised >= 0 && number-capitalised > 4 && numberEnd-number <= 4 && (s.confirmsByPostcode(numberEnd) || s.confirmsAddress(capitalised, numberEnd)) {
		if t, _ := s.termBefore(s.wordEnd(capitalised), inProse); t.cue == none {
			return capitalised
		}
	}
	return -1
}

// confirmsByPostcode reports whether ", 10115 Berlin" follows.
func (s *scanner) confirmsByPostcode(i int) bool {
	next := s.componentStart(i)
	end := s.postcodeEnd(next)
	return next > 0 && end > 0 && s.at(i) != ' ' && names.Lookup(s.wordAfter(end)).Get(names.Place) >= 2
}

// boxStart returns the start of "P.O. Box" or the like, given its last word, or -1.
func (s *scanner) boxStart(start, end int) int {
	for _, lead := range []string{"p.o. ", "p. o. ", "po ", "p.o ", "p o ", "gpo ", "post office ", "caixa ", "apartado ", "boite ", "boîte ", "casella "} {
		if from := start - len(lead); s.hasFoldAt(from, lead) && !isLetter(s.at(from-1)) {
			return from
		}
	}
	if s.hasFoldAt(start, "postal") || s.hasFoldAt(start, "box") || end-start == 2 || !isUpper(s.b[start]) {
		return -1
	}
	return start
}

// capitalisedStart goes back from start over hyphenated words, and over at most
// the given number of other capitalised ones.
func (s *scanner) capitalisedStart(start, most int) int {
	for hyphens := 0; hyphens < 4; {
		word := s.wordStart(max(start-1, 0))
		switch {
		case word >= start-1 || !startsUpper(s.b[word:]):
			return start
		case s.b[start-1] == '-':
			hyphens++
		case s.b[start-1] == ' ' && most > 0:
			most--
		default:
			return start
		}
		start = word
	}
	return start
}

// addressHead takes in a flat or a building's number that stands before the street.
func (s *scanner) addressHead(start int) int {
	gap := s.skipBack(start, cOther, 2)
	if word := s.wordStart(gap); roleOf(s.b[word:gap])&unit != 0 && s.b[gap] == ' ' {
		return word // Unit 12/45 George St
	}
	number := s.skipBack(gap, cAlnum, 6)
	if number == gap || !isDigit(s.b[number]) || s.b[gap] != ' ' && s.b[gap] != ',' {
		return start
	}
	label := s.skipBack(number, cOther, 2)
	if word := s.wordStart(label); roleOf(s.b[word:label])&unit != 0 {
		return word
	}
	if s.b[gap] == ' ' && s.at(number-1) <= ' ' && countDigits(s.b[number:gap]) == gap-number && !isDigit(s.at(number-2)) {
		return number
	}
	return start
}

// componentStart returns where the next part of an address would start, or 0.
func (s *scanner) componentStart(i int) int {
	start := i
	if s.at(i) == '.' && (i-s.wordStart(i) <= 4 && s.wordStart(i) < i || s.at(i+1) == ',' || s.at(i+1) == ' ' && s.unitEnd(i+2) > 0) {
		i++
	}
	for newlines := 0; i-start < 16; i++ {
		c := s.at(i)
		if c == '\n' {
			newlines++
		}
		if newlines > 1 || c != '\n' && c != ',' && !is(c, cSpace) && (c != '-' || s.at(i+1) != ' ' || newlines > 0) && (c != '>' || newlines == 0) {
			break
		}
	}
	if i == start || i >= len(s.b) {
		return 0
	}
	return i
}

// addressTail takes in the flat, town, region, postcode and country after a street.
func (s *scanner) addressTail(end int) int {
	postcodes := 0
	for i, parts := end, 0; parts < 8; parts++ {
		start := s.componentStart(i)
		if start == 0 {
			break
		}
		apart := bytes.ContainsAny(s.b[i:start], ",\n-")
		if stop := s.unitEnd(start); stop > 0 {
			i, end = stop, stop
			continue
		}
		if stop := s.postcodeEnd(start); stop > 0 && postcodes == 0 && !s.isQuantity(start, stop) {
			i, end, postcodes = stop, stop, 1
			continue
		}
		stop, known := s.placeEnd(start)
		if word := s.wordEnd(start); stop == 0 && apart && word > start && s.at(word) != ':' && roleOf(s.b[start:word])&notInStreet == 0 {
			if w := names.Lookup(s.b[start:word]); !w.Common() || word-start <= 3 && w.Get(names.Frequency) < 3 { // typed in lower case
				if i = word; w.Get(names.Place) >= 2 {
					end = word
				}
				continue
			}
		}
		if stop == 0 {
			break
		}
		// Other words are taken only if a postcode follows them.
		next := s.at(s.skipSpaces(stop))
		closed := next == 0 || next == '\n' || next == ',' || next == '.' || next == '"' || next == ')' || next == '?'
		closed = closed || s.unitEnd(s.componentStart(stop)) > 0
		if i == end && (known || closed && (apart || isDigit(s.b[i-1]))) && s.b[i] != '.' || known && apart {
			end = stop
		}
		i = stop
	}
	return end
}

// unitEnd returns the end of "Apt. 4B", "#12" or "3rd Floor" at start, or 0.
func (s *scanner) unitEnd(start int) int {
	i := s.wordEnd(start)
	if isDigit(s.at(start)) {
		ordinal := s.wordEnd(s.skipBounded(start, cDigit))
		if s.hasAt(ordinal-len("º"), "º") || s.hasAt(ordinal-len("ª"), "ª") { // a floor in Spain or Portugal, and perhaps its door
			if door := s.nextStreetWord(ordinal); door.end-door.start == 1 && isUpper(s.b[door.start]) {
				return door.end
			}
			return ordinal
		}
		if w := s.nextStreetWord(ordinal); roleOf(s.b[w.start:w.end])&unit != 0 && !isDigit(s.b[ordinal-1]) {
			return w.end
		}
		return 0
	}
	if roleOf(s.b[start:i])&(unit|postBox) == 0 && s.at(start) != '#' {
		return 0
	}
	for stop := i + 3; i < stop && (s.at(i) == '.' || s.at(i) == ' ' || s.at(i) == '#'); {
		i++
	}
	end := s.skipBounded(i, cAlnum)
	if s.at(end) == '-' && isDigit(s.at(end+1)) {
		end = s.skipBounded(end+1, cAlnum)
	}
	if end-i > 6 || s.at(start) == '#' && end-i > 4 || countDigits(s.b[i:end]) == 0 && (end-i != 1 || !isUpper(s.b[i])) {
		return 0
	}
	return end
}

// postcodeMasks are read as idFormat's are, the longer ones first.
var postcodeMasks = []string{
	"99999-9999", "99999-999", "9999-999", "999-9999", "99-999", "9999 AA", "9999AA", "999 99", "999999", "99999", "9999",
	"AA99 9AA", "AA9A 9AA", "AA9 9AA", "A99 9AA", "A9A 9AA", "A9 9AA", "A9A 9A9", "A9A9A9", "A99 XXXX", "A-99999", "AA-9999",
}

// postcodeEnd returns the end of the postcode at start, or 0.
func (s *scanner) postcodeEnd(start int) int {
	if !isDigit(s.at(start)) && !isDigit(s.at(start+1)) && !isDigit(s.at(start+2)) && !isDigit(s.at(start+3)) {
		return 0
	}
	for _, mask := range postcodeMasks {
		if end := start + len(mask); s.matches(start, mask) && (s.at(end) != '/' && s.at(end) != ':' || !isDigit(s.at(end+1))) {
			return end
		}
	}
	return 0
}

// placeEnd returns the end of up to four capitalised words at start, or 0, and
// whether they are a place that the lexicon knows.
func (s *scanner) placeEnd(start int) (end int, known bool) {
	for i, words := start, 0; words < 4; words++ {
		stop := s.wordEnd(i)
		word := s.b[i:stop]
		if stop == i || s.at(stop) == ':' || s.at(stop) == '@' || s.at(stop) == '_' || isDigit(s.at(stop)) || s.at(stop) == '.' && isLetter(s.at(stop+1)) {
			if s.at(stop) == ':' {
				return 0, false // the next label
			}
			break
		}
		if startsUpper(word) {
			w := names.Lookup(word)
			code := len(word) <= 3 && len(word) > 1 && classesOf(word)&cLower == 0
			if t, _ := s.termBefore(stop, inKeys); !code && w.Get(names.Place) == 0 && (t.key != none || words == 0 && w.Common() && w.Get(names.Frequency) == 3 && !startsUpper(s.wordAfter(stop))) {
				break
			}
			end, known = stop, known || w.Get(names.Place) >= 2
		} else if end == 0 || roleOf(word)&linking == 0 {
			break
		}
		if c := s.at(stop); c != ' ' && c != '-' && c != '\'' {
			break
		}
		i = stop + 1
	}
	return end, known
}

// isAddressLine tells a postal address from the other things called "address".
func isAddressLine(value []byte) bool {
	kinds := classesOf(value)
	if bytes.ContainsAny(value, "@={") || bytes.Contains(value, []byte("://")) || bytes.Count(value, []byte(" ")) > 16 {
		return false
	}
	if countDigits(value) == 0 && bytes.Count(value, []byte(" ")) > 3 && bytes.IndexByte(value, ',') < 0 {
		return false // a sentence about an address
	}
	r := reader{value}
	first := r.skip(0, cToken)
	if first > 6 && countDigits(value[:first]) > 5 && (r.at(first) == ':' || bytes.Count(value[:first], []byte(".")) == 3) {
		return false // an IP address, and words about it
	}
	return kinds&cHigh != 0 || kinds&cLetter != 0 && (bytes.ContainsAny(value, " +") || isCompoundStreet(value))
}

// addAddress gives each line, flat and postcode of an address its own pseudonym,
// so that it matches the same address sent as separate fields.
func (s *scanner) addAddress(start, end int, reason string) {
	from := start
	flush := func(to int) {
		if a, b := trim(s.b, from, to); hasAlnum(s.b[a:b]) {
			s.claim(address, a, b, reason)
		}
		from = to
	}
	for i := start; i < end; i++ {
		switch c := s.b[i]; {
		case c == '\n' || c == ',' && (from > start || !isDigit(s.b[i-min(i, 1)]) || s.skip(start, cDigit) < i) && !s.isHouseNumberAt(i+2, from == start):
			flush(i)
			from++
		case c == ' ' && i > from+1 && s.unitEnd(i+1) > 0 && roleOf(s.b[i+1:s.wordEnd(i+1)])&postBox == 0:
			flush(i)
		case c == ' ' && from > start && s.postcodeEnd(i+1) > 0 && roleOf(s.b[s.wordStart(i):i])&(unit|postBox)&^usState == 0 || c == ' ' && s.followsState(i+1) && s.postcodeEnd(i+1) > 0:
			flush(i)
			i = min(s.postcodeEnd(i+1), end)
			flush(i)
			i--
		}
	}
	flush(end)
}

// isHouseNumberAt keeps "Rua Augusta, 120" in one piece.
func (s *scanner) isHouseNumberAt(i int, firstLine bool) bool {
	end := s.houseNumberEnd(i)
	return firstLine && end > 0 && end-i <= 4 && s.at(end) != ' '
}
