package formula_test

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"
)

var decimals = rapid.OneOf(
	rapid.StringMatching(`-?(0|[1-9][0-9]{0,2})(\.[059]{1,3})?`),
	rapid.StringMatching(`-?(0|[1-9][0-9]{0,45})(\.[0-9]{1,45})?(e-?[0-9]{1,2})?`),
	rapid.StringMatching(`-?[19][09]{36,38}[459]`),
)

func rational(t *rapid.T, text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%s is no number", text)
	}
	return r
}

func mustEvaluate(t *rapid.T, source string, env variables) string {
	got, err := evaluate(source, env)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return got
}

func expectNumber(t *rapid.T, source string, env variables, want *big.Rat) {
	if got := mustEvaluate(t, source, env); rational(t, got).Cmp(want) != 0 {
		t.Fatalf("%s with %v: got %s, want %s", source, env, got, want.FloatString(60))
	}
}

func floor(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom())) }

// significant rounds x half-even at 38 digits, the plain way.
func significant(x *big.Rat) *big.Rat {
	if x.Sign() == 0 {
		return x
	}
	ten := big.NewRat(10, 1)
	low, _ := new(big.Rat).SetString("1e37")
	high := new(big.Rat).Mul(low, ten)
	scaled := new(big.Rat).Abs(x)
	for scaled.Cmp(low) < 0 {
		scaled.Mul(scaled, ten)
	}
	for scaled.Cmp(high) >= 0 {
		scaled.Quo(scaled, ten)
	}
	rounded := floor(scaled)
	if half := new(big.Rat).Sub(scaled, rounded).Cmp(big.NewRat(1, 2)); half > 0 || half == 0 && rounded.Num().Bit(0) == 1 {
		rounded.Add(rounded, big.NewRat(1, 1))
	}
	return rounded.Mul(rounded, new(big.Rat).Quo(x, scaled))
}

func TestArithmeticAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := variables{"a": decimals.Draw(t, "a"), "b": decimals.Draw(t, "b")}
		a, b := rational(t, env["a"]), rational(t, env["b"])
		expectNumber(t, "a + b", env, new(big.Rat).Add(a, b))
		expectNumber(t, env["a"]+" - "+env["b"], env, new(big.Rat).Sub(a, b))
		expectNumber(t, "a * b", env, new(big.Rat).Mul(a, b))
		expectNumber(t, "a ** 2", env, new(big.Rat).Mul(a, a))
		expectNumber(t, "a < b ? -1 : (a == b ? 0 : 1)", env, big.NewRat(int64(a.Cmp(b)), 1))
		expectNumber(t, "len(unique([a, b, a * 1.00]))", env, big.NewRat(int64(1+a.Cmp(b)*a.Cmp(b)), 1))
		if b.Sign() == 0 {
			return
		}
		quotient := new(big.Rat).Quo(a, b)
		expectNumber(t, "a / b", env, significant(quotient))
		whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
		expectNumber(t, "a % b", env, new(big.Rat).Sub(a, whole.Mul(whole, b)))
	})
}

func TestRoundingAgreesWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, places := variables{"a": decimals.Draw(t, "a")}, rapid.IntRange(0, 5).Draw(t, "places")
		a := rational(t, env["a"])
		expectNumber(t, fmt.Sprintf("round(a, %d)", places), env, rational(t, a.FloatString(places)))
		expectNumber(t, "floor(a)", env, floor(a))
		expectNumber(t, "-ceil(-a)", env, floor(a))
	})
}

func documents(depth int) *rapid.Generator[string] {
	texts := rapid.Custom(func(t *rapid.T) string {
		quoted, err := json.Marshal(rapid.String().Draw(t, "text"))
		if err != nil {
			t.Fatal(err)
		}
		return string(quoted)
	})
	scalars := rapid.OneOf(decimals, texts, rapid.SampledFrom([]string{"null", "true", "false"}))
	if depth == 0 {
		return scalars
	}
	return rapid.OneOf(scalars, rapid.Custom(func(t *rapid.T) string {
		parts := rapid.SliceOfN(documents(depth-1), 0, 4).Draw(t, "parts")
		if rapid.Bool().Draw(t, "list") {
			return "[" + strings.Join(parts, ",") + "]"
		}
		for i := range parts {
			parts[i] = fmt.Sprintf(`"k%d":%s`, len(parts)-i, parts[i])
		}
		return "{" + strings.Join(parts, ",") + "}"
	}))
}

func TestValuesPassThroughUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := documents(3).Draw(t, "document")
		env := variables{"x": document, "box": "{ \"a\" : 1,\n\"x\": [ " + document + " ] }"}
		for _, source := range []string{
			"x", "box.x[0]", "fromJSON(toJSON(x))", "x == box.x[0] ? x : 0", "unique([x, box.x[0]])[-1]",
			`type(x) == "object" ? merge(x) : (type(x) == "list" ? concat(x) : (type(x) == "text" ? x + "" : x))`,
		} {
			if got := mustEvaluate(t, source, env); got != document {
				t.Fatalf("%s: got %s", source, got)
			}
		}
	})
}
