package webform

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

const someFile = "sha256:" + "ab12cd34ab12cd34ab12cd34ab12cd34ab12cd34ab12cd34ab12cd34ab12cd34"

func declare(t *testing.T, fields string) *flow.Form {
	t.Helper()
	f, err := flow.Parse("test.flow", []byte("flow f\ncustomer ask(form = "+fields+")\nask"))
	if err != nil {
		t.Fatal(err)
	}
	return f.Tasks[0].Form
}

// post is what a browser sends for a form that nobody has touched.
func post(f *Form) url.Values {
	values := url.Values{}
	for c := range f.all() {
		switch c.Widget() {
		case Rows:
			values.Set(c.Name, strconv.Itoa(len(c.Parts)))
		case Upload, Uploads:
			for _, held := range c.Held() {
				values.Add(c.Name, held.Text)
			}
		case Radios, Menu, Checkboxes:
			for _, option := range c.Input().Options {
				if option.Selected {
					values.Add(c.Name, option.Value)
				}
			}
		default:
			values.Set(c.Name, strings.ReplaceAll(c.Text, "\n", "\r\n"))
		}
	}
	return values
}

func posted(t *testing.T, form *flow.Form, values url.Values) *Form {
	t.Helper()
	f, _, err := Posted(form, values)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestAnAnswerSurvivesItsFormUnchanged(t *testing.T) {
	form := declare(t, `{id: integer, price: number, note: text, "a-0": text, a: list(text), on: date, sure: boolean, size: [0.10, 2],
		extras: list([MILK, FOAM, SYRUP]), scan: file, scans: list(file), none: text?, nested: {deep: {x: integer}}?, empty: list(integer),
		people: list({name: text, pets: list(text)?})}`)
	answer := `{"id":9007199254740993,"price":0.10,"note":" <script>\"two\"\nlines ","a-0":"x","a":["y"],"on":"2030-01-31","sure":false,"size":0.10,` +
		`"extras":["MILK","SYRUP"],"scan":"` + someFile + `","scans":["` + someFile + `"],"empty":[],` +
		`"people":[{"name":"A","pets":["cat","dog"]},{"name":"B"}]}`
	f := posted(t, form, post(Filled(form, protocol.JSON(answer))))
	if got, _ := f.Answer(); string(got) != answer {
		t.Errorf("got  %s\nwant %s\nwith the faults %v", got, answer, faults(f))
	}
}

func faults(f *Form) map[string]string {
	found := map[string]string{}
	for _, c := range f.Faults() {
		found[c.Label+"="+c.Text] = c.Error
	}
	return found
}

func TestEachFaultStandsBesideItsControlWithWhatWasTyped(t *testing.T) {
	form := declare(t, `{name: text, amount: number(min = 500), count: integer, on: date, size: [S, L], scan: file, bad: text,
		extras: list([MILK], min = 1), rows: list({n: integer(max = 3)})}`)
	f := posted(t, form, url.Values{
		"answer-name": {"  "}, "answer-amount": {"499.99"}, "answer-count": {"two"}, "answer-on": {"31.1.2030"}, "answer-size": {"XL"},
		"answer-bad": {"\xff"}, "answer-rows": {"3"}, "answer-rows-1-n": {"1"}, "answer-rows-2-n": {"4"},
	})
	want := map[string]string{
		"Name=  ": "Fill this in", "Amount=499.99": "This must be at least 500", "Count=two": "This must be a number, in digits",
		"On=31.1.2030": "This must be a date like 2030-01-31", "Size=XL": "Choose one", "Scan=": "Choose a file",
		"Bad=\xff": "This must be UTF-8 text", "Extras=": "This must have at least 1 item", "N=4": "This must be at most 3",
	}
	if answer, ok := f.Answer(); ok {
		t.Fatalf("the form gave %s", answer)
	}
	if diff := cmp.Diff(want, faults(f)); diff != "" {
		t.Error(diff)
	}
}

func TestNumbersAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"0.10": "0.10", " +7 ": "7", "007": "7", ".5": "0.5", "5.": "5", "0,10": "0.10", "0,125": "0.125", "−3": "-3", "１２": "12", "1e3": "1e3",
		"1,234.50": "1234.50", "1.234,50": "1234.50", "1\u00a0234,5": "1234.5", "1'234": "1234", "1,234,567": "1234567", "1.234": "1.234",
		"1,234": "", "": "", ".": "", "--1": "", "1,2,3": "", "12 34": "", "2²": "", "½": "", "0x10": "", "NaN": "", "5 €": "",
	} {
		if got, fault := readNumber(typed); got != want || (fault == "") != (want != "") {
			t.Errorf("%q reads as %q (%s), want %q", typed, got, fault, want)
		}
	}
	if _, fault := readNumber("-1,234"); !strings.Contains(fault, "-1234 or -1.234") {
		t.Errorf("an ambiguous number gets %q", fault)
	}
}

func TestButtonsAddAndRemoveWithoutSubmitting(t *testing.T) {
	form := declare(t, `{names: list(text, max = 3), scan: file?}`)
	f := Filled(form, protocol.JSON(`{"names":["a","b"],"scan":"`+someFile+`"}`))
	for _, press := range [][3]string{
		{AddButton, "answer-names", "a,b,"}, {AddButton, "answer-names", "a,b,"}, {RemoveButton, "answer-names-0", "b,"}, {RemoveButton, "answer-scan", "b,"},
	} {
		values := post(f)
		values.Set(press[0], press[1])
		var submitted bool
		f, submitted, _ = Posted(form, values)
		var rows []string
		for _, row := range f.Fields[0].Parts {
			rows = append(rows, row.Text)
		}
		if got := strings.Join(rows, ","); submitted || got != press[2] {
			t.Fatalf("after %v the rows are %q, and submitted is %v", press, got, submitted)
		}
	}
	if answer, _ := f.Answer(); string(answer) != `{"names":["b"]}` {
		t.Errorf("the answer is %s", answer)
	}
}

func TestAPostCannotAskForEndlessRows(t *testing.T) {
	_, _, err := Posted(declare(t, `{grid: list(list(text))}`), url.Values{"answer-grid": {"2000000000"}, "answer-grid-0": {"2000000000"}})
	if !errors.Is(err, protocol.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestPayloadsAreDescribedInWords(t *testing.T) {
	form := declare(t, `{drink: [BLACK_COFFEE, TEA], currency: choice([EUR, USD], label = "Paid in")}`)
	got := Describe(protocol.JSON(`{"drink":"BLACK_COFFEE","currency":"EUR","dueAmount":0.10,"IBAN":null,"to_go":[true,"`+someFile+`"],"e":{}}`), form)
	want := &Value{Parts: []*Value{
		{Label: "Drink", Text: "Black coffee"}, {Label: "Paid in", Text: "EUR"}, {Label: "Due amount", Text: "0.10"},
		{Label: "To go", IsList: true, Parts: []*Value{{Text: "Yes"}, {Text: someFile, IsFile: true}}},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
