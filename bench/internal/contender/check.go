package contender

import (
	"bytes"
	"fmt"

	"github.com/contentd/contentd/bench/internal/load"
	"github.com/contentd/contentd/redact"
)

// Stored is a trace as it was read back.
type Stored map[place][]byte

type place struct{ span, field string }

// spanName is the field that shows that a span's own record was stored.
const spanName = "(name)"

// Payloads is how many payloads the trace has.
func (s Stored) Payloads() (n int) {
	for place := range s {
		if place.field != spanName {
			n++
		}
	}
	return n
}

// check fails unless every span and payload of the trace is there, and passes same.
func (s Stored) check(trace load.Trace, same func(sent, stored []byte) error) error {
	for _, span := range trace.Spans {
		for _, sent := range append([]load.Payload{{Field: spanName, Content: []byte(span.Name)}}, span.Payloads...) {
			stored, found := s[place{span.ID.String(), sent.Field}]
			if !found && len(sent.Content) > 0 {
				return fmt.Errorf("%s/%s/%s was lost", trace.ID, span.ID, sent.Field)
			}
			if err := same(sent.Content, stored); err != nil {
				return fmt.Errorf("%s/%s/%s: %w", trace.ID, span.ID, sent.Field, err)
			}
		}
	}
	return nil
}

// longestValue bounds what one pseudonym may stand for. Only a private key is long.
func longestValue(t redact.Type) int {
	if t == redact.Secret {
		return 8192
	}
	return 256
}

// equalButRedacted fails unless stored is sent with short stretches replaced
// by pseudonyms, and returns about how many bytes those were. It never runs
// the redactor, whose faults it would then share.
func equalButRedacted(sent, stored []byte) (replaced int, err error) {
	// What is left of sent starts between first and last: a short text between
	// two pseudonyms can match in several places.
	first, last, from, kept := 0, 0, 0, 0
	match := func(text []byte) error {
		window := sent[min(first, len(sent)):min(last+len(text), len(sent))]
		i := bytes.Index(window, text)
		if i < 0 || first > len(sent) {
			return fmt.Errorf("it differs from what was sent between stored bytes %d and %d", from, from+len(text))
		}
		first, last = first+i+len(text), first+bytes.LastIndex(window, text)+len(text)
		kept += len(text)
		return nil
	}
	for at, pseudonym := range redact.Pseudonyms(stored) {
		end := at + len(pseudonym.String())
		// A JSON number gains quotes along with its pseudonym.
		if quote := openingQuote(stored[end:]); bytes.HasSuffix(stored[from:at], quote) {
			at, end = at-len(quote), end+len(quote)
		}
		if err := match(stored[from:at]); err != nil {
			return 0, err
		}
		first, last, from = first+1, last+longestValue(pseudonym.Type), end
	}
	if err := match(stored[from:]); err != nil {
		return 0, err
	}
	if last != len(sent) {
		return 0, fmt.Errorf("its last %d bytes were lost", len(sent)-last)
	}
	return len(sent) - kept, nil
}

// openingQuote returns the quote, however deeply escaped, with which b starts.
func openingQuote(b []byte) []byte {
	rest := bytes.TrimLeft(b, `\`)
	if !bytes.HasPrefix(rest, []byte(`"`)) {
		return nil
	}
	return b[:len(b)-len(rest)+1]
}
