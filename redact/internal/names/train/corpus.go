package main

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// sentence is a line of text, with a label for each of its bytes.
type sentence struct {
	text   []byte
	labels []label
}

type label uint8

const (
	notName label = iota
	name
	unjudged // handles and hashtags, which the corpora label in different ways
)

func (s *sentence) add(text string, l label) {
	s.text = append(s.text, text...)
	for range len(text) {
		s.labels = append(s.labels, l)
	}
}

var nonLetters = regexp.MustCompile(`[^A-Za-z]+`)

// checksum identifies a sentence however it is tokenised.
func (s *sentence) checksum() uint32 { return crc32.ChecksumIEEE(nonLetters.ReplaceAll(s.text, nil)) }

// heldOut marks the third of WikiGold and WNUT that bench/redaction scores.
func (s *sentence) heldOut() bool { return s.checksum()%3 == 0 }

var (
	gluesBack    = regexp.MustCompile(`^([.,:;!?)%'’]+|['’](s|m|re|ve|ll|d)|n't)$`)
	gluesForward = regexp.MustCompile(`^[(@#$'’]$`)
	contraction  = regexp.MustCompile(`^(s|m|t|re|ve|ll|d)$`)
	personTag    = regexp.MustCompile(`-(PER|person|politician|scientist|researcher|writer|musicalartist)$`)
	honorific    = regexp.MustCompile(`(?i)^(mr|mrs|ms|dr|miss|sir)\.?$`)
)

// readCoNLL joins the tokens of the files that match pattern back into sentences.
func readCoNLL(pattern string) ([]sentence, error) {
	paths, err := filepath.Glob(pattern)
	var all []sentence
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var s sentence
		previous := ""
		for line := range strings.Lines(string(data) + "\n\n") {
			columns := strings.Fields(line)
			if len(columns) == 0 && len(s.text) > 0 {
				all, s, previous = append(all, s), sentence{}, ""
			}
			if len(columns) < 2 {
				continue
			}
			word := columns[0]
			quoted := (previous == "'" || previous == "’") && !contraction.MatchString(word)
			if previous != "" && !gluesBack.MatchString(word) && (quoted || !gluesForward.MatchString(previous)) {
				s.add(" ", notName)
			}
			s.add(word, labelOf(previous, word, columns[len(columns)-1]))
			previous = word
		}
	}
	return all, err
}

func labelOf(previous, word, tag string) label {
	switch {
	case previous == "@" || previous == "#" || word[0] == '@' || word[0] == '#':
		return unjudged
	case personTag.MatchString(tag) && !honorific.MatchString(word):
		return name
	default:
		return notName
	}
}

var credits = regexp.MustCompile(`(?i)author|copyright|\bby\b|thanks|et al|\b(19|20)\d\d\b|'s\b|@|[A-Z]\. [A-Z]`)

// readComments takes technical prose, in which next to no word is a name, from
// the comments of the Go source tree under root.
func readComments(root string) ([]sentence, error) {
	var all []sentence
	for _, dir := range []string{"net", "net/http", "os", "go/*", "database/sql", "encoding/*", "text/*", "log/*", "testing", "time", "cmd/go/internal/*"} {
		paths, _ := filepath.Glob(filepath.Join(root, "src", dir, "*.go")) // the pattern is well formed
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for line := range strings.Lines(string(data)) {
				text, ok := strings.CutPrefix(strings.TrimSpace(line), "// ")
				if ok && !strings.HasSuffix(path, "_test.go") && crc32.ChecksumIEEE([]byte(text))%3 == 0 && !credits.MatchString(text) {
					var s sentence
					s.add(text, notName)
					all = append(all, s)
				}
			}
		}
	}
	return all, nil
}
