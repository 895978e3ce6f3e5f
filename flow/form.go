package flow

import (
	"sync"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"
)

// Form says what a person must answer: an object with these fields and no others. Once it is in use it must not
// change, and is then safe for concurrent use.
type Form struct {
	Fields []Field

	once   sync.Once
	schema []byte
}

// FieldType says what a field holds.
type FieldType string

// The types of field.
const (
	FieldText    FieldType = "text"
	FieldNumber  FieldType = "number"
	FieldInteger FieldType = "integer"
	FieldBoolean FieldType = "boolean"
	FieldDate    FieldType = "date" // 2030-01-31
	FieldFile    FieldType = "file" // text that refers to a file
	FieldChoice  FieldType = "choice"
	FieldList    FieldType = "list"
	FieldObject  FieldType = "object"
)

var fieldTypes = []string{"text", "number", "integer", "boolean", "date", "file", "choice", "list", "object"}

// Field is one question of a form.
type Field struct {
	Name     string // empty for the item of a list
	Type     FieldType
	Optional bool // it may be absent or null

	Choices []string // choice
	Numeric bool     // choice: the answer is a number, not text
	Item    *Field   // list
	Fields  []Field  // object

	// Min and Max, where not empty, bound a number or date, the length of a text, or the items of a list.
	Min, Max    string
	Label, Help string

	Pos Pos
}

// find follows a path into a form. It returns the last field that exists, and how much of the path leads there.
func (f *Form) find(path []string) (field *Field, matched int) {
	field = &Field{Type: FieldObject, Fields: f.Fields}
	for ; matched < len(path); matched++ {
		i := indexOfField(field.Fields, path[matched])
		if i < 0 {
			break
		}
		field = &field.Fields[i]
	}
	return field, matched
}

func indexOfField(fields []Field, name string) int {
	for i := range fields {
		if fields[i].Name == name {
			return i
		}
	}
	return -1
}

func fieldNames(fields []Field) []string {
	return convert(fields, func(f *Field) string { return f.Name })
}

func (f *Field) choiceValues() []jsontext.Value {
	return convert(f.Choices, func(choice *string) jsontext.Value {
		if f.Numeric {
			return jsontext.Value(*choice)
		}
		value, _ := jsontext.AppendQuote(nil, *choice) // the checks refuse bad UTF-8, its only objection
		return value
	})
}

// maxDigits bounds the length and the exponent of a form's numbers, to what expressions can compute with.
const maxDigits = 1000

// parseNumber reads a JSON number exactly.
func parseNumber(text string) (*apd.Decimal, bool) {
	if value := jsontext.Value(text); len(text) > maxDigits || value.Kind() != '0' || !value.IsValid() {
		return nil, false
	}
	number, _, err := apd.NewFromString(text)
	return number, err == nil && -maxDigits <= number.Exponent && int64(number.Exponent)+number.NumDigits() <= maxDigits
}
