package amount_test

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/segno-flow/segno/migration/amount"
)

func TestASumIsExactPastTheRangeOfAnInteger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sum, read amount.Sum
		want := new(big.Rat)
		for _, n := range rapid.SliceOf(rapid.Int64()).Draw(t, "coefficients") {
			scale := rapid.IntRange(1, 2).Draw(t, "scale")
			sum.Add(n, scale)
			want.Add(want, big.NewRat(n, []int64{1, 10, 100}[scale]))
		}
		text, _ := sum.MarshalJSON()
		if err := read.UnmarshalJSON(text); err != nil || !read.Minus(sum).IsZero() {
			t.Fatalf("%s was read as %s: %v", text, read, err)
		}
		if got := sum.Places(2).String(); got != want.FloatString(2) {
			t.Fatalf("got %s, want %s", got, want.FloatString(2))
		}
	})
}
