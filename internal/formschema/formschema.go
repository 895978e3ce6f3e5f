// Package formschema is the part of JSON Schema in which a task describes its form, for those who write or read it.
package formschema

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Dialect is the version of JSON Schema.
const Dialect = "https://json-schema.org/draft/2020-12/schema"

// Schema describes a form or one of its fields. Bounds and choices keep their JSON text.
type Schema struct {
	Dialect     string           `json:"$schema,omitzero"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Type        jsontext.Value   `json:"type"` // a name, or a list of one and "null"
	Format      string           `json:"format,omitzero"`
	Enum        []jsontext.Value `json:"enum,omitzero"`
	Minimum     jsontext.Value   `json:"minimum,omitzero"`
	Maximum     jsontext.Value   `json:"maximum,omitzero"`
	MinLength   jsontext.Value   `json:"minLength,omitzero"`
	MaxLength   jsontext.Value   `json:"maxLength,omitzero"`
	MinItems    jsontext.Value   `json:"minItems,omitzero"`
	MaxItems    jsontext.Value   `json:"maxItems,omitzero"`
	Earliest    string           `json:"formatMinimum,omitzero"`
	Latest      string           `json:"formatMaximum,omitzero"`
	Items       *Schema          `json:"items,omitzero"`
	Properties  Properties       `json:"properties,omitzero"`
	Required    []string         `json:"required,omitzero"`
	Additional  *bool            `json:"additionalProperties,omitzero"`
}

// Allows reports whether Type names a JSON type, such as "string" or "null".
func (s *Schema) Allows(jsonType string) bool {
	return strings.Contains(string(s.Type), `"`+jsonType+`"`)
}

// Property is a field of an object.
type Property struct {
	Name   string
	Schema *Schema
}

// Properties is a JSON object that keeps the order of a form's fields.
type Properties []Property

// MarshalJSONTo implements [json.MarshalerTo].
func (ps Properties) MarshalJSONTo(e *jsontext.Encoder) error {
	err := e.WriteToken(jsontext.BeginObject)
	for _, p := range ps {
		err = cmp.Or(err, e.WriteToken(jsontext.String(p.Name)), json.MarshalEncode(e, p.Schema))
	}
	return cmp.Or(err, e.WriteToken(jsontext.EndObject))
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (ps *Properties) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		p := Property{Schema: &Schema{}}
		err = cmp.Or(json.UnmarshalDecode(d, &p.Name), json.UnmarshalDecode(d, p.Schema))
		*ps = append(*ps, p)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}
