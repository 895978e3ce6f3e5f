package formula_test

import (
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/formula"
)

type oneVariable []byte

func (v oneVariable) Lookup(string) ([]byte, bool) { return v, true }
func (oneVariable) Now() time.Time                 { return time.Time{} }

func TestAMemoDecodesAValueOnceAndNoticesANewOne(t *testing.T) {
	expr, err := formula.Compile("order.items[999] + order.extra")
	if err != nil {
		t.Fatal(err)
	}
	var memo formula.Memo
	for _, extra := range []string{"1", "2"} {
		order := oneVariable(`{"items":[0` + strings.Repeat(",0", 999) + `],"extra":` + extra + "}")
		evaluate := func() {
			if got, err := expr.EvalWith(order, &memo); string(got) != extra {
				t.Fatalf("got %s, %v, want %s", got, err, extra)
			}
		}
		evaluate()
		if allocations := testing.AllocsPerRun(5, evaluate); allocations > 100 {
			t.Errorf("an evaluation with a memo makes %.0f allocations, so it decodes the list again", allocations)
		}
	}
}
