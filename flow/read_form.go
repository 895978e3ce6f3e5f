package flow

import (
	"slices"
)

// fields reads a form: {name: type, ...} in flow text, and a list of objects in JSON.
func (r *reader) fields(t *term) []Field {
	var fields []Field
	switch {
	case r.flow.fromJSON:
		for _, element := range r.elements(t) {
			fields = append(fields, r.jsonField(element))
		}
	case t.shape != object || !t.plain():
		r.mismatch(t, "the fields of a form", "write it like {name: text, outcome: [YES, NO]}")
	default:
		for i := range t.items {
			item := &t.items[i]
			if !item.keyed() {
				r.lose(item.value.pos, "write it like name: text", "a field needs a name and a type")
				continue
			}
			field := r.textField(&item.value)
			field.Name, field.Pos = item.key.text, item.key.pos
			fields = append(fields, field)
		}
	}
	return fields
}

func (r *reader) textField(t *term) Field {
	f := Field{Optional: t.optional, Pos: t.pos}
	known := r.fieldOptions(&f)
	var choices []*term
	switch {
	case len(t.methods) > 0 || t.shape == quoted || t.shape == backticked:
		r.mismatch(t, "the type of a field", "write it like text, number(min = 1) or [YES, NO]")
		return f
	case t.shape == object:
		f.Type, f.Fields = FieldObject, r.fields(&term{token: t.token, items: t.items})
	case t.shape == list:
		f.Type, choices = FieldChoice, r.values(t.items)
	default:
		f.Type = r.fieldType(t.token)
	}
	switch f.Type {
	case FieldChoice:
		known[""] = func(t *term) { choices = append(choices, r.elements(t)...) }
	case FieldList:
		known[""] = func(t *term) {
			if f.Item != nil {
				r.lose(t.pos, "for a list of choices, write list([A, B])", "a list has one type of item")
			}
			f.Item = new(r.textField(t))
		}
	}
	r.apply(t.args, "this field", known)
	r.choices(&f, choices)
	return f
}

func (r *reader) jsonField(t *term) Field {
	f := Field{Pos: t.pos}
	known := r.fieldOptions(&f)
	var choices []*term
	known["name"] = r.textInto(&f.Name)
	known["type"] = func(t *term) { f.Type = r.fieldType(t.token) }
	known["optional"] = func(t *term) { f.Optional = r.boolean(t) }
	known["choices"] = func(t *term) { choices = r.elements(t) }
	known["item"] = func(t *term) { f.Item = new(r.jsonField(t)) }
	known["fields"] = func(t *term) { f.Fields = r.fields(t) }
	r.apply(r.members(t, "a field"), "this field", known)
	r.choices(&f, choices)
	return f
}

func (r *reader) fieldType(t token) FieldType {
	if !slices.Contains(fieldTypes, t.text) {
		hint := r.suggest(t.text, slices.Values(fieldTypes), "the types are "+enumerate(fieldTypes, "and"))
		r.lose(t.pos, hint, "%s is not a type of field", t)
	}
	return FieldType(t.text)
}

func (r *reader) fieldOptions(f *Field) options {
	return options{
		"label": r.textInto(&f.Label),
		"help":  r.textInto(&f.Help),
		"min":   func(t *term) { f.Min = r.literal(t) },
		"max":   func(t *term) { f.Max = r.literal(t) },
	}
}

// literal reads a word, a number or quoted text.
func (r *reader) literal(t *term) string {
	if !t.plain() || t.shape != word && t.shape != quoted {
		r.mismatch(t, "a word, a number or text in double quotes", "")
	}
	return t.text
}

// choices are numbers if all are written as numbers, and [true, false] is a boolean.
func (r *reader) choices(f *Field, terms []*term) {
	numbers, booleans := 0, 0
	for _, t := range terms {
		f.Choices = append(f.Choices, r.literal(t))
		if _, isNumber := parseNumber(t.text); isNumber && t.shape == word {
			numbers++
		} else if t.shape == word && (t.text == "true" || t.text == "false") {
			booleans++
		}
	}
	f.Numeric = numbers > 0 && numbers == len(terms)
	if f.Type == FieldChoice && booleans == 2 && len(terms) == 2 && f.Choices[0] != f.Choices[1] {
		f.Type, f.Choices = FieldBoolean, nil
	}
}
