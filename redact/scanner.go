package redact

import (
	"time"
	"unicode/utf8"

	"github.com/contentd/contentd/redact/internal/names"
)

// edit is one range to replace. Its offsets count from the start of the text
// being scanned, and are mapped outwards as each layer is left.
type edit struct {
	reason               string
	word                 uint64 // the hash of a word of a name
	hash                 uint64 // of its pseudonym, once hashed: a recalled edit has no value
	start, end           int32
	valueStart, valueEnd int32  // of the canonical value, in scanner.values
	pattern              uint16 // 1 + the index of the user's pattern that matched
	field                field
	state                editState
	quoting              quoting
	repeat               bool // found only as a copy of another
	hashed               bool
}

type editState uint8

const (
	certain   editState = iota
	doubtful            // a word that is a name only if the part names someone so elsewhere
	exempt              // kept by the user's rules or found by chance, along with any name inside it
	keptWhole           // under a key to keep, along with everything inside it
)

// scanner is the scratch state of one call.
type scanner struct {
	rules      *RuleSet
	options    Options
	off        fieldSet  // types not to replace
	owner      *Redactor // set only if its memo is to be used
	remembered bool      // a string of this part is in the memo

	edits     []edit
	values    []byte   // the edits' canonical values
	known     []uint64 // words that this part shows to be names
	strings   []span   // the outermost JSON strings, when they may need cutting
	loose     int      // bytes of the part that are outside any JSON
	mediaKept int
	err       error

	layers       []*layer // layers[:depth] are in use
	depth        int
	nesting      int // of calls to text
	decodeBudget int
	frames       []frame
	key          []byte        // the JSON key above the text, for patterns' keywords
	attribute    []byte        // holds the key given to RedactValue
	patternTime  time.Duration // spent on this part

	reader       // the plain text that the detectors are reading
	field  field // and what its key says of it
	line   lineState
	table  table
	cued   struct { // the last answer of cue
		at    int
		field field
	}

	tagger  names.Tagger
	keys    keyMemo
	scratch []byte
}

type span struct{ start, end int }

func (rs *RuleSet) scanner(o Options) *scanner {
	s, ok := rs.scanners.Get().(*scanner)
	if !ok {
		s = &scanner{rules: rs}
		s.tagger.Watch(passwordWords())
	}
	s.options, s.off = o, rs.off
	return s
}

// release returns s to the pool, unless a huge part has grown its buffers.
func (s *scanner) release() {
	const most = 2 << 20
	size := cap(s.values) + cap(s.scratch) + 56*cap(s.edits) + 16*cap(s.strings)
	for _, l := range s.layers {
		size += cap(l.buf) + 8*cap(l.shifts)
	}
	if size > most || s.nesting != 0 { // or a panic is passing through
		return
	}
	s.edits, s.values, s.known, s.strings = s.edits[:0], s.values[:0], s.known[:0], s.strings[:0]
	s.owner, s.remembered = nil, false
	s.b, s.key, s.err, s.loose, s.mediaKept, s.patternTime = nil, nil, nil, 0, 0, 0
	s.rules.scanners.Put(s)
}

// scan leaves the part's edits in s.edits, in order and without overlaps.
func (s *scanner) scan(part []byte, f field) {
	if len(part) > maxPart {
		s.err = ErrTooLarge
		return
	}
	s.decodeBudget = 12*len(part) + 1<<16
	s.recall(part, f)
	if len(s.edits) > 0 && s.err == nil {
		s.settle(part, f)
	}
}

// shift moves the edits from mark on into the text that holds theirs at offset.
func (s *scanner) shift(mark, offset int) {
	for i := mark; i < len(s.edits); i++ {
		s.edits[i].start += int32(offset)
		s.edits[i].end += int32(offset)
	}
}

// add records s.b[start:end] as a value of type f. It returns the edit, which
// is valid until the next is added.
func (s *scanner) add(f field, start, end int, reason string) *edit {
	// Half a character could be half an escape in the layer above.
	for n := 0; n < 3 && start > 0 && !utf8.RuneStart(s.b[start]) && s.b[start-1] >= utf8.RuneSelf; n++ {
		start--
	}
	for n := 0; n < 3 && end < len(s.b) && !utf8.RuneStart(s.b[end]) && s.b[end-1] >= utf8.RuneSelf; n++ {
		end++
	}
	if last := len(s.edits) - 1; last >= maxEdits { // go on, but in constant memory
		s.err, s.edits, s.values, s.known = ErrTooMany, s.edits[:last], s.values[:0], s.known[:0]
	}
	e := edit{reason: reason, start: int32(start), end: int32(end), field: f, valueStart: int32(len(s.values))}
	s.values = appendCanonical(s.values, f, s.b[start:end])
	e.valueEnd = int32(len(s.values))
	if s.off.has(f) || len(s.rules.keepValues) > 0 && s.rules.keeps(f, s.b, start, end) || s.isChance(f, start, end, reason) {
		e.state = exempt
	}
	if isDigit(s.b[start]) && s.isMemberValue(start, end) {
		e.quoting = quoted
	}
	s.edits = append(s.edits, e)
	return &s.edits[len(s.edits)-1]
}

// isMemberValue reports whether a range of prose is the number in `"key": 123,`.
func (s *scanner) isMemberValue(start, end int) bool {
	colon := s.skipSpacesBack(start) - 1
	next := s.at(end)
	return s.at(colon) == ':' && s.at(colon-1) == '"' && (next == ',' || next == '}' || next <= ' ') && isJSONNumber(s.b[start:end])
}

// claim is add for a range that may hold pseudonyms, which it leaves alone.
func (s *scanner) claim(f field, start, end int, reason string) {
	for piece := range betweenPseudonyms(s.b[start:end]) {
		whole := piece.end-piece.start == end-start
		if text := s.b[start+piece.start : start+piece.end]; whole || hasAlnum(text) {
			s.add(f, start+piece.start, start+piece.end, reason)
		}
	}
}

func (s *scanner) value(e *edit) []byte { return s.values[e.valueStart:e.valueEnd] }

func (s *scanner) typeOf(e *edit) Type {
	if e.pattern > 0 {
		return s.rules.patterns[e.pattern-1].kind
	}
	return builtinTypes[e.field-person]
}
