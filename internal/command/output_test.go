package command

import (
	"io"
	"strings"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func TestStandardOutputIsReadAsItsFormatSays(t *testing.T) {
	const refused = "refused"
	indented := "[" + strings.Repeat(" ", protocol.MaxPayload) + "1]"
	for _, c := range []struct{ stdout, auto, json, text string }{
		{"", "", "", `""`},
		{" \r\n", "", "", `" "`},
		{"       3\n", `3`, `3`, `"       3"`},
		{"007\n", `"007"`, refused, `"007"`},
		{"\uFEFF{\r\n\t\"n\": 1.50\r\n}\r\n", `{"n":1.50}`, `{"n":1.50}`, `"{\r\n\t\"n\": 1.50\r\n}"`},
		{"<é>\n\n", `"<é>\n"`, refused, `"<é>\n"`},
		{"3 files\n", `"3 files"`, refused, `"3 files"`},
		{"{}\n{}\n", `"{}\n{}"`, refused, `"{}\n{}"`},
		{`{"a":1,"a":2}`, refused, refused, `"{\"a\":1,\"a\":2}"`},
		{"caf\xe9", refused, refused, refused},
		{indented, `[1]`, `[1]`, refused},
	} {
		for format, want := range map[Format]string{Auto: c.auto, JSON: c.json, Text: c.text} {
			output, err := readOutput([]byte(c.stdout), format)
			got := string(output)
			if err != nil {
				got = refused
			}
			if got != want {
				t.Errorf("%.40q as %s is %.40s (%v), want %s", c.stdout, format, got, err, want)
			}
		}
	}
}

func TestTheTailOfALongStreamIsWholeLines(t *testing.T) {
	const line = "a line of the log\n"
	var echo strings.Builder
	end := &tail{echo: &echo}
	for range 1000 {
		_, _ = io.WriteString(end, line)
	}
	if want := strings.TrimSpace(strings.Repeat(line, tailSize/len(line))); end.String() != want {
		t.Errorf("the tail is %q", end)
	}
	if echo.String() != strings.Repeat(line, 1000) {
		t.Errorf("%d bytes were passed on", echo.Len())
	}
}
