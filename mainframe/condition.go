package mainframe

import "slices"

// A Condition is a level-88 name: a test of one field.
type Condition struct {
	Name  string
	tests []typeTest
}

// Conditions returns the level-88 names of f. One with a value that the field can't have is an error.
func (f *Field) Conditions() ([]Condition, error) {
	var conditions []Condition
	for _, written := range f.Item.Conditions {
		condition := Condition{Name: written.Name}
		for _, values := range written.Values {
			test, err := newTypeTest(f, values)
			if err != nil {
				return nil, errorAt(f.Item, "%s: %v", written.Name, err)
			}
			condition.tests = append(condition.tests, test)
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

// Holds reports whether v, an elementary value of the condition's field, is in the record and passes the test.
func (c Condition) Holds(v Value) bool {
	data := v.Bytes()
	return data != nil && slices.ContainsFunc(c.tests, func(t typeTest) bool { return t.matches(data) })
}
