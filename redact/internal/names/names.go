// Package names finds people's names in a line of prose. A lexicon says what
// each word usually is, and a linear model weighs that against the words around
// it. Both are embedded; the program in train rebuilds them.
package names

import (
	_ "embed" // the model's weights
)

const (
	// Scale is the Score of one unit of log-odds.
	Scale = 24
	// Never is the Score of a token that the model was not asked about.
	Never = -100 * Scale
	// Threshold is the Score from which a word is taken for a name.
	Threshold = -Scale * 5 / 6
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
	// Watched is explained at Watch.
	Watched []int

	looksFor *WordSet
	plain    [1 << 12]uint64 // recent short words that proved to be no candidates
	padded   [block + 8]byte
	line     []byte
	tokens   []Token
	features [featureCount]uint32
}

// beyond pads each stretch of tokens.
var beyond = Token{Score: Never, looked: true}

// Tag returns, scored, the tokens around each word that may be a name, in a line
// of less than 2 GiB. They are valid until the next call.
func (g *Tagger) Tag(line []byte) []Token {
	g.tokens, g.Watched = append(g.tokens[:0], beyond, beyond), g.Watched[:0]
	if g.screen(line); len(g.tokens) == margin {
		return nil
	}
	g.line = line
	tokens, found := g.tokens, false
	for i := margin; i < len(tokens)-margin; i++ {
		if t := &tokens[i]; t.Shape >= Lower && g.isCandidate(i) {
			t.Score = g.score(i)
			if first := &tokens[i-2]; tokens[i-1].Hash == '-' && tokens[i-1].glued && t.glued && first.IsName() && first.Shape == t.Shape && t.Traits().Get(Surname) > 0 {
				t.Score = max(t.Score, Threshold) // a double-barrelled name
			}
			if g.followsGivenName(i) {
				t.Score, tokens[i-1].Score = max(t.Score, Threshold), max(tokens[i-1].Score, Threshold)
			}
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

// followsGivenName reports whether a listed surname stands after a likely given
// name. That outweighs either's being a word too, as in "Stephen Curry".
func (g *Tagger) followsGivenName(i int) bool {
	t, first := &g.tokens[i], &g.tokens[i-1]
	return t.Shape == Title && first.Shape == Title && int(first.Score)+int(t.Score) >= 2*beside &&
		first.Traits().Get(Given) >= 2 && t.Traits().Get(Surname) >= 2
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

// isCandidate is mayBeName, with what the neighbouring words add to it.
func (g *Tagger) isCandidate(i int) bool {
	t, before, after := &g.tokens[i], &g.tokens[i-1], &g.tokens[i+1]
	if before.Hash == '.' || before.Hash == '-' || before.Hash == ':' || before.Hash == ',' || before.Hash == hashOfIs {
		before = &g.tokens[i-2]
	}
	named := g.tokens[i-1].IsName() || before.IsName() && g.tokens[i-1].Shape == mark && (g.tokens[i-1].Hash != ',' || t.Shape != Lower && !t.Traits().Common())
	led := named || before.Shape >= Lower && introducers.has(keyAt(g.line, int(before.Start))) != 0
	switch t.Shape {
	case Lower:
		if !led && !inFilter(keyAt(g.line, int(t.Start))) && !t.unusual {
			return false
		}
		particle := after.Shape >= Lower && particles.has(keyAt(g.line, int(t.Start))) != 0
		return t.mayBeName(led) || named && (particle || t.Traits().Get(Surname) >= 2)
	case Initial:
		return led || after.Hash == '.'
	}
	if t.Traits().Get(Frequency) >= 2 && t.Traits().Get(Given) < 2 && t.Traits().Get(Surname) < 3 && introducers.has(keyAt(g.line, int(t.Start))) != 0 {
		return false // "Hello" stands beside a name so often that it would pass for one
	}
	return named || t.mayBeName(led) || after.Shape == Title && t.Traits().Get(Given) >= 1
}

// particles stand in lower case inside names.
var particles = func() (set WordSet) {
	set.Add("van von der den de del la le da das do dos di du bin binti ibn al el ter y e")
	return set
}()

var hashOfIs = Hash([]byte("is"))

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
	particle := t.Shape >= Lower && t.End-t.Start > 1 && g.tokens[i].Shape == Title && t.Shape == Title && particles.has(keyAt(g.line, int(t.Start))) != 0
	initial := t.Shape == Initial && t == &g.tokens[i-1] && g.line[t.Start] != 'I' && g.line[t.Start] != 'A' && !t.glued && g.tokens[i].Shape != Lower
	if t.Score >= beside || particle || initial || t.Shape == Initial && g.tokens[i-1].Hash == '.' && g.tokens[i].Shape == Initial {
		t.Score = max(t.Score, Threshold)
	}
}
