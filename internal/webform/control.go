// Package webform carries a task's form to a browser and back. A [Form] is filled from an earlier answer or from what
// was posted, keeps what was typed as it was typed, and makes the JSON answer without a number ever being a float.
package webform

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

// Form is a form as one person has filled it in so far.
type Form struct {
	Fields []*Control
	Error  string // about the answer as a whole

	declared *flow.Form
}

// Control is one field, or one item of a list.
type Control struct {
	Name  string // in what the browser posts; also the element's id
	Label string
	Text  string     // what was typed or chosen, or the reference of a file
	Parts []*Control // an object's fields, or a list's items
	Error string

	field *flow.Field
	path  string // as flow.FieldError has it
	item  bool
	focus bool // it was just added
}

// Widget says how a control is drawn. Those that are one [pages.Field] have the name of its type.
type Widget string

// The widgets.
const (
	Line       Widget = "text"
	Lines      Widget = "textarea"
	Day        Widget = "date"
	Radios     Widget = "radio"
	Menu       Widget = "select"
	Checkboxes Widget = "checkboxes" // a list of choices
	Upload     Widget = "file"
	Uploads    Widget = "files"
	Rows       Widget = "rows" // any other list
	Group      Widget = "group"
)

const (
	mostRadios  = 7
	longestLine = 200 // a text that may be longer gets several lines
)

// Widget chooses by the field's declaration.
func (c *Control) Widget() Widget {
	switch f := c.field; f.Type {
	case flow.FieldText:
		if most, _ := strconv.Atoi(f.Max); most > longestLine || strings.Contains(c.Text, "\n") {
			return Lines
		}
	case flow.FieldDate:
		return Day
	case flow.FieldBoolean, flow.FieldChoice:
		if len(f.Choices) > mostRadios {
			return Menu
		}
		return Radios
	case flow.FieldFile:
		return Upload
	case flow.FieldObject:
		return Group
	case flow.FieldList:
		return cmp.Or(map[flow.FieldType]Widget{flow.FieldChoice: Checkboxes, flow.FieldFile: Uploads}[f.Item.Type], Rows)
	}
	return Line
}

// Input describes the control for the pages' component. Of a list of rows or a group, it gives the caption.
func (c *Control) Input() pages.Field {
	f := c.field
	input := pages.Field{
		Name: c.Name, ID: c.Name, Label: c.Label, Type: string(c.Widget()), Value: c.Text, Help: c.help(), Error: c.Error,
		Optional: f.Optional && !c.item, Required: !f.Optional && !c.item && f.Type != flow.FieldList, Autofocus: c.focus,
	}
	switch c.Widget() {
	case Line:
		if c.isNumber() && f.Min != "" && f.Min[0] != '-' { // phones' numeric keyboards have no minus sign
			input.Type = string(f.Type)
		}
	case Day:
		input.Min, input.Max = f.Min, f.Max
	case Menu:
		input.Options = append([]pages.Option{{Label: "Choose…"}}, optionsOf(f, c)...)
	case Radios:
		if input.Options = optionsOf(f, c); f.Optional { // or a choice could never be taken back
			input.Options = append(input.Options, pages.Option{Label: "No answer", Selected: c.Text == ""})
		}
	case Checkboxes:
		input.Options = optionsOf(f.Item, c.Parts...)
	case Upload, Uploads:
		input.Name, input.Type, input.Multiple = c.Name+UploadSuffix, string(Upload), f.Type == flow.FieldList
		input.Required = input.Required && c.Text == ""
	}
	return input
}

func (c *Control) isNumber() bool {
	return c.field.Type == flow.FieldNumber || c.field.Type == flow.FieldInteger
}

// help returns the field's help, or else the bounds of a number in words.
func (c *Control) help() string {
	switch f := c.field; {
	case f.Help != "" || !c.isNumber():
		return f.Help
	case f.Min != "" && f.Max != "":
		return "From " + f.Min + " to " + f.Max
	case f.Min != "" && f.Min != "0":
		return "At least " + f.Min
	case f.Max != "":
		return "At most " + f.Max
	}
	return ""
}

func optionsOf(f *flow.Field, chosen ...*Control) (options []pages.Option) {
	label := choiceLabels(f)
	for _, value := range choicesOf(f) {
		selected := slices.ContainsFunc(chosen, func(c *Control) bool { return c.Text == value })
		options = append(options, pages.Option{Value: value, Label: label(value), Selected: selected})
	}
	return options
}

func choicesOf(f *flow.Field) []string {
	if f.Type == flow.FieldBoolean {
		return []string{"true", "false"}
	}
	return f.Choices
}

// MayGrow reports whether a list has room for another item.
func (c *Control) MayGrow() bool {
	most, err := strconv.Atoi(c.field.Max)
	return err != nil || len(c.Parts) < most
}

// Held lists the files that an upload control has already, each as a control whose Text is its reference.
func (c *Control) Held() []*Control {
	if c.Text != "" {
		return []*Control{c}
	}
	return c.Parts
}

func refIn(text string) *protocol.DataRef {
	if !strings.HasPrefix(text, "sha256:") {
		return nil
	}
	if ref, err := protocol.ParseDataRef(text); err == nil {
		return &ref
	}
	return nil
}

// all yields each control before its parts.
func (f *Form) all() iter.Seq[*Control] {
	return func(yield func(*Control) bool) { walk(f.Fields, yield) }
}

func walk(controls []*Control, yield func(*Control) bool) bool {
	for _, c := range controls {
		if !yield(c) || !walk(c.Parts, yield) {
			return false
		}
	}
	return true
}

// Faults lists the controls that have an error.
func (f *Form) Faults() []*Control {
	return slices.DeleteFunc(slices.Collect(f.all()), func(c *Control) bool { return c.Error == "" })
}

// Refuse puts an error beside the control with a name.
func (f *Form) Refuse(name, why string) {
	for c := range f.all() {
		if c.Name == name {
			c.Error = why
		}
	}
}

// TakesFiles reports whether a form has a file field at any depth.
func TakesFiles(form *flow.Form) bool { return slices.ContainsFunc(form.Fields, takesFile) }

func takesFile(f flow.Field) bool {
	return f.Type == flow.FieldFile || f.Item != nil && takesFile(*f.Item) || slices.ContainsFunc(f.Fields, takesFile)
}

// TakesFiles reports whether the form must be posted as multipart/form-data.
func (f *Form) TakesFiles() bool { return TakesFiles(f.declared) }

// namePrefix keeps a field's name apart from the other things that a page posts.
const namePrefix = "answer"

// fieldName escapes all that could be taken for the structure of a name, or that an id can't hold.
func fieldName(parent, name string) string {
	escaped := []byte(parent + "-")
	for _, b := range []byte(name) {
		if 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' {
			escaped = append(escaped, b)
		} else {
			escaped = append(strconv.AppendUint(append(escaped, '_'), uint64(b), 16), '_')
		}
	}
	return string(escaped)
}

func itemName(parent string, i int) string { return parent + "-" + strconv.Itoa(i) }

// arrange gives each control its name and label, which for items depend on their place.
func (f *Form) arrange() { arrangeFields(f.Fields, namePrefix, "") }

func arrangeFields(fields []*Control, name, path string) {
	for _, c := range fields {
		c.Name, c.path, c.Label = fieldName(name, c.field.Name), path+c.field.Name, labelOf(c.field)
		c.arrangeParts()
	}
}

func (c *Control) arrangeParts() {
	if c.field.Type == flow.FieldObject {
		arrangeFields(c.Parts, c.Name, c.path+".")
		return
	}
	for i, item := range c.Parts {
		item.item, item.Name, item.path = true, itemName(c.Name, i), c.path+"["+strconv.Itoa(i)+"]"
		item.Label = cmp.Or(item.field.Label, c.Label) + " " + strconv.Itoa(i+1)
		item.arrangeParts()
	}
}
