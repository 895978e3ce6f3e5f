package webform

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Answer returns the form's content as a task's output. If that doesn't fit the declaration it returns false, and
// each fault stands beside its control.
func (f *Form) Answer() (protocol.JSON, bool) {
	for c := range f.all() {
		if c.field.Type == flow.FieldList {
			c.Parts = slices.DeleteFunc(c.Parts, (*Control).isBlank)
		}
	}
	f.arrange()
	answer := appendFields(nil, f.Fields)
	faults, _ := errors.AsType[flow.FieldErrors](f.declared.Validate(answer))
	byPath := map[string]*Control{}
	for c := range f.all() {
		if byPath[c.path] == nil {
			byPath[c.path] = c
		}
		if widget := c.Widget(); widget == Checkboxes || widget == Uploads {
			for _, item := range c.Parts {
				byPath[item.path] = c // an item has no place of its own for an error
			}
		}
	}
	for _, fault := range faults {
		f.place(fault, byPath[fault.Field])
	}
	if f.Error == "" && len(f.Faults()) == 0 {
		return answer, true
	}
	f.offerRows()
	return nil, false
}

func (f *Form) place(fault flow.FieldError, c *Control) {
	switch {
	case c == nil:
		f.Error = flow.FieldErrors{fault}.Error()
	case c.Error != "": // reading it has failed, which says more
	case c.Widget() == Radios || c.Widget() == Menu:
		c.Error = "Choose one"
	case c.Widget() == Upload:
		c.Error = "Choose a file"
	case fault.Message == "is required":
		c.Error = "Fill this in"
	default:
		c.Error = "This " + fault.Message
	}
}

func (c *Control) isBlank() bool {
	return strings.TrimSpace(c.Text) == "" && !slices.ContainsFunc(c.Parts, func(part *Control) bool { return !part.isBlank() })
}

// isAbsent reports whether the answer leaves the field out. An empty list or object is an answer, and so is an empty
// text where the form says that it may have no characters.
func (c *Control) isAbsent() bool {
	f := c.field
	mayBeEmpty := f.Type == flow.FieldList || f.Type == flow.FieldObject || f.Type == flow.FieldText && f.Min == "0"
	return c.isBlank() && (f.Optional || !mayBeEmpty)
}

func appendFields(data []byte, fields []*Control) []byte {
	data = append(data, '{')
	for _, c := range fields {
		if !c.isAbsent() {
			data = c.appendValue(append(appendText(separated(data), c.field.Name), ':'))
		}
	}
	return append(data, '}')
}

func separated(data []byte) []byte {
	if last := data[len(data)-1]; last == '{' || last == '[' {
		return data
	}
	return append(data, ',')
}

func appendText(data []byte, text string) []byte {
	data, _ = jsontext.AppendQuote(data, text) // it only objects to bad UTF-8, which appendValue reports
	return data
}

// appendValue writes what can't be read as its field's type as text, which the declaration then refuses.
func (c *Control) appendValue(data []byte) []byte {
	switch f := c.field; {
	case f.Type == flow.FieldObject:
		return appendFields(data, c.Parts)
	case f.Type == flow.FieldList:
		data = append(data, '[')
		for _, item := range c.Parts {
			data = item.appendValue(separated(data))
		}
		return append(data, ']')
	case c.isNumber():
		number, fault := readNumber(c.Text)
		if c.Error = fault; fault == "" {
			return append(data, number...)
		}
	case (f.Type == flow.FieldBoolean || f.Numeric) && slices.Contains(choicesOf(f), c.Text):
		return append(data, c.Text...)
	case f.Type == flow.FieldDate:
		return appendText(data, strings.TrimSpace(c.Text))
	case !utf8.ValidString(c.Text):
		c.Error = "This must be UTF-8 text"
	}
	return appendText(data, c.Text)
}
