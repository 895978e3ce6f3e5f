package trip_test

import (
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/examples/trip"
	"github.com/segno-flow/segno/flowtest"
	"github.com/segno-flow/segno/protocol"
)

var request = trip.Request{Flights: []string{"OUT", "ON", "HOME"}, Hotel: "HARBOUR", Card: "4242"}

func book(claim protocol.Claim) (any, error) {
	return trip.Booking{Reference: strings.Trim(string(claim.Input), `"`) + "-1", Price: 100}, nil
}

func TestTrip(t *testing.T) {
	suite, err := flowtest.Of(trip.Flow())
	if err != nil {
		t.Fatal(err)
	}
	test := func(name string, play func(*flowtest.World)) {
		t.Run(name, func(t *testing.T) {
			w := suite.New(t)
			w.Given("bookFlight").Does(book)
			w.Given("bookHotel").Does(book)
			play(w)
		})
	}

	test("a confirmed trip is charged once", func(w *flowtest.World) {
		run := w.Start("trip", request)
		run.ExpectInput("confirm", protocol.JSON(`{"price": 400}`))
		run.Complete("confirm", protocol.JSON(`{"outcome": "BOOK"}`))
		run.ExpectInput("charge", protocol.JSON(`{"card": "4242", "amount": 400}`))
		run.ExpectOutput(protocol.JSON(`{"flights": ["OUT-1", "ON-1", "HOME-1"], "hotel": "HARBOUR-1"}`))
	})
	test("a full flight gives back the other bookings", func(w *flowtest.World) {
		w.Given("bookFlight[2]").Fails("FULL")
		run := w.Start("trip", request)
		run.ExpectError("FULL")
		run.ExpectRan("cancelFlight", 2)
		run.ExpectRan("cancelHotel", 1)
	})
	test("a traveller who leaves is not charged", func(w *flowtest.World) {
		run := w.Start("trip", request)
		run.Complete("confirm", protocol.JSON(`{"outcome": "LEAVE"}`))
		run.ExpectRan("cancelFlight", 3)
		run.ExpectRan("charge", 0)
	})
	test("a charge of unknown outcome is refunded first", func(w *flowtest.World) {
		w.Given("charge").Errs("NO_ANSWER")
		run := w.Start("trip", request)
		run.Complete("confirm", protocol.JSON(`{"outcome": "BOOK"}`))
		w.Wait(time.Minute)
		run.ExpectOrder("charge", "refund", "cancelHotel")
		run.Expect(protocol.Failed)
	})

	if untaken := suite.Untaken(); len(untaken) > 0 {
		t.Errorf("no test took %v", untaken)
	}
}
