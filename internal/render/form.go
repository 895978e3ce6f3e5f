package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/internal/formschema"
	"github.com/segno-flow/segno/protocol"
)

// sampleLength bounds the texts and lists of a sample answer, whatever a form asks for.
const sampleLength = 64

// formOf returns a task's form, or nil if it has none that this version can read.
func formOf(task protocol.Task) *formschema.Schema {
	var form *formschema.Schema
	if json.Unmarshal(task.Form, &form) != nil {
		return nil
	}
	return form
}

// FormFields says what each field of a task's form takes.
func FormFields(task protocol.Task) (lines []string) {
	var rows table
	addFields(&rows, formOf(task), "")
	for _, row := range rows {
		lines = append(lines, strings.Join(row, ": "))
	}
	return lines
}

// addFields adds a row for each field, and for those inside it.
func addFields(rows *table, s *formschema.Schema, prefix string) {
	if s == nil {
		return
	}
	addFields(rows, s.Items, strings.TrimSuffix(prefix, ".")+"[].")
	for _, field := range s.Properties {
		rows.add(prefix+field.Name, joinSet("; ", accepts(field.Schema), field.Schema.Title, field.Schema.Description))
		addFields(rows, field.Schema, prefix+field.Name+".")
	}
}

func accepts(s *formschema.Schema) string {
	var optional string
	if s.Allows("null") {
		optional = "optional"
	}
	least := string(slices.Concat(s.Minimum, s.MinLength, s.MinItems)) + s.Earliest
	most := string(slices.Concat(s.Maximum, s.MaxLength, s.MaxItems)) + s.Latest
	if s.Format == "file" {
		least = ""
	}
	return joinSet(", ", kindOf(s), labelled("min ", least), labelled("max ", most), optional)
}

func kindOf(s *formschema.Schema) string {
	switch {
	case s.Enum != nil:
		var choices []string
		for _, choice := range s.Enum {
			choices = append(choices, compact(choice))
		}
		return "one of " + joinSet(", ", choices...)
	case s.Items != nil:
		return "list of (" + accepts(s.Items) + ")"
	case s.Allows("string"):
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
		return sample(form)
	}
	return ""
}

func sample(s *formschema.Schema) string {
	switch {
	case len(s.Enum) > 0:
		return compact(s.Enum[0])
	case s.Allows("object"):
		var fields []string
		for _, field := range s.Properties {
			if !field.Schema.Allows("null") {
				fields = append(fields, quote(field.Name)+":"+sample(field.Schema))
			}
		}
		return "{" + strings.Join(fields, ",") + "}"
	case s.Items != nil:
		return "[" + strings.Join(sampleItems(s.Items, count(s.MinItems)), ",") + "]"
	case s.Allows("boolean"):
		return "false"
	case s.Format == "date":
		return quote(cmp.Or(s.Earliest, s.Latest, "2030-01-31"))
	case s.Allows("string"):
		return quote(strings.Repeat("x", count(s.MinLength)))
	default:
		return cmp.Or(string(s.Minimum), string(s.Maximum), "0")
	}
}

// sampleItems repeats only a short item, since lists may nest.
func sampleItems(items *formschema.Schema, least int) []string {
	item := sample(items)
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
