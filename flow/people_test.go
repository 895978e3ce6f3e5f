package flow

import (
	"strings"
	"testing"
)

func compiled(t *testing.T, source string) *Plan {
	t.Helper()
	f, err := Parse("test.flow", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Compile(f)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestWhatPeopleSeeIsTheSameInTextJSONAndGo(t *testing.T) {
	text, _ := compiled(t, `flow f
		customer order(help = "Take your time", ask = {spoons: integer})
		customer check(role = "clerk", notBy = order, progress = "Checking")
		order.next(check)
		configurePage(title = "Shop", publicStart = true, startsPerMinute = 5, endings = {failed: "Sorry", completed: "Thanks", cancelled: "Bye"})`).Flow.MarshalJSON()

	built := New("f").ConfigurePage(Page{
		Title: "Shop", PublicStart: true, StartsPerMinute: 5, Endings: map[string]string{"completed": "Thanks", "cancelled": "Bye", "failed": "Sorry"},
	})
	order := built.Customer("order", Help("Take your time"), Ask(Integer("spoons")))
	built.Run(Start(order).Next(built.Customer("check", Role("clerk"), NotBy(order), Progress("Checking"))))
	read, err := ParseJSON("f.json", text)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []*Flow{built, read} {
		if got, _ := f.MarshalJSON(); string(got) != string(text) || f.Page.Endings["failed"] != "Sorry" || f.Tasks[1].NotBy[0].Name != "order" {
			t.Errorf("got  %s\nwant %s", got, text)
		}
	}
}

func TestOptionsForPeopleAreChecked(t *testing.T) {
	for declarations, want := range map[string]string{
		`customer a customer b(notBy = a)`:                            "notBy is for the tasks of staff",
		`worker a customer b(role = "r", notBy = a)`:                  "no person does a",
		`customer a customer b(role = "r", notBy = b)`:                "names that task itself",
		`customer a customer b(role = "r", notBy = c)`:                "there is no task c",
		`customer a(ask = {x: text}, form = {x: text}) customer b`:    "a can't have ask",
		`customer a(ask = {x: text(min = 2, max = 1)}) customer b`:    "no answer fits x",
		`customer a(progress = "p") worker b`:                         "a can't have progress",
		`customer a worker b(help = "h")`:                             "b can't have help",
		`worker a worker b configurePage(endings = {complete: "ok"})`: "did you mean completed?",
		`worker a worker b configurePage(startsPerMinute = 5)`:        "goes with publicStart",
	} {
		f, err := Parse("test.flow", []byte("flow f\n"+declarations+"\na.next(b)"))
		if err == nil {
			_, err = Compile(f)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", declarations, err, want)
		}
	}
}
