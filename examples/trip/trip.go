// Package trip is a saga written with the Go builder: a trip is booked whole, or all that was booked is given back.
package trip

import (
	"time"

	"github.com/segno-flow/segno/flow"
)

// Request is the input of a run.
type Request struct {
	Flights []string `json:"flights"`
	Hotel   string   `json:"hotel"`
	Card    string   `json:"card"`
}

// Booking is what a supplier answers.
type Booking struct {
	Reference string `json:"reference"`
	Price     int    `json:"price"`
}

// Flow books the flights and the hotel side by side, has the traveller confirm the price, and charges it.
func Flow() *flow.Flow {
	f := flow.New("trip")
	var (
		flights = f.Worker("bookFlight", flow.Each("input.flights"), flow.Limit(2), flow.Input("item"),
			flow.Compensate(f.Worker("cancelFlight")))
		hotel   = f.Worker("bookHotel", flow.Input("input.hotel"), flow.Compensate(f.Worker("cancelHotel")))
		price   = "sum(map(bookFlight, .price)) + bookHotel.price"
		confirm = f.Customer("confirm", flow.Input("{price: "+price+"}"), flow.Timeout(30*time.Minute),
			flow.Fields(flow.Choice("outcome", "BOOK", "LEAVE")))
		charge = f.Worker("charge", flow.Input("{card: input.card, amount: "+price+"}"), flow.Compensate(f.Worker("refund")))
	)
	return f.Run(flow.Parallel(flights, hotel).
		Next(confirm).
		DecisionBranch(flow.When("BOOK", charge), flow.When("LEAVE", flow.Abort("the traveller left")))).
		ConfigureOutput("{flights: map(bookFlight, .reference), hotel: bookHotel.reference}")
}
