package flow_test

import (
	"fmt"
	"log"

	"github.com/segno-flow/segno/flow"
)

func ExampleNew() {
	f := flow.New("trip")
	choose := f.Customer("choose", flow.Fields(flow.Text("city"), flow.Integer("nights").Between("1", "30")))
	hotel := f.Worker("bookHotel", flow.Input("choose"), flow.Compensate(f.Worker("cancelHotel")))
	flight := f.Sync("bookFlight", "POST airline/bookings", flow.Input("{to: choose.city}"))
	f.Run(flow.Start(choose).Parallel(hotel, flight).OnFailure(flow.Finish("SOLD_OUT")))

	plan, err := flow.Compile(f)
	if err != nil {
		log.Fatal(err)
	}
	id, _ := plan.TaskNode("bookHotel")
	fmt.Println("bookHotel is undone by", plan.Nodes[plan.Nodes[id].Compensator].Task.Name)
	// Output: bookHotel is undone by cancelHotel
}

func ExampleCompile() {
	f, err := flow.Parse("shop.flow", []byte("flow shop\nasync pay\nworker ship(input = `pay.id`)\npay.next(ship)"))
	if err == nil {
		_, err = flow.Compile(f)
	}
	fmt.Println(err)
	// Output:
	// shop.flow:3:22: ship reads pay, which may still be running
	//    |worker ship(input = `pay.id`)
	//    |                     ^
	// hint: add dependsOn = pay
}

func ExampleForm_Validate() {
	form := flow.Form{Fields: []flow.Field{flow.Number("amount").Between("500", ""), flow.Choice("purpose", "CAR", "HOME")}}
	fmt.Println(form.Validate([]byte(`{"amount": 499.99, "purpose": "BOAT"}`)))
	// Output: amount must be at least 500; purpose must be CAR or HOME
}
