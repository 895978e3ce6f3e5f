package webform

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/pages"
)

// Words turns a name of a flow into words for people: getSugarQuantity, or first_name, into "Get sugar quantity" or
// "First name". An abbreviation such as IBAN stays as it is.
func Words(name string) string {
	if name == strings.ToUpper(name) {
		return name
	}
	return pages.Sentence(pages.Words(strings.NewReplacer("_", " ", "-", " ").Replace(name)))
}

func labelOf(f *flow.Field) string { return cmp.Or(f.Label, Words(f.Name)) }

// choiceLabels puts a field's choices into words if they are constants such as BLACK_COFFEE, unless all are as
// short as codes are: EUR, XL.
func choiceLabels(f *flow.Field) func(value string) string {
	isConstant := func(choice string) bool {
		return !strings.ContainsFunc(choice, func(r rune) bool { return r != '_' && !unicode.IsUpper(r) })
	}
	switch {
	case f.Type == flow.FieldBoolean:
		return yesOrNo
	case !slices.ContainsFunc(f.Choices, func(choice string) bool { return isConstant(choice) && (len(choice) > 3 || choice == "YES") }):
		isConstant = func(string) bool { return false }
	}
	return func(value string) string {
		if isConstant(value) {
			return Words(strings.ToLower(value))
		}
		return value
	}
}

func yesOrNo(boolean string) string {
	return cmp.Or(map[string]string{"true": "Yes", "false": "No"}[boolean], boolean)
}
