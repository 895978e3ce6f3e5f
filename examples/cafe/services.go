package cafe

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Services returns the bar and the till: plain HTTP services that import nothing of Segno.
func Services() http.Handler {
	answers, till := newAnswers(), &till{}
	mux := http.NewServeMux()
	mux.Handle("POST /ingredients", once(answers, addIngredient))
	mux.Handle("POST /announcements", once(answers, announce))
	mux.Handle("POST /discards", undo(answers, discard))
	mux.Handle("POST /receipts", once(answers, till.printReceipt))
	mux.Handle("POST /refunds", undo(answers, refund))
	return mux
}

// Report is the bar's answer, and that of a refund.
type Report struct {
	Says string `json:"says"`
}

type ingredient struct {
	Name   string      `json:"ingredient"`
	Amount json.Number `json:"amount"`
	Unit   string      `json:"unit"`
}

func (i ingredient) String() string {
	if i.Amount == "1" {
		return fmt.Sprintf("1 %s of %s", i.Unit, i.Name)
	}
	return fmt.Sprintf("%s %ss of %s", i.Amount, i.Unit, i.Name)
}

func addIngredient(i ingredient) Report { return Report{"added " + i.String()} }

func discard(c compensation[ingredient], seen bool) Report {
	if !seen {
		return Report{"there was nothing to pour away"}
	}
	return Report{"poured away the glass with " + c.Input.String()}
}

type order struct {
	Drink   string `json:"drink"`
	Payment bill   `json:"payment"`
}

func announce(o order) Report { return Report{"your " + o.Drink + " is nearly ready"} }

type bill struct {
	Amount json.Number `json:"amount"`
}

// refund undoes a customer's task. Customers pay in person, so the till never saw that key.
func refund(c compensation[bill], _ bool) Report {
	return Report{"refunded " + c.Input.Amount.String()}
}

// Receipt is the output of a run.
type Receipt struct {
	Number int         `json:"number"`
	Drink  string      `json:"drink"`
	Paid   json.Number `json:"paid"`
	Says   string      `json:"says"`
}

type till struct{ receipts int }

func (t *till) printReceipt(o order) Receipt {
	t.receipts++
	says := fmt.Sprintf("receipt %d: one %s, %s", t.receipts, o.Drink, o.Payment.Amount)
	return Receipt{Number: t.receipts, Drink: o.Drink, Paid: o.Payment.Amount, Says: says}
}
