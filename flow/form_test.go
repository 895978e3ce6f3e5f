package flow_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/segno-flow/segno/flow"
)

func form(t testing.TB, fields string) *flow.Form {
	t.Helper()
	f := mustCompile(t, "form.flow", "flow a customer b(form = "+fields+") b").Flow
	roundTrip(t, f)
	return f.Tasks[0].Form
}

// schemaAccepts asks an independent validator what a form's schema makes of an answer.
func schemaAccepts(t testing.TB, f *flow.Form, answer string) bool {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(f.Schema()))
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := errors.Join(err, compiler.AddResource("urn:form", document)); err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(answer))
	return err == nil && compiler.MustCompile("urn:form").Validate(value) == nil
}

func TestFieldsAndTheirSchemasAgree(t *testing.T) {
	for _, c := range []struct{ field, value, want string }{
		{"text", `""`, ""},
		{"text", `5`, "x must be text"},
		{"text", `null`, "x is required"},
		{"text?", `null`, ""},
		{"text(min = 2, max = 3)", `"äöü"`, ""},
		{"text(min = 1)", `""`, "x must have at least 1 character"},
		{"text(max = 2)?", `"abc"`, "x must have at most 2 characters"},
		{"number(min = 0.1)", `0.10`, ""},
		{"number(min = 0.1)", `0.09999999999999999999999`, "x must be at least 0.1"},
		{"number?(min = -5)", `-5.5`, "x must be at least -5"},
		{"number", `"5"`, "x must be a number"},
		{"integer(max = 9007199254740992)", `9007199254740993`, "x must be at most 9007199254740992"},
		{"integer", `2.0`, ""},
		{"integer", `1e3`, ""},
		{"integer", `9007199254740992.5`, "x must be a whole number"},
		{"boolean", `false`, ""},
		{"[true, false]", `"true"`, "x must be true or false"},
		{"date", `"2028-02-29"`, ""},
		{"date", `"2030-02-29"`, "x must be a date like 2030-01-31"},
		{"file", `"payslip.pdf"`, ""},
		{"file", `""`, "x must be text that refers to a file"},
		{`[CAR, "new home"]`, `"new home"`, ""},
		{`choice(CAR, HOME, label = "Purpose")`, `"car"`, "x must be CAR or HOME"},
		{`[CAR, HOME](help = "Pick one")?`, `null`, ""},
		{"[1, 2]", `2`, ""},
		{"[1, 2]", `"2"`, "x must be the number 1 or 2"},
		{`["1", "2"]`, `"2"`, ""},
		{"list(integer, min = 1)", `[]`, "x must have at least 1 item"},
		{"list([A, B])", `["A", null, {}]`, "x[1] is required; x[2] must be A or B"},
		{"list({n: integer, note?: text})", `[{"n": 1}, {"nn": 1}]`, "x[1].nn is not a field of this form (did you mean n?); x[1].n is required"},
		{"{a: text}", `[1]`, "x must be an object"},
	} {
		f, answer := form(t, "{x: "+c.field+"}"), `{"x": `+c.value+`}`
		if got := fmt.Sprint(f.Validate([]byte(answer))); got != c.want && (c.want != "" || got != "<nil>") {
			t.Errorf("%s with %s: got %q, want %q", c.field, c.value, got, c.want)
		}
		if schemaAccepts(t, f, answer) != (c.want == "") {
			t.Errorf("%s with %s: the schema disagrees: %s", c.field, c.value, f.Schema())
		}
	}
}

func TestWholeAnswers(t *testing.T) {
	for _, c := range []struct{ fields, answer, want string }{
		{"{}", "", "<nil>"},
		{"{a: text?}", " {} ", "<nil>"},
		{"{a: text?}", "", "the output must be an object: send {} to leave every field empty"},
		{"{a: text, b: date, c: text?}", "null", "a is required; b is required"},
		{"{a: text}", `"hello"`, "the output must be an object"},
		{"{a: text}", `{"a": "x", "a": "y"}`, "the output is not valid JSON, or has a key twice"},
		{"{a: text}", `{"a": "x"} 1`, "the output is not valid JSON, or has a key twice"},
		{"{a: number}", `{"a": 1e999999999}`, "a must have at most 1000 digits"},
		{"{a: date(min = 2030-01-01)}", `{"a": "2029-12-31"}`, "a must be 2030-01-01 or later"},
		{`{a: date(max = "2030-01-01")}`, `{"a": "2030-01-02"}`, "a must be 2030-01-01 or earlier"},
	} {
		if got := fmt.Sprint(form(t, c.fields).Validate([]byte(c.answer))); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.fields, c.answer, got, c.want)
		}
	}
}

func FuzzValidate(f *testing.F) {
	tested := form(f, "{a: text(max = 3), b: integer(min = 0)?, c: list({d: [X, Y], e: boolean?})?}")
	f.Add(`{"a": "x", "b": 1.0, "c": [{"d": "X", "e": true}]}`)
	f.Fuzz(func(t *testing.T, answer string) {
		err := tested.Validate([]byte(answer))
		if faults, _ := errors.AsType[flow.FieldErrors](err); err != nil && len(faults) == 0 {
			t.Fatalf("the error %v names no field", err)
		}
		if err == nil && (!jsontext.Value(answer).IsValid() || !schemaAccepts(t, tested, answer)) {
			t.Fatalf("%q passed against the schema", answer)
		}
	})
}
