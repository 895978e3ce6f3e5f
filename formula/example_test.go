package formula_test

import (
	"fmt"
	"time"

	"github.com/segno-flow/segno/formula"
)

// variables is an Env of JSON texts at a fixed time.
type variables map[string]string

func (v variables) Lookup(name string) ([]byte, bool) {
	json, ok := v[name]
	return []byte(json), ok
}

func (variables) Now() time.Time { return time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC) }

func Example() {
	expr, err := formula.Compile(`{total: sum(order.lines, .price * .count), due: now() + duration("14d")}`)
	if err != nil {
		fmt.Println(err)
		return
	}
	result, err := expr.Eval(variables{
		"order": `{"lines": [{"price": 0.10, "count": 1}, {"price": 0.10, "count": 2}]}`,
	})
	fmt.Println(string(result), err)
	// Output: {"total":0.30,"due":"2030-02-14T09:00:00Z"} <nil>
}

func ExampleExpr_Reads() {
	expr, err := formula.Compile(`review?.note ?? apply.address.city`)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, read := range expr.Reads() {
		fmt.Printf("%+v\n", read)
	}
	// Output:
	// {Name:review Path:[note] Optional:true Offset:0}
	// {Name:apply Path:[address city] Optional:false Offset:16}
}
