// Package names finds people's names in a line of prose. A lexicon says what
// each word usually is, and a linear model weighs that against the words around
// it. Both are embedded; the program in train rebuilds them.
package names

import (
	_ "embed" // the model's weights
	"strings"
)

const (
	// Scale is the Score of one unit of log-odds.
	Scale = 24
	// Never is the Score of a token that the model was not asked about.
	Never = -100 * Scale
	// Threshold is the Score from which a word is taken for a name.
	Threshold = -Scale / 2
	// Weights is the number of weights, which features share by hash.
	Weights = 1 << 17

	// beside is the Score that suffices for a word just before a name.
	beside = -2 * Scale
	// margin is the number of edge tokens on each side of a line.
	margin = 2
)

//go:embed data/weights.bin
var weights []byte

// Tagger holds scratch space. It is not safe for concurrent use.
type Tagger struct {
	// Learn, which only the trainer sets, scores features in the model's place.
	Learn func(t *Token, features []uint32) int16

	line     []byte
	tokens   []Token
	style    uint64 // of the line, once a candidate has needed it
	features [featureCount]uint32
}

// Tag splits a line of less than 2 GiB into tokens, and scores them. They are
// valid until the next call.
func (g *Tagger) Tag(line []byte) []Token {
	beyond := Token{Score: Never, looked: true}
	g.tokens = append(tokenize(append(g.tokens[:0], beyond, beyond), line), beyond, beyond)
	g.line, g.style = line, 0
	tokens, found := g.tokens, false
	for i := margin; i < len(tokens)-margin; i++ {
		t, before := &tokens[i], &tokens[i-1]
		if t.Shape < Lower {
			continue
		}
		if t.Shape == Lower && !inFilter(t.Hash) && !before.IsName() && !introduces(before) {
			continue
		}
		if g.isCandidate(i) {
			t.Score = g.score(i)
			found = found || t.IsName()
		}
	}
	for i := len(tokens) - margin - 1; found && i > margin; i-- {
		if tokens[i].IsName() {
			g.extendBack(i)
		}
	}
	g.line = nil
	return tokens[margin : len(tokens)-margin]
}

// IsName reports whether the model takes the token for part of a name.
func (t *Token) IsName() bool { return t.Score >= Threshold }

// Traits returns what the lexicon knows of the token.
func (t *Token) Traits() Traits {
	if !t.looked && t.Shape >= Lower {
		t.traits, t.looked = lookup(t.Hash), true
	}
	return t.traits
}

// isCandidate spares the model the words that are plainly no name.
func (g *Tagger) isCandidate(i int) bool {
	t, before := &g.tokens[i], &g.tokens[i-1]
	if before.Hash == '.' || before.Hash == '-' || before.Hash == ':' {
		before = &g.tokens[i-2]
	}
	traits := t.Traits()
	led := before.IsName() || introduces(before)
	switch t.Shape {
	case Lower:
		return traits.nameInLowerCase() || led && (!traits.Common() || traits.Get(Given) >= 2 ||
			before.IsName() && (traits.Get(Surname) >= 2 || g.tokens[i+1].Shape == Title && t.End-t.Start <= 3))
	case Initial:
		return led || g.tokens[i+1].Hash == '.'
	case Upper, Mixed:
		return led || traits.Get(Person) >= 4 || traits.Get(Given) >= 2 || traits.Get(Surname) >= 1 && !traits.Common()
	default:
		return led || !traits.Common() || traits.Get(Person) >= 3 || traits.Get(Given) >= 1 || traits.Get(Surname) >= 2
	}
}

func (g *Tagger) score(i int) int16 {
	g.describe(i)
	if g.Learn != nil {
		return g.Learn(&g.tokens[i], g.features[:])
	}
	sum, table := 0, weights[:Weights]
	for _, f := range &g.features {
		sum += int(int8(table[f%Weights]))
	}
	return int16(sum)
}

// extendBack takes a doubtful word before the name at i as part of it: the
// model reads forwards, and had not seen the name yet.
func (g *Tagger) extendBack(i int) {
	t := &g.tokens[i-1]
	if t.Hash == '-' && t.glued && g.tokens[i].glued || t.Hash == '.' && g.tokens[i-2].Shape == Initial {
		t = &g.tokens[i-2]
	}
	if t.Score >= beside {
		t.Score = max(t.Score, Threshold)
	}
}

// introducers are the words after which any word may be a name. A collision
// only sends one more word to the model.
var introducers = func() (set [1 << 12]bool) {
	const words = `name names named called nombre llamo soy appelle nom suis heiße heisse bin nome chamo sou chiamo
		mr mrs ms miss dr prof sr sra srta herr frau mme monsieur madame senor senora dear hi hey hello thanks im am m is`
	for word := range strings.FieldsSeq(words) {
		set[Hash([]byte(word))>>52] = true
	}
	return set
}()

func introduces(t *Token) bool { return introducers[t.Hash>>52] }
