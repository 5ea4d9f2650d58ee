package parts

import (
	"bytes"
	"errors"
	"hash"

	"github.com/contentd/contentd/internal/record"
	"github.com/contentd/contentd/redact"
)

// Withheld stands in for text whose redaction failed.
const Withheld = "[WITHHELD: redaction failed]"

// Processor turns raw parts into stored ones, for one tenant under one capture
// policy. It is safe for concurrent use.
type Processor struct {
	cutter
	redactor *redact.Redactor
	// shapeHash is set under the structure tier alone.
	shapeHash func() hash.Hash
	// failed is told why a part was withheld.
	failed func(error)
}

// NewProcessor makes a Processor. With a shapeHash, it stores shapes in place of content.
func NewProcessor(redactor *redact.Redactor, shapeHash func() hash.Hash, failed func(error)) *Processor {
	p := &Processor{redactor: redactor, shapeHash: shapeHash, failed: failed}
	for _, key := range historyKeys {
		// A user's rule about the key applies to the list, which must then stay with it.
		probe := []byte(`{"` + key + `":[{"a":"b"}]}`)
		if out, _, err := redactor.Redact(probe); err == nil && bytes.Equal(out, probe) {
			p.listKeys = append(p.listKeys, []byte(`"`+key+`"`))
		}
	}
	return p
}

// identity is everything that a part's stored form depends on.
type identity struct {
	processor *Processor
	kind      kind
	// key is the name of a short value, which is evidence of what it is; or "".
	key string
	raw []byte
}

func (a *identity) equal(b *identity) bool {
	return a.processor == b.processor && a.kind == b.kind && a.key == b.key && bytes.Equal(a.raw, b.raw)
}

// part is a processed part. It never changes.
type part struct {
	identity
	stored []byte // may be raw itself
	marks  record.Marks
}

func (p *part) weight() int {
	const overhead = 200
	if len(p.stored) > 0 && len(p.raw) > 0 && &p.stored[0] == &p.raw[0] {
		return overhead + len(p.raw)
	}
	return overhead + len(p.raw) + cap(p.stored)
}

func process(id identity) *part {
	p := id.processor
	stored, report, err := p.redact(id)
	if err != nil {
		p.failed(err)
		return &part{identity: id, stored: withheld(id), marks: record.Withheld}
	}
	if p.shapeHash != nil {
		return &part{identity: id, stored: shape(stored, id.kind != whole, p.shapeHash()), marks: record.StructureOnly}
	}
	out := &part{identity: id, stored: stored}
	if report.MediaReplaced > 0 {
		out.marks |= record.MediaReplaced
	}
	if report.MediaKept > 0 {
		out.marks |= record.NotScanned
	}
	if report.StringsCut > 0 {
		out.marks |= record.Cut
	}
	return out
}

// tailLead gives a tail the context of the list that it closes.
const tailLead = `{"":[{}`

func (p *Processor) redact(id identity) ([]byte, redact.Report, error) {
	switch {
	case id.kind == element:
		lead := bytes.IndexByte(id.raw, '{')
		out, report, err := p.redactor.Redact(id.raw[lead:])
		if err != nil || bytes.Equal(out, id.raw[lead:]) {
			return id.raw, report, err
		}
		return append(append(make([]byte, 0, lead+len(out)), id.raw[:lead]...), out...), report, nil
	case id.kind == tail:
		out, report, err := p.redactor.Redact(append([]byte(tailLead), id.raw...))
		out, ok := bytes.CutPrefix(out, []byte(tailLead))
		if err == nil && !ok {
			err = errors.New("a rule matched across the end of a message")
		}
		return out, report, err
	case id.key != "":
		return p.redactor.RedactValue(id.key, id.raw)
	default:
		return p.redactor.Redact(id.raw)
	}
}

// withheld keeps the payload's JSON whole around the missing part.
func withheld(id identity) []byte {
	const object = `{"role":"withheld","content":"` + Withheld + `"}`
	switch id.kind {
	case element:
		return append(bytes.Clone(id.raw[:bytes.IndexByte(id.raw, '{')]), object...)
	case head:
		return []byte(`{"withheld":"` + Withheld + `","messages":[`)
	case tail:
		if bytes.HasSuffix(bytes.TrimSpace(id.raw), []byte("}")) {
			return []byte(`],"withheld":"` + Withheld + `"}`)
		}
		return []byte(`,` + object + `]`)
	default:
		return []byte(Withheld)
	}
}
