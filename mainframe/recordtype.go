package mainframe

import (
	"fmt"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// typeField returns the field that a rule tests, and the COBOL literals that it tests for.
func (l *Layout) typeField(rule View, near *copybook.Item) (*Field, []copybook.Range, error) {
	if len(rule.Values) == 0 {
		return l.condition(rule.Field)
	}
	field, err := l.fieldNear(rule.Field, near)
	if err != nil {
		return nil, nil, err
	}
	var ranges []copybook.Range
	for _, value := range rule.Values {
		if value != "*" && !field.kind.Numeric() && !strings.HasSuffix(value, "'") {
			value = "'" + strings.ReplaceAll(value, "'", "''") + "'"
		}
		ranges = append(ranges, copybook.Range{From: value})
	}
	return field, ranges, nil
}

func (l *Layout) condition(name string) (field *Field, values []copybook.Range, err error) {
	for it, f := range l.fields {
		for _, condition := range it.Conditions {
			if !copybook.SameName(condition.Name, name) {
				continue
			}
			if field != nil {
				return nil, nil, fmt.Errorf("more than one field has the condition %s: write FIELD=VALUE", name)
			}
			field, values = f, condition.Values
		}
	}
	if field == nil {
		err = fmt.Errorf("%s is not a level-88 name of a field: write FIELD=VALUE", name)
	}
	return field, values, err
}
