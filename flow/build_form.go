package flow

// Text is a field for text.
func Text(name string) Field { return Field{Name: name, Type: FieldText} }

// Number is a field for an exact decimal.
func Number(name string) Field { return Field{Name: name, Type: FieldNumber} }

// Integer is a field for a whole number.
func Integer(name string) Field { return Field{Name: name, Type: FieldInteger} }

// Boolean is a field for true or false.
func Boolean(name string) Field { return Field{Name: name, Type: FieldBoolean} }

// Date is a field for a day.
func Date(name string) Field { return Field{Name: name, Type: FieldDate} }

// File is a field for a reference to a file.
func File(name string) Field { return Field{Name: name, Type: FieldFile} }

// Choice is a field for one of some texts.
func Choice(name string, choices ...string) Field {
	return Field{Name: name, Type: FieldChoice, Choices: choices}
}

// Object is a field that has fields of its own.
func Object(name string, fields ...Field) Field {
	return Field{Name: name, Type: FieldObject, Fields: fields}
}

// List is a field for any number of values like item, whose name it takes: List(File("payslips")).
func List(item Field) Field {
	name := item.Name
	item.Name = ""
	return Field{Name: name, Type: FieldList, Item: &item}
}

// OrEmpty returns the field as an optional one.
func (f Field) OrEmpty() Field {
	f.Optional = true
	return f
}

// Between returns the field with bounds, written as in flow text. An empty one is no bound.
func (f Field) Between(least, most string) Field {
	f.Min, f.Max = least, most
	return f
}

// Labelled returns the field with what a person sees of it. The help may be empty.
func (f Field) Labelled(label, help string) Field {
	f.Label, f.Help = label, help
	return f
}
