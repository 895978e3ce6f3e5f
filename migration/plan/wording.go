package plan

import (
	"reflect"
	"regexp"
	"strings"
)

// sourceKeys has the keys of a source by the flags of segno decode that they stand for, without hyphens.
var sourceKeys = func() map[string]reflect.StructField {
	keys := map[string]reflect.StructField{}
	for field := range reflect.TypeFor[sourceFile]().Fields() {
		keys[strings.ToLower(field.Tag.Get("yaml"))] = field
	}
	keys["view"] = keys["views"]
	return keys
}()

// flagInText matches a flag, and its value if one follows.
var flagInText = regexp.MustCompile(`\B--([a-z][a-z-]*)( (?:[A-Z0-9]+|lines|ascii|dbcs|max|shrink|padded|ibm|[bl]e-exclusive|le)\b)?`)

// Reword turns the flags that the mainframe packages name in a message into a plan's keys: --recfm V into recfm: V.
func Reword(message string) string {
	var out strings.Builder
	done := 0
	for _, at := range flagInText.FindAllStringSubmatchIndex(message, -1) {
		field, known := sourceKeys[strings.ReplaceAll(message[at[2]:at[3]], "-", "")]
		if !known || at[0] > 0 && message[at[0]-1] != ' ' { // the latter is a part of a file's name
			continue
		}
		out.WriteString(message[done:at[0]] + field.Tag.Get("yaml"))
		done = at[3]
		switch {
		case field.Type.Kind() == reflect.Bool:
			out.WriteString(": true")
		case at[4] >= 0:
			out.WriteString(":" + message[at[4]:at[5]])
			if done = at[5]; strings.HasPrefix(message[done:], " --") {
				out.WriteString(",")
			}
		}
	}
	return out.String() + message[done:]
}

// Reworded is err with its message put through [Reword], or nil.
func Reworded(err error) error {
	if err == nil {
		return nil
	}
	return reworded{err}
}

type reworded struct{ cause error }

func (e reworded) Error() string { return Reword(e.cause.Error()) }
func (e reworded) Unwrap() error { return e.cause }
