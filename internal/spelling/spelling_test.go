package spelling

import (
	"slices"
	"strings"
	"testing"
)

func TestASlipIsForgivenAndAnotherWordIsNot(t *testing.T) {
	names := []string{"ask", "go", "pay", "pack", "größe", "checkPayment", "b2", "b1"}
	for typed, want := range map[string]string{
		"aks": "ask", "og": "go", "pya": "pay", "pakc": "pack", "gröeß": "größe", "ASK": "ask", "as": "ask",
		"chekcPaymnet": "checkPayment", "b3": "b1",
		"x": "", "": "", "buy": "", "refund": "", strings.Repeat("ask", 50): "",
	} {
		if got := Closest(typed, slices.Values(names)); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
