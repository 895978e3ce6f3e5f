package webform

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// Filled returns a form that holds an earlier answer, which may be empty. What doesn't fit a field is left out,
// except that a lone value fills a form of one field.
func Filled(declared *flow.Form, answer protocol.JSON) *Form {
	f := &Form{declared: declared}
	if len(declared.Fields) == 1 && answer.Kind() != '{' {
		f.Fields = []*Control{fill(&declared.Fields[0], answer)}
	} else {
		f.Fields = fillFields(declared.Fields, answer)
	}
	f.offerRows()
	return f
}

func fillFields(fields []flow.Field, object jsontext.Value) []*Control {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(object, &members) // anything but an object fills nothing
	controls := make([]*Control, len(fields))
	for i := range fields {
		controls[i] = fill(&fields[i], members[fields[i].Name])
	}
	return controls
}

func fill(field *flow.Field, value jsontext.Value) *Control {
	c := &Control{field: field}
	switch field.Type {
	case flow.FieldObject:
		c.Parts = fillFields(field.Fields, value)
	case flow.FieldList:
		var items []jsontext.Value
		_ = json.Unmarshal(value, &items) // likewise
		for _, item := range items {
			c.Parts = append(c.Parts, fill(field.Item, item))
		}
	default:
		c.Text = textOf(value)
	}
	return c
}

// textOf returns a string's content, or the text of a number or boolean.
func textOf(value jsontext.Value) (text string) {
	switch value.Kind() {
	case '"':
		_ = json.Unmarshal(value, &text) // payloads are checked before they are stored
	case '0', 't', 'f':
		text = strings.TrimSpace(string(value))
	}
	return text
}

// offerRows gives each empty list a first row to type in.
func (f *Form) offerRows() {
	for c := range f.all() {
		if c.Widget() == Rows && len(c.Parts) == 0 && c.MayGrow() {
			c.Parts = []*Control{fill(c.field.Item, nil)}
		}
	}
	f.arrange()
}

// What a browser posts beside the controls' own names.
const (
	AddButton    = "add"    // its value names a list
	RemoveButton = "remove" // its value names an item or a file
	UploadSuffix = ".new"   // after the name of a file control: the files that came with this post
)

// maxControls bounds the work that one post can ask for.
const maxControls = 20_000

// Posted returns a form that holds what a browser has posted, with each uploaded file as its reference. If the
// person pressed a button that adds or removes something, it does that, and reports that the form is not submitted.
func Posted(declared *flow.Form, values url.Values) (f *Form, submitted bool, err error) {
	r := postReader{values: values, room: maxControls}
	f = &Form{declared: declared, Fields: r.fields(declared.Fields, namePrefix)}
	if r.room < 0 {
		return nil, false, protocol.Errorf(protocol.TooLarge, "the form has more than the limit of %d entries", maxControls)
	}
	f.arrange()
	add, remove := values.Get(AddButton), values.Get(RemoveButton)
	if add == "" && remove == "" {
		return f, true, nil
	}
	for c := range f.all() {
		c.edit(add, remove)
	}
	f.offerRows()
	return f, false, nil
}

func (c *Control) edit(add, remove string) {
	switch {
	case c.Name == add && c.Widget() == Rows && c.MayGrow():
		row := fill(c.field.Item, nil)
		first := row
		for len(first.Parts) > 0 {
			first = first.Parts[0]
		}
		first.focus, c.Parts = true, append(c.Parts, row)
	case remove == "":
	case c.Name == remove:
		c.Text = ""
	case c.field.Type == flow.FieldList:
		c.Parts = slices.DeleteFunc(c.Parts, func(item *Control) bool { return item.Name == remove })
	}
}

type postReader struct {
	values url.Values
	room   int
}

func (r *postReader) fields(fields []flow.Field, parent string) []*Control {
	controls := make([]*Control, len(fields))
	for i := range fields {
		controls[i] = r.control(&fields[i], fieldName(parent, fields[i].Name))
	}
	return controls
}

func (r *postReader) control(field *flow.Field, name string) *Control {
	c := &Control{field: field}
	r.room--
	switch c.Widget() {
	case Group:
		c.Parts = r.fields(field.Fields, name)
	case Rows:
		rows, _ := strconv.Atoi(r.values.Get(name))
		for i := 0; i < rows && r.room >= 0; i++ {
			c.Parts = append(c.Parts, r.control(field.Item, itemName(name, i)))
		}
	case Checkboxes, Uploads:
		for _, text := range slices.Concat(r.values[name], r.values[name+UploadSuffix]) {
			c.Parts = append(c.Parts, &Control{field: field.Item, Text: text})
			r.room--
		}
	case Upload:
		if c.Text = r.values.Get(name + UploadSuffix); c.Text == "" {
			c.Text = r.values.Get(name)
		}
	default:
		c.Text = strings.ReplaceAll(r.values.Get(name), "\r\n", "\n") // browsers post each line break so
	}
	return c
}
