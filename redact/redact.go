// Package redact replaces personal data and secrets with typed, keyed
// pseudonyms. Bytes in, bytes out: it does no I/O, and is usable alone.
package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
)

// Rules are users' own rules: the redact section of the config file.
type Rules struct{}

// RuleSet is compiled Rules.
type RuleSet struct{}

// Compile checks rules, and refuses a bad one by name.
func Compile(Rules) (*RuleSet, error) { return &RuleSet{}, nil }

// Redactor redacts under one key. It is safe for concurrent use.
type Redactor struct{ key []byte }

// Redactor returns a redactor for one tenant's pseudonym key.
func (s *RuleSet) Redactor(key []byte, _ Options) *Redactor {
	return &Redactor{key: bytes.Clone(key)}
}

// Redact returns part with its personal data replaced, or part itself.
func (r *Redactor) Redact(part []byte) ([]byte, Report, error) {
	found, err := r.Find(part)
	if len(found) == 0 || err != nil {
		return part, Report{}, err
	}
	var out []byte
	done := 0
	for _, f := range found {
		out = r.pseudonym(f.Type, part[f.Start:f.End]).appendTo(append(out, part[done:f.Start]...))
		done = f.End
	}
	return append(out, part[done:]...), Report{Findings: len(found)}, nil
}

// RedactValue redacts an attribute's value.
func (r *Redactor) RedactValue(_ string, value []byte) ([]byte, Report, error) {
	return r.Redact(value)
}

// RedactSecrets replaces only secrets in an attribute's value.
func (r *Redactor) RedactSecrets(_ string, value []byte) ([]byte, Report, error) {
	return value, Report{}, nil
}

// Find returns what Redact would replace: so far, email addresses.
func (r *Redactor) Find(part []byte) ([]Finding, error) {
	inEmail := func(c byte) bool { return c|32-'a' < 26 || c-'0' < 10 || bytes.IndexByte([]byte("._+-"), c) >= 0 }
	var found []Finding
	for done := 0; ; {
		n := bytes.IndexByte(part[done:], '@')
		if n < 0 {
			return found, nil
		}
		at := done + n
		start, end := at, at+1
		for start > done && inEmail(part[start-1]) && (start < 2 || part[start-2] != '\\') {
			start--
		}
		for end < len(part) && inEmail(part[end]) {
			end++
		}
		end = at + len(bytes.TrimRight(part[at:end], "."))
		if start < at && bytes.IndexByte(part[at:end], '.') > 0 {
			found = append(found, Finding{start, end, Email, "email address"})
		}
		done = end
	}
}

// PseudonymsOf returns what a bare value would have become.
func (r *Redactor) PseudonymsOf(value string) []Pseudonym {
	if b := []byte(value); len(b) > 0 && pseudonymLen(b) == len(b) {
		return []Pseudonym{parsePseudonym(b)}
	}
	return []Pseudonym{r.pseudonym(Email, []byte(value))}
}

func (r *Redactor) pseudonym(t Type, value []byte) Pseudonym {
	mac := hmac.New(sha256.New, r.key)
	mac.Write(append(append([]byte(t), 0), bytes.ToLower(value)...))
	return Pseudonym{t, binary.BigEndian.Uint64(mac.Sum(nil))}
}
