// Package terminal makes stored content safe to print. Content is hostile text:
// it may not move the cursor, change colours or titles, or reorder what is read.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Is reports whether out is a terminal.
func Is(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) //nolint:gosec // a descriptor fits in an int
}

// Text spells out control characters, but for line breaks and tabs.
func Text(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t", `\x%02x`)
}

// Line spells out every control character.
func Line(text string) string { return escape(text, "", `\x%02x`) }

// JSON escapes the characters that JSON allows in strings, but a terminal acts on.
func JSON(text string) string { return escape(text, "\n\t", `\u%04x`) }

// escape writes each control that is not allowed in the given form, or if it is over a byte, as \uXXXX.
func escape(text, allowed, form string) string {
	var out strings.Builder
	done := 0
	for i, r := range text {
		if ' ' <= r && r <= '~' || strings.ContainsRune(allowed, r) {
			continue
		}
		_, size := utf8.DecodeRuneInString(text[i:])
		isBadByte := r == utf8.RuneError && size == 1
		if !isBadByte && !unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			continue
		}
		out.WriteString(text[done:i])
		if done = i + size; size == 1 {
			fmt.Fprintf(&out, form, text[i])
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
