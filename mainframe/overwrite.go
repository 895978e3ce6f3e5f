package mainframe

import "fmt"

// Overwrite gives an elementary value a new text, or a number written out, in the bytes that were loaded. Load them
// again if it is a counter or a record's type.
func (v Value) Overwrite(value string) error {
	data := v.Bytes()
	if len(data) == 0 || len(data) < v.field.size {
		return fmt.Errorf("%s is not one value that this record has", v.field.Path())
	}
	return v.field.encode(data, v.bit(), value)
}
