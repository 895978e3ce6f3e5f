package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// formChecker counts the fields of one form, however they nest.
type formChecker struct {
	*checker
	task   *Task
	fields int
}

func (c *checker) checkForm(t *Task, form *Form) {
	(&formChecker{checker: c, task: t}).checkFields(form.Fields, 0)
}

func (c *formChecker) checkFields(fields []Field, depth int) {
	seen := make(map[string]bool, len(fields))
	for i := range fields {
		f := &fields[i]
		if f.Name == "" {
			c.add(f.Pos, "give it one", "a field of %s has no name", c.task.Name)
		} else if seen[f.Name] {
			c.add(f.Pos, "remove one", "the form of %s has the field %s twice", c.task.Name, brief(f.Name))
		}
		seen[f.Name] = true
		c.checkField(f, brief(f.Name), depth)
	}
}

func (c *formChecker) checkField(f *Field, name string, depth int) {
	if c.fields++; c.fields > maxFields || depth > MaxNesting {
		c.add(c.task.place("form"), "", "the form of %s is past the limit of %d fields, nested %d deep", c.task.Name, maxFields, MaxNesting)
		return
	}
	c.checkFreeName(f.Pos, "a field's name", f.Name)
	c.checkText(f.Pos, "a label", f.Label, maxText)
	c.checkText(f.Pos, "a help text", f.Help, maxText)
	switch {
	case !slices.Contains(fieldTypes, string(f.Type)):
		c.add(f.Pos, "the types are "+enumerate(fieldTypes, "and"), "the field %s needs a type", name)
		return
	case f.Type != FieldChoice && len(f.Choices) > 0, f.Type != FieldList && f.Item != nil, f.Type != FieldObject && len(f.Fields) > 0:
		c.add(f.Pos, "only a choice has choices, a list an item, and an object fields", "the field %s has parts that don't fit its type, %s", name, f.Type)
	case f.Type == FieldChoice:
		c.checkChoices(f, name)
	case f.Type == FieldObject:
		c.checkFields(f.Fields, depth+1)
	case f.Type == FieldList && f.Item == nil:
		c.add(f.Pos, "write it like list(text)", "the list %s doesn't say what it holds", name)
	case f.Type == FieldList:
		c.checkField(f.Item, name, depth+1)
	}
	c.checkBounds(f, name)
}

func (c *formChecker) checkChoices(f *Field, name string) {
	if len(f.Choices) == 0 || len(f.Choices) > maxChoices {
		c.add(f.Pos, "write it like [YES, NO]", "the field %s must have between 1 and %d choices", name, maxChoices)
		return
	}
	for i, choice := range f.Choices {
		c.checkFreeName(f.Pos, "a choice", choice)
		if _, isNumber := parseNumber(choice); f.Numeric && !isNumber {
			c.add(f.Pos, "make all its choices numbers, or all text", "the choice %s of %s is not a number", brief(choice), name)
		} else if slices.Contains(f.Choices[:i], choice) {
			c.add(f.Pos, "remove one", "the field %s has the choice %s twice", name, brief(choice))
		}
	}
}

// boundKind is how the min and max of some types of field are written and compared.
type boundKind struct {
	name    string
	valid   func(string) bool
	compare func(a, b string) int
}

var (
	numberBound = boundKind{"a number", func(text string) bool { _, ok := parseNumber(text); return ok }, compareNumbers}
	dateBound   = boundKind{"a date like 2030-01-31", isDate, strings.Compare}
	countBound  = boundKind{"a count, such as 0 or 20", func(text string) bool {
		count, err := strconv.ParseUint(text, 10, 31)
		return err == nil && strconv.FormatUint(count, 10) == text
	}, compareNumbers}

	boundKinds = map[FieldType]boundKind{
		FieldNumber: numberBound, FieldInteger: numberBound, FieldDate: dateBound, FieldText: countBound, FieldList: countBound,
	}
)

func compareNumbers(a, b string) int {
	x, _ := parseNumber(a)
	y, _ := parseNumber(b)
	return x.Cmp(y)
}

func (c *formChecker) checkBounds(f *Field, name string) {
	kind, bounded := boundKinds[f.Type]
	switch {
	case f.Min == "" && f.Max == "":
	case !bounded:
		c.add(f.Pos, "they are for numbers, dates, texts and lists", "the %s field %s can't have min or max", f.Type, name)
	case !kind.valid(cmp.Or(f.Min, f.Max)) || !kind.valid(cmp.Or(f.Max, f.Min)):
		c.add(f.Pos, "they bound a number's value, a date's day, a text's length or a list's items", "the min and max of %s must each be %s", name, kind.name)
	case f.Min != "" && f.Max != "" && kind.compare(f.Min, f.Max) > 0:
		c.add(f.Pos, "swap them", "no answer fits %s: its min, %s, is above its max, %s", name, brief(f.Min), brief(f.Max))
	}
}
