package mainframe_test

import (
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

func Example() {
	book, err := copybook.Load("../examples/mainframe/orders.cpy", copybook.Options{})
	if err != nil {
		log.Fatal(err)
	}
	opts := mainframe.Options{Framing: dataset.Options{Format: dataset.VB}}
	reader, err := mainframe.Open(book, opts, "../examples/mainframe/orders.dat")
	if err != nil {
		log.Fatal(err)
	}
	defer reader.Close()

	// Look fields up once, and reuse one Record.
	items, _ := reader.Layout().Field("ITEM")
	price, _ := reader.Layout().Field("PRICE")
	record := reader.Layout().NewRecord()
	for {
		raw, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = record.Load(raw)
		}
		if err != nil {
			fmt.Println(err)
			return
		}
		for i := range record.Get(items).Len() {
			amount, present, err := record.Get(price, i).Decimal()
			fmt.Println(raw.Number, amount, present, err)
		}
	}
	// Output:
	// 1 4.20 true <nil>
	// 1 3.50 true <nil>
	// 2 2.80 true <nil>
}

func ExampleBuilder() {
	book, _ := copybook.Parse("a.cpy", "05 NAME PIC X(4). 05 BALANCE PIC S9(3)V99 COMP-3.", copybook.Options{})
	layout, _ := mainframe.NewLayout(book, mainframe.Options{})
	name, _ := layout.Field("NAME")
	balance, _ := layout.Field("BALANCE")

	builder := layout.NewBuilder()
	if err := errors.Join(builder.Set(name, "Tea"), builder.SetDecimal(balance, mainframe.NewDecimal(-125, 1))); err != nil {
		log.Fatal(err)
	}
	record, _ := builder.Append(nil)
	fmt.Printf("%X\n", record)
	// Output: E385814001250D
}
