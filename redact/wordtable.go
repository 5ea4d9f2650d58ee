package redact

// wordTable maps words, by their names.Hash, to what is known of them. The hash
// is already well mixed, so it is much quicker than a map. It holds 4,095 words.
type wordTable[V any] [1 << 12]wordSlot[V]

type wordSlot[V any] struct {
	hash  uint64
	value V
}

// slot returns the slot that holds a word, or else an empty one.
func (t *wordTable[V]) slot(hash uint64) *wordSlot[V] {
	for i := hash >> 52; ; i++ {
		if s := &t[i%uint64(len(t))]; s.hash == hash || s.hash == 0 {
			return s
		}
	}
}

func (t *wordTable[V]) get(hash uint64) V { return t.slot(hash).value }

// entry adds a word if it is new, and returns its value to be changed.
func (t *wordTable[V]) entry(hash uint64) *V {
	s := t.slot(hash)
	s.hash = hash
	return &s.value
}
