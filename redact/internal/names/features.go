package names

const featureCount = 47

// describe fills g.features for the token at i. Changing it means retraining.
func (g *Tagger) describe(i int) {
	t, p1, p2, n1, n2 := &g.tokens[i], &g.tokens[i-1], &g.tokens[i-2], &g.tokens[i+1], &g.tokens[i+2]
	w, wp, wn := t.Traits(), p1.Traits(), n1.Traits()
	first, last := g.capitalisedRun(i)
	var (
		shape    = uint64(t.Shape)
		cased    = shape<<3 | w.Get(Casing)
		style    = g.style(i)
		self     = t.summary()
		rough    = bit(t.Shape == Lower)<<1 | bit(w.Common())
		opens    = bit(p1.Shape == edge || p1.Hash == '.' || p1.Hash == '!' || p1.Hash == '?')
		joins    = bit(t.glued)<<1 | bit(n1.glued)
		history  = bit(p1.IsName())<<1 | bit(p2.IsName())
		unlisted = bit(w.Get(Person) == 0)
		ending   = load(g.line, int(max(t.Start, t.End-3)))&0xffffff | 0x202020
		opening  = load(g.line, int(t.Start))&0xffffff | 0x202020
	)
	pairs := [featureCount][2]uint64{
		// The word itself.
		{t.Hash, 0},
		{t.Hash, bit(t.Shape == Lower)},
		{cased, opens},
		{cased, style},
		{cased, w.Get(Person)},
		{cased, w.Get(Opinion)},
		{cased, w.Get(Given)},
		{cased, w.Get(Surname)},
		{self, w.Get(Frequency)},
		{self, w.Get(Place)},
		{shape, w.Get(Given)<<4 | w.Get(Surname)<<2 | w.Get(Forename)},
		{shape, w.Get(Person)<<3 | w.Get(Opinion)},
		{rough, w.Get(Cluster)},
		{shape<<4 | style>>3, w.Get(Foreign)<<2 | w.Get(Given)},
		{shape, uint64(min(t.End-t.Start, 12))},
		{unlisted, ending},
		{unlisted, ending >> 8},
		{unlisted, opening},
		// The words around it.
		{p1.Hash, bit(t.glued)},
		{n1.Hash, bit(n1.glued)},
		{p1.Hash, rough},
		{n1.Hash, rough},
		{p2.Hash, 0},
		{n2.Hash, 0},
		{p2.Hash, p1.Hash * prime},
		{n1.Hash, n2.Hash * prime},
		{p1.class(), bit(t.Shape == Lower)},
		{n1.class(), bit(t.Shape == Lower)},
		{p2.class(), 0},
		{n2.class(), 0},
		{uint64(p1.Shape)<<4 | uint64(n1.Shape), shape<<2 | joins},
		{p1.mark()<<8 | bit(n1.glued), n1.mark()*prime + bit(w.Common())<<4 + shape},
		{p1.mark()<<1 | bit(p2.Shape >= Lower && introducers.has(keyAt(g.line, int(p2.Start))) != 0), self},
		// Whether they and it look like one name.
		{self, p1.summary()},
		{self, n1.summary()},
		{self, history<<1 | bit(p1.Shape >= Lower)},
		{history<<1 | bit(t.glued), p1.class()},
		{history<<4 | uint64(p1.Shape), cased},
		{shape<<4 | uint64(p1.Shape), wp.Get(Given)<<4 | wp.Get(Forename)<<2 | w.Get(Surname)},
		{shape<<4 | uint64(n1.Shape), w.Get(Given)<<4 | w.Get(Forename)<<2 | wn.Get(Surname)},
		{n1.mark(), n2.summary()},
		{p1.mark(), p2.summary()},
		// The run of capitalised words that it stands in: "Mary Street Clinic".
		{bit(last > i), g.tokens[last].class() * bit(last > i)},
		{bit(first < i), g.tokens[first].class() * bit(first < i)},
		{g.tokens[first-1].Hash, 0},
		{g.tokens[last+1].class(), 0},
		{uint64(i-first)<<4 | uint64(last-i), shape},
	}
	for k := range pairs {
		f := &pairs[k]
		g.features[k] = uint32((f[0]*prime + f[1] + uint64(k)<<40) * 0xd6e8feb86659fd93 >> 47)
	}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// summary gives a token's shape and, coarsely, how like a name it is.
func (t *Token) summary() uint64 {
	w := t.Traits()
	return uint64(t.Shape)<<4 | (w.Get(Person)+1)/2<<1 | bit(w.Common())
}

// class gives a word's cluster, or a mark itself.
func (t *Token) class() uint64 {
	if t.Shape < Lower {
		return t.Hash
	}
	return 1<<20 | t.Traits().Get(Cluster)<<1 | bit(t.Shape == Lower)
}

// mark gives the token where it is punctuation, and its shape otherwise.
func (t *Token) mark() uint64 {
	if t.Shape == mark {
		return t.Hash
	}
	return uint64(t.Shape)
}

func (g *Tagger) capitalisedRun(i int) (first, last int) {
	first, last = i, i
	for i-first < 3 && g.tokens[first-1].Shape > Lower {
		first--
	}
	for last-i < 3 && g.tokens[last+1].Shape > Lower {
		last++
	}
	return first, last
}

// style says, from the words nearby, how much a capital means there (bits 0 to
// 2) and whether they are in another language (bit 3).
func (g *Tagger) style(i int) uint64 {
	var words, capitals, foreign uint64
	for j := max(i-4, 0); j < min(i+5, len(g.tokens)); j++ {
		if t := &g.tokens[j]; t.Shape >= Lower {
			words++
			capitals += bit(t.Shape != Lower)
			if t.End-t.Start <= 4 {
				foreign |= bit(t.Traits().Get(Foreign) == 3 && t.Traits().Get(Frequency) < 3 && j != i)
			}
		}
	}
	switch {
	case capitals == 0:
		return foreign<<3 | 1
	case words <= 3:
		return foreign<<3 | 2
	case capitals*3 > words*2:
		return foreign<<3 | 3
	}
	return foreign<<3 | 4
}
