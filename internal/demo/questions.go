package demo

// question is how the tour asks for a customer task of the coffee flow.
type question struct {
	text    string
	choices []choice // the first is the default
}

// choice is one thing that the visitor may do.
type choice struct {
	key, label string
	output     string // with which it completes the task
}

var (
	leave       = choice{key: "l", label: "leave, and come back later"}
	changeSugar = choice{key: "s", label: "change the sugar"}
	quit        = choice{key: "q", label: "quit"}
)

var questions = map[string]question{
	"enterCafe": {"You stand at the door.", []choice{{"g", "go in", `{}`}}},
	"orderCoffee": {"What will it be?", []choice{
		{"m", "coffee with milk", `"COFFEE_WITH_MILK"`}, {"b", "black coffee", `"BLACK_COFFEE"`}}},
	"getSugarQuantity": {"How many spoons of sugar?", []choice{
		{"1", "one", `{"spoons":1}`}, {"2", "two", `{"spoons":2}`}, {"3", "three", `{"spoons":3}`}, {"0", "none", `{"spoons":0}`}}},
	"makePayment": {"Time to pay.", []choice{{"p", "pay by card", `{"by":"card"}`}}},
	"activateCafeMembership": {"Would you like to join our club?", []choice{
		{"y", "yes", `{"join":true}`}, {"n", "no", `{"join":false}`}}},
	"collectCoffee": {"Your coffee is on the counter. Try leaving it to go cold, or changing the sugar.", []choice{{"c", "collect it", `{}`}}},
	"drinkCoffee":   {"It is in your hand. That was a checkpoint: coming back now reheats nothing.", []choice{{"d", "drink it", `{}`}}},
	"leaveCafe":     {"The cup is empty.", []choice{{"g", "go home", `{}`}}},
}

var (
	comeBack = question{"You are out. The run waits on disk, for as long as you like.", []choice{{key: "b", label: "come back"}}}
	another  = question{"Another one?", []choice{quit, {key: "a", label: "order another"}}}
)
