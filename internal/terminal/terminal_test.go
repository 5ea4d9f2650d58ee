package terminal_test

import (
	"encoding/json"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/contentd/contentd/internal/terminal"
)

func TestControlsAreSpeltOut(t *testing.T) {
	require.Equal(t, "\\x1b[2J\\x0dé\\u009b\\u202e\\xff\n\t👩‍💻", terminal.Text("\x1b[2J\ré\u009b\u202e\xff\r\n\t👩‍💻"))
	require.Equal(t, `a\x0ab`, terminal.Line("a\nb"))
}

func TestNoControlSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := terminal.Line(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "text"))
		require.True(t, utf8.ValidString(line))
		for _, r := range line {
			require.False(t, unicode.In(r, unicode.Cc, unicode.Bidi_Control))
		}
	})
}

func TestJSONKeepsItsValue(t *testing.T) {
	const text = "\x7f\u009b\u202e\x1b"
	encoded, err := json.Marshal(text)
	require.NoError(t, err)
	require.Equal(t, `"\u007f\u009b\u202e\u001b"`, terminal.JSON(string(encoded)))
}
