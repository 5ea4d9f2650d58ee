package redact

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// utf16Of returns the encoding that a part's byte order mark declares, or nil.
// Windows saves text so, and read as UTF-8 it would pass with nothing found.
func utf16Of(part []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(part, []byte{0xff, 0xfe}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(part, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// fromUTF16 cannot fail, nor can toUTF16: what cannot be converted becomes U+FFFD.
func fromUTF16(e encoding.Encoding, part []byte) []byte {
	text, _ := e.NewDecoder().Bytes(part[2:])
	return text
}

func toUTF16(e encoding.Encoding, text []byte) []byte {
	part, _ := e.NewEncoder().Bytes(text)
	return part
}

func redactUTF16(e encoding.Encoding, part []byte, redact func([]byte) ([]byte, Report, error)) ([]byte, Report, error) {
	out, report, err := redact(fromUTF16(e, part))
	if err != nil {
		return nil, report, err
	}
	if report.Findings+report.MediaReplaced+report.StringsCut == 0 {
		return part, report, nil
	}
	return append(part[:2:2], toUTF16(e, out)...), report, nil
}

func (r *Redactor) findUTF16(e encoding.Encoding, part []byte) ([]Finding, error) {
	text := fromUTF16(e, part)
	found, err := r.Find(text)
	done, offset := 0, 2
	advance := func(to int) int {
		offset, done = offset+len(toUTF16(e, text[done:to])), to
		return min(offset, len(part))
	}
	for i := range found {
		found[i].Start = advance(found[i].Start)
		found[i].End = advance(found[i].End)
	}
	return found, err
}
