package flow

import (
	"bytes"
	"strings"
	"testing"
)

func TestLabelsAreChecked(t *testing.T) {
	for labels, want := range map[string]string{
		"`input`":                  "this label has no name",
		"a = input":                "between backticks",
		"a = `1`, a = `2`":         "the label a is given twice",
		`"a b" = ` + "`1`":         "can't name a label",
		"a = `aply.size`":          "did you mean apply",
		"a = `apply.colour`":       "this label reads apply.colour, but the form of apply has no such field",
		"a = `errors.apply?.code`": "this label reads errors",
		"a = `item`":               "this label reads item",
		"a = `1 +`":                "loan.flow:4:",
	} {
		f, err := Parse("loan.flow", []byte("flow loan\ncustomer apply(form = {size: number})\napply\nconfigureLabels("+labels+")"))
		if err == nil {
			_, err = Compile(f)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", labels, err, want)
		}
	}
}

func TestLabelsSurviveTheJSONForm(t *testing.T) {
	f, err := Parse("loan.flow", []byte("flow loan\ncustomer apply\napply\nconfigureLabels(tier = `input.tier`)"))
	if err != nil {
		t.Fatal(err)
	}
	stored, _ := f.ConfigureLabel("size", "apply.size").MarshalJSON()
	if f, err = ParseJSON("loan", stored); err != nil {
		t.Fatal(err)
	}
	if again, _ := f.MarshalJSON(); !bytes.Equal(again, stored) || !bytes.Contains(stored, []byte(`"labels":{"size":"apply.size","tier":"input.tier"}`)) {
		t.Errorf("%s reads back as %s", stored, again)
	}
}
