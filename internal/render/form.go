package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/protocol"
)

// sampleLength bounds the texts and lists of a sample answer, whatever a form asks for.
const sampleLength = 64

// schema is what Segno's forms use of JSON Schema.
type schema struct {
	name string

	Title       string           `json:"title"`
	Description string           `json:"description"`
	Type        jsontext.Value   `json:"type"` // a name, or a list of one and "null"
	Format      string           `json:"format"`
	Enum        []jsontext.Value `json:"enum"`
	Minimum     jsontext.Value   `json:"minimum"`
	Maximum     jsontext.Value   `json:"maximum"`
	MinLength   jsontext.Value   `json:"minLength"`
	MaxLength   jsontext.Value   `json:"maxLength"`
	MinItems    jsontext.Value   `json:"minItems"`
	MaxItems    jsontext.Value   `json:"maxItems"`
	Earliest    string           `json:"formatMinimum"`
	Latest      string           `json:"formatMaximum"`
	Items       *schema          `json:"items"`
	Properties  properties       `json:"properties"`
}

// properties keeps the order of a form's fields.
type properties []schema

func (p *properties) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var field schema
		err = cmp.Or(json.UnmarshalDecode(d, &field.name), json.UnmarshalDecode(d, &field))
		*p = append(*p, field)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// formOf returns a task's form, or nil if it has none that this version can read.
func formOf(task protocol.Task) *schema {
	var form *schema
	if json.Unmarshal(task.Form, &form) != nil {
		return nil
	}
	return form
}

func (s *schema) is(kind string) bool { return strings.Contains(string(s.Type), `"`+kind+`"`) }

// addFields adds a row for each field, and for those inside it.
func (s *schema) addFields(rows *table, prefix string) {
	if s == nil {
		return
	}
	s.Items.addFields(rows, strings.TrimSuffix(prefix, ".")+"[].")
	for _, field := range s.Properties {
		rows.add(prefix+field.name, joinSet("; ", field.accepts(), field.Title, field.Description))
		field.addFields(rows, prefix+field.name+".")
	}
}

func (s *schema) accepts() string {
	var optional string
	if s.is("null") {
		optional = "optional"
	}
	least := string(slices.Concat(s.Minimum, s.MinLength, s.MinItems)) + s.Earliest
	most := string(slices.Concat(s.Maximum, s.MaxLength, s.MaxItems)) + s.Latest
	if s.Format == "file" {
		least = ""
	}
	return joinSet(", ", s.kind(), labelled("min ", least), labelled("max ", most), optional)
}

func (s *schema) kind() string {
	switch {
	case s.Enum != nil:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, compact(choice))
		}
		return "one of " + joinSet(", ", choices...)
	case s.Items != nil:
		return "list of (" + s.Items.accepts() + ")"
	case s.is("string"):
		return cmp.Or(s.Format, "text")
	default:
		kind, _, _ := strings.Cut(strings.TrimLeft(string(s.Type), `[" `), `"`)
		return kind
	}
}

// sampleAnswer returns an answer for the reader to edit: the earlier one if that is short, or else the least that
// the form accepts.
func sampleAnswer(task protocol.Task) string {
	if earlier := compact(task.Previous); earlier != "" && shorten(earlier) == earlier {
		return earlier
	}
	if form := formOf(task); form != nil {
		return form.sample()
	}
	return ""
}

func (s *schema) sample() string {
	switch {
	case len(s.Enum) > 0:
		return compact(s.Enum[0])
	case s.is("object"):
		var fields []string
		for _, field := range s.Properties {
			if !field.is("null") {
				fields = append(fields, quote(field.name)+":"+field.sample())
			}
		}
		return "{" + strings.Join(fields, ",") + "}"
	case s.Items != nil:
		return "[" + strings.Join(sampleItems(s.Items, count(s.MinItems)), ",") + "]"
	case s.is("boolean"):
		return "false"
	case s.Format == "date":
		return quote(cmp.Or(s.Earliest, s.Latest, "2030-01-31"))
	case s.is("string"):
		return quote(strings.Repeat("x", count(s.MinLength)))
	default:
		return cmp.Or(string(s.Minimum), string(s.Maximum), "0")
	}
}

// sampleItems repeats only a short item, since lists may nest.
func sampleItems(items *schema, least int) []string {
	item := items.sample()
	if len(item) > sampleLength {
		least = min(least, 1)
	}
	return slices.Repeat([]string{item}, least)
}

func count(bound jsontext.Value) int {
	n, _ := strconv.ParseUint(string(bound), 10, 64) // no bound is 0
	return int(min(n, sampleLength))
}

func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // it came from JSON, so it is valid
	return string(quoted)
}
