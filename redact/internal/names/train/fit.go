package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/contentd/contentd/redact/internal/names"
)

const (
	learningRate = 0.07
	dropout      = 0.2
	epochs       = 6

	// runs are averaged, as one depends on the order of its sentences.
	runs = 5
	// fills is how often each template is filled in an epoch.
	fills = 30
)

// model is a logistic regression, fitted with AdaGrad.
type model struct {
	weight, squares [names.Weights]float64
	random          *rand.Rand
}

func (m *model) logit(features []uint32) (sum float64) {
	for _, f := range features {
		sum += m.weight[f]
	}
	return sum
}

// learn tags a sentence as the product does, so that the model learns from its
// own earlier decisions, and not from the true ones.
func (m *model) learn(tagger *names.Tagger, s sentence) {
	var kept []uint32
	tagger.Learn = func(t *names.Token, features []uint32) int16 {
		score := m.logit(features)
		if l := s.labels[t.Start]; l != unjudged {
			kept = slices.DeleteFunc(append(kept[:0], features...), func(uint32) bool { return m.random.Float64() < dropout })
			gradient := float64(l) - 1/(1+math.Exp(-m.logit(kept)/(1-dropout)))
			for _, f := range kept {
				m.squares[f] += gradient * gradient
				m.weight[f] += learningRate * gradient / math.Sqrt(m.squares[f]+0.5)
			}
		}
		return int16(score * names.Scale)
	}
	tagger.Tag(s.text)
}

var letters = regexp.MustCompile(`\pL+`)

// report prints recall and precision by word, on sentences kept for tuning.
func (m *model) report(source string, sentences []sentence) {
	tagger := names.Tagger{Learn: func(_ *names.Token, features []uint32) int16 { return int16(m.logit(features) * names.Scale) }}
	var wanted, asked, taken, right float64
	for _, s := range sentences {
		for _, word := range letters.FindAllIndex(s.text, -1) {
			if s.labels[word[0]] == name {
				wanted++
			}
		}
		for _, t := range tagger.Tag(s.text) {
			l := s.labels[t.Start]
			if l == unjudged || t.Shape < names.Lower {
				continue
			}
			if t.Score > names.Never {
				asked += float64(l)
			}
			if t.IsName() {
				taken, right = taken+1, right+float64(l)
			}
		}
	}
	fmt.Printf("%-9s %4.0f words  candidates %.3f  recall %.3f  precision %.3f\n", source, wanted, asked/wanted, right/wanted, right/taken)
}

var corpora = []struct {
	name, pattern string
	scored        bool // by bench/redaction, so a third is held out
	repeats       int  // posts are the hardest
}{
	{"btc", "btc/?.conll", false, 2},
	{"crossner", "crossner/ner_data/[almps]*/*.txt", false, 1}, // not its copy of CoNLL-2003
	{"wnut17", "ner/data/WNUT17/CONLL-format/data/*/*", true, 2},
	{"wikigold", "ner/data/wikigold/CONLL-format/data/*", true, 1},
}

func train(inventor *inventor, sentences []sentence) *model {
	m := &model{random: inventor.Rand}
	var tagger names.Tagger
	for range epochs {
		batch := append(inventor.sentences(fills), sentences...)
		m.random.Shuffle(len(batch), func(i, j int) { batch[i], batch[j] = batch[j], batch[i] })
		for _, s := range batch {
			m.learn(&tagger, s)
		}
	}
	return m
}

// fit returns the weights. First it fits without a seventh of each corpus, and
// prints how that model does there: those are the figures to tune by.
func fit(work string) ([]byte, error) {
	inventor, err := newInventor(work, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		return nil, err
	}
	all, err := readComments(filepath.Join(work, "goroot"))
	if err != nil {
		return nil, err
	}
	inTuning := func(s sentence) bool { return s.checksum()%7 == 0 }
	tuning := map[string][]sentence{}
	for _, c := range corpora {
		sentences, err := readCoNLL(filepath.Join(work, c.pattern))
		if err != nil {
			return nil, err
		}
		if len(sentences) == 0 {
			return nil, fmt.Errorf("no sentences in %s", c.pattern)
		}
		sentences = slices.DeleteFunc(sentences, func(s sentence) bool { return c.scored && s.heldOut() })
		all = append(all, slices.Repeat(sentences, c.repeats)...)
		tuning[c.name] = slices.DeleteFunc(sentences, func(s sentence) bool { return !inTuning(s) })
	}
	trial := train(inventor, slices.DeleteFunc(slices.Clone(all), inTuning))
	for _, c := range corpora {
		trial.report(c.name, tuning[c.name])
	}
	mean := make([]float64, names.Weights)
	for range runs {
		for i, w := range &train(inventor, all).weight {
			mean[i] += w / runs
		}
	}
	packed := make([]byte, names.Weights)
	for i, w := range mean {
		packed[i] = byte(int8(max(-127, min(127, math.Round(w*names.Scale)))))
	}
	return packed, nil
}
