package flow

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/internal/spelling"
)

// FieldError is what is wrong with one field of an answer.
type FieldError struct {
	Field   string // a path such as items[2].count; empty for the answer as a whole
	Message string // it reads on from the field's name: "must be at least 500"
}

// FieldErrors is the error of [Form.Validate].
type FieldErrors []FieldError

func (es FieldErrors) Error() string {
	texts := make([]string, len(es))
	for i, e := range es {
		if texts[i] = e.Field + " " + e.Message; e.Field == "" {
			texts[i] = "the output " + e.Message
		}
	}
	return strings.Join(texts, "; ")
}

// Validate checks an answer, which is JSON; no bytes stand for null. Its error is [FieldErrors].
func (f *Form) Validate(output []byte) error {
	answer := jsontext.Value(bytes.Trim(output, " \t\r\n"))
	if len(answer) == 0 || string(answer) == "null" {
		if len(f.Fields) == 0 {
			return nil
		}
		// Expressions count on an object, so null is refused even where every field is optional.
		if !slices.ContainsFunc(f.Fields, func(f Field) bool { return !f.Optional }) {
			return FieldErrors{{Message: "must be an object: send {} to leave every field empty"}}
		}
		answer = jsontext.Value("{}")
	}
	v := validator{decoder: jsontext.NewDecoder(bytes.NewBuffer(answer))}
	v.value(&Field{Type: FieldObject, Fields: f.Fields}, "")
	if v.malformed || v.decoder.InputOffset() < int64(len(answer)) && len(v.errors) < maxProblems {
		return FieldErrors{{Message: "is not valid JSON, or has a key twice"}}
	}
	if len(v.errors) > 0 {
		return v.errors
	}
	return nil
}

// validator reads an answer once, and never turns a number into a float.
type validator struct {
	decoder   *jsontext.Decoder
	errors    FieldErrors
	malformed bool
}

func (v *validator) refuse(path, message string) {
	if message != "" && len(v.errors) < maxProblems {
		v.errors = append(v.errors, FieldError{Field: path, Message: message})
	}
}

func (v *validator) token() jsontext.Token {
	t, err := v.decoder.ReadToken()
	if err != nil {
		v.malformed = true
		return jsontext.Null
	}
	return t
}

func (v *validator) skip() { v.malformed = v.decoder.SkipValue() != nil || v.malformed }

// more reports whether an object or list goes on, and otherwise reads its end.
func (v *validator) more() bool {
	if v.malformed || len(v.errors) >= maxProblems {
		return false
	}
	next := v.decoder.PeekKind()
	if next == '}' || next == ']' {
		v.token()
		return false
	}
	return true
}

func (v *validator) value(f *Field, path string) {
	switch kind := v.decoder.PeekKind(); {
	case kind == 'n':
		if v.token(); !f.Optional {
			v.refuse(path, "is required")
		}
	case kind == '{' && f.Type == FieldObject:
		v.object(f.Fields, path)
	case kind == '[' && f.Type == FieldList && f.Item != nil:
		v.list(f, path)
	case kind == '{' || kind == '[':
		v.skip()
		v.refuse(path, f.expectation())
	default:
		v.refuse(path, f.judge(v.token()))
	}
}

func (v *validator) object(fields []Field, path string) {
	if path != "" {
		path += "."
	}
	answered := make([]bool, len(fields))
	for v.token(); v.more(); {
		name := v.token().String()
		if i := indexOfField(fields, name); i >= 0 {
			answered[i] = true
			v.value(&fields[i], path+name)
			continue
		}
		message := "is not a field of this form"
		if meant := spelling.Closest(name, slices.Values(fieldNames(fields))); meant != "" {
			message += " (did you mean " + meant + "?)"
		}
		v.refuse(path+printable(brief(name)), message)
		v.skip()
	}
	for i := range fields {
		if !answered[i] && !fields[i].Optional {
			v.refuse(path+fields[i].Name, "is required")
		}
	}
}

func (v *validator) list(f *Field, path string) {
	count := 0
	for v.token(); v.more(); count++ {
		v.value(f.Item, path+"["+strconv.Itoa(count)+"]")
	}
	v.refuse(path, f.judgeCount(count, "item"))
}

// judge returns what is wrong with a string, number or boolean, or "".
func (f *Field) judge(t jsontext.Token) string {
	switch text, kind := t.String(), t.Kind(); {
	case f.Type == FieldText && kind == '"':
		return f.judgeCount(utf8.RuneCountInString(text), "character")
	case f.Type == FieldDate && kind == '"' && isDate(text):
		return f.judgeDate(text)
	case kind == '0' && (f.Type == FieldNumber || f.Type == FieldInteger):
		return f.judgeNumber(text)
	case f.Type == FieldFile && kind == '"' && text != "",
		f.Type == FieldBoolean && (kind == 't' || kind == 'f'),
		f.Type == FieldChoice && (kind == '"' && !f.Numeric || kind == '0' && f.Numeric) && slices.Contains(f.Choices, text):
		return ""
	}
	return f.expectation()
}

func (f *Field) expectation() string {
	switch f.Type {
	case FieldNumber:
		return "must be a number"
	case FieldInteger:
		return "must be a whole number"
	case FieldBoolean:
		return "must be true or false"
	case FieldDate:
		return "must be a date like 2030-01-31"
	case FieldFile:
		return "must be text that refers to a file"
	case FieldChoice:
		if f.Numeric {
			return "must be the number " + enumerate(f.Choices, "or")
		}
		return "must be " + enumerate(f.Choices, "or")
	case FieldList:
		return "must be a list"
	case FieldObject:
		return "must be an object"
	default:
		return "must be text"
	}
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func (f *Field) judgeDate(date string) string {
	switch {
	case date < f.Min:
		return "must be " + f.Min + " or later"
	case f.Max != "" && date > f.Max:
		return "must be " + f.Max + " or earlier"
	}
	return ""
}

func (f *Field) judgeNumber(text string) string {
	number, ok := parseNumber(text)
	if !ok {
		return fmt.Sprintf("must have at most %d digits", maxDigits)
	}
	if f.Type == FieldInteger {
		var whole, fraction apd.Decimal
		if number.Modf(&whole, &fraction); !fraction.IsZero() {
			return f.expectation()
		}
	}
	if exceeded := f.exceeds(number); exceeded != "" {
		return "must be " + exceeded
	}
	return ""
}

func (f *Field) judgeCount(count int, unit string) string {
	exceeded := f.exceeds(apd.New(int64(count), 0))
	if exceeded == "" {
		return ""
	}
	if !strings.HasSuffix(exceeded, " 1") {
		unit += "s"
	}
	return "must have " + exceeded + " " + unit
}

// exceeds names the bound that a number is beyond, if any.
func (f *Field) exceeds(number *apd.Decimal) string {
	if least, ok := parseNumber(f.Min); ok && number.Cmp(least) < 0 {
		return "at least " + f.Min
	}
	if most, ok := parseNumber(f.Max); ok && number.Cmp(most) > 0 {
		return "at most " + f.Max
	}
	return ""
}
