package flow

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/internal/formschema"
)

// Schema describes the form as JSON Schema 2020-12, with its properties in the form's order. The caller must not
// change it. It is nil only for a form that [Compile] refuses.
func (f *Form) Schema() []byte {
	f.once.Do(func() {
		root := schemaOf(&Field{Type: FieldObject, Fields: f.Fields})
		root.Dialect = formschema.Dialect
		if encoded, err := json.Marshal(root); err == nil {
			f.schema = encoded
		}
	})
	return f.schema
}

func schemaOf(f *Field) *formschema.Schema {
	s := &formschema.Schema{Title: f.Label, Description: f.Help}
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
		jsonType, s.Properties, s.Additional = "object", make(formschema.Properties, len(f.Fields)), new(false)
		for i := range f.Fields {
			s.Properties[i] = formschema.Property{Name: f.Fields[i].Name, Schema: schemaOf(&f.Fields[i])}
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
