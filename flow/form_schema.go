package flow

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Schema describes the form as JSON Schema 2020-12, with its properties in the form's order. The caller must not
// change it. It is nil only for a form that [Compile] refuses.
func (f *Form) Schema() []byte {
	f.once.Do(func() {
		root := schemaOf(&Field{Type: FieldObject, Fields: f.Fields})
		root.Dialect = "https://json-schema.org/draft/2020-12/schema"
		if encoded, err := json.Marshal(root); err == nil {
			f.schema = encoded
		}
	})
	return f.schema
}

type schema struct {
	Dialect     string           `json:"$schema,omitzero"`
	Title       string           `json:"title,omitzero"`
	Description string           `json:"description,omitzero"`
	Type        jsontext.Value   `json:"type"`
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
	Items       *schema          `json:"items,omitzero"`
	Properties  properties       `json:"properties,omitzero"`
	Required    []string         `json:"required,omitzero"`
	Additional  *bool            `json:"additionalProperties,omitzero"`
}

// properties is an object that keeps its order.
type properties []Field

func (p properties) MarshalJSONTo(e *jsontext.Encoder) error {
	err := e.WriteToken(jsontext.BeginObject)
	for i := range p {
		err = cmp.Or(err, e.WriteToken(jsontext.String(p[i].Name)), json.MarshalEncode(e, schemaOf(&p[i])))
	}
	return cmp.Or(err, e.WriteToken(jsontext.EndObject))
}

func schemaOf(f *Field) *schema {
	s := &schema{Title: f.Label, Description: f.Help}
	least, most, jsonType := bound(f.Min), bound(f.Max), "string"
	switch f.Type {
	case FieldText:
		s.MinLength, s.MaxLength = least, most
	case FieldNumber, FieldInteger, FieldBoolean:
		jsonType, s.Minimum, s.Maximum = string(f.Type), least, most
	case FieldDate:
		s.Format, s.Earliest, s.Latest = "date", f.Min, f.Max
	case FieldFile:
		s.Format, s.MinLength = "file", jsontext.Value("1")
	case FieldChoice:
		if s.Enum = f.choiceValues(); f.Numeric {
			jsonType = "number"
		}
		if f.Optional {
			s.Enum = append(s.Enum, jsontext.Value("null"))
		}
	case FieldList:
		if jsonType, s.MinItems, s.MaxItems = "array", least, most; f.Item != nil {
			s.Items = schemaOf(f.Item)
		}
	case FieldObject:
		jsonType, s.Properties, s.Additional = "object", f.Fields, new(false)
		for i := range f.Fields {
			if !f.Fields[i].Optional {
				s.Required = append(s.Required, f.Fields[i].Name)
			}
		}
	}
	if s.Type = jsontext.Value(`"` + jsonType + `"`); f.Optional {
		s.Type = jsontext.Value(`["` + jsonType + `","null"]`)
	}
	return s
}

func bound(number string) jsontext.Value {
	if number == "" {
		return nil
	}
	return jsontext.Value(number)
}
