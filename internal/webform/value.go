package webform

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Value is a payload, or a part of one, laid out for reading.
type Value struct {
	Label  string // of a member of an object
	Text   string
	IsFile bool // Text is its reference
	Parts  []*Value
	IsList bool
}

// Describe lays out a payload, with the labels of a form if it answers one. It returns nil if there is nothing to show.
func Describe(payload protocol.JSON, form *flow.Form) *Value {
	field := &flow.Field{}
	if form != nil {
		if field.Fields = form.Fields; len(form.Fields) == 1 && payload.Kind() != '{' {
			field = &form.Fields[0]
		}
	}
	return describe(jsontext.NewDecoder(bytes.NewReader(payload)), field)
}

func describe(d *jsontext.Decoder, field *flow.Field) *Value {
	token, err := d.ReadToken()
	if err != nil {
		return nil
	}
	v := &Value{Text: token.String()}
	switch kind := token.Kind(); {
	case kind == '{' || kind == '[':
		v.Text, v.IsList, v.Parts = "", kind == '[', describeParts(d, field, kind == '{')
	case kind == 'n':
		return nil
	case kind == 't' || kind == 'f':
		v.Text = yesOrNo(v.Text)
	case slices.Contains(field.Choices, v.Text):
		v.Text = choiceLabels(field)(v.Text)
	default:
		v.IsFile = refIn(v.Text) != nil
	}
	if v.Text == "" && len(v.Parts) == 0 {
		return nil
	}
	return v
}

func describeParts(d *jsontext.Decoder, field *flow.Field, named bool) (parts []*Value) {
	for next := d.PeekKind(); next != '}' && next != ']' && next != 0; next = d.PeekKind() {
		inner, label := field.Item, ""
		if named {
			name, _ := d.ReadToken() // a failure shows at the next peek
			inner = &flow.Field{Name: name.String()}
			if i := slices.IndexFunc(field.Fields, func(f flow.Field) bool { return f.Name == inner.Name }); i >= 0 {
				inner = &field.Fields[i]
			}
			label = labelOf(inner)
		} else if inner == nil {
			inner = &flow.Field{}
		}
		if part := describe(d, inner); part != nil {
			part.Label, parts = label, append(parts, part)
		}
	}
	_, _ = d.ReadToken() // the closing bracket
	return parts
}

// Files lists the files that a payload refers to: each string in it that is a reference.
func Files(payload protocol.JSON) (refs []protocol.DataRef) {
	d := jsontext.NewDecoder(bytes.NewReader(payload))
	for {
		token, err := d.ReadToken()
		if err != nil {
			return refs
		}
		if token.Kind() != '"' {
			continue
		}
		if ref := refIn(token.String()); ref != nil {
			refs = append(refs, *ref)
		}
	}
}
