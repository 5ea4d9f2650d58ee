package markup

import (
	"bytes"
	"encoding/json"
	"html/template"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/contentd/contentd/internal/jsonscan"
	"github.com/contentd/contentd/internal/wire"
)

const (
	// JSON no longer than oneLine is left on its line.
	oneLine = 60
	// Past maxDepth, indentation would be most of the page.
	maxDepth = 24
	// A block of more than foldLines lines, each of up to lineWidth bytes, starts folded.
	foldLines, lineWidth = 18, 90
)

// Block is content that stands by itself.
type Block struct {
	HTML template.HTML
	// JSON means that it was laid out as JSON, and Long that it should start folded.
	JSON, Long bool
}

// Content lays a JSON object or array out, and leaves anything else as it is.
// JSON is never decoded, so numbers, key order and repeated keys are as stored.
func Content(text string) Block {
	var w writer
	laidOut, isJSON := layOut(text)
	if isJSON {
		w.json(laidOut)
	} else {
		w.text(text)
	}
	lines := 0
	for line := range strings.Lines(laidOut) {
		lines += 1 + len(line)/lineWidth
	}
	if isJSON {
		lines += strings.Count(laidOut, `\n`)
	}
	return Block{HTML: w.html(), JSON: isJSON, Long: lines > foldLines}
}

func layOut(text string) (laidOut string, isJSON bool) {
	trimmed := strings.Trim(text, " \t\r\n")
	source := wire.Bytes(trimmed)
	if trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' || jsonscan.Value(source).Depth > maxDepth {
		return text, false
	}
	var indented bytes.Buffer
	if json.Indent(&indented, source, "", "  ") != nil {
		return text, false
	}
	if len(trimmed) <= oneLine {
		return trimmed, true
	}
	return indented.String(), true
}

// json colours valid JSON.
func (w *writer) json(text string) {
	const punctuation = "{}[]:, \t\r\n"
	for text != "" {
		end := len(text) - len(strings.TrimLeft(text, punctuation))
		switch {
		case end > 0:
			w.WriteString(text[:end])
		case text[0] == '"':
			end = jsonscan.StringEnd(wire.Bytes(text), 0)
			if strings.HasPrefix(text[end:], ":") {
				w.element("key", text[:end], w.quoted)
			} else {
				w.quoted(text[:end])
			}
		default:
			end = strings.IndexAny(text, punctuation)
			w.element("literal", text[:end], w.escaped)
		}
		text = text[end:]
	}
}

func (w *writer) element(class, text string, write func(string)) {
	w.WriteString(`<span class="` + class + `">`)
	write(text)
	w.WriteString(`</span>`)
}

// quoted makes a JSON string readable: the line breaks after \n, and letters
// that were written as \u escapes show as letters.
func (w *writer) quoted(text string) {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 {
			w.text(text)
			return
		}
		w.text(text[:at])
		text = text[at:]
		end := 0
		for strings.HasPrefix(text[end:], `\u`) {
			end += len(`\u0000`)
		}
		switch letters, readable := decodeLetters(text[:end]); {
		case readable:
			w.element("decoded", letters, w.escaped)
		case text[1] == 'n':
			end = len(`\n`)
			w.element("newline", text[:end], w.escaped)
		default:
			end = max(end, len(`\"`))
			w.escaped(text[:end])
		}
		text = text[end:]
	}
}

// decodeLetters reads \u escapes, unless any stands for ASCII, half a character or something unseen.
func decodeLetters(escapes string) (letters string, readable bool) {
	if escapes == "" || json.Unmarshal([]byte(`"`+escapes+`"`), &letters) != nil {
		return "", false
	}
	return letters, !strings.ContainsFunc(letters, func(r rune) bool {
		return r < utf8.RuneSelf || r == utf8.RuneError || !unicode.IsPrint(r)
	})
}
