package formula

import (
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// operators holds the binary operators that always evaluate both sides.
var operators = map[string]func(r *evaluation, a, b value) value{
	"+":          (*evaluation).add,
	"-":          (*evaluation).subtract,
	"*":          (*evaluation).multiply,
	"/":          (*evaluation).divide,
	"%":          (*evaluation).remainder,
	"**":         (*evaluation).power,
	"^":          (*evaluation).power,
	"..":         (*evaluation).numbersBetween,
	"==":         func(r *evaluation, a, b value) value { return r.equal(a, b, 0) },
	"!=":         func(r *evaluation, a, b value) value { return !r.equal(a, b, 0) },
	"<":          func(r *evaluation, a, b value) value { return r.compare("<", a, b) < 0 },
	"<=":         func(r *evaluation, a, b value) value { return r.compare("<=", a, b) <= 0 },
	">":          func(r *evaluation, a, b value) value { return r.compare(">", a, b) > 0 },
	">=":         func(r *evaluation, a, b value) value { return r.compare(">=", a, b) >= 0 },
	"in":         (*evaluation).isIn,
	"contains":   textTest("contains", strings.Contains),
	"startsWith": textTest("startsWith", strings.HasPrefix),
	"endsWith":   textTest("endsWith", strings.HasSuffix),
}

func textTest(name string, test func(text, part string) bool) func(*evaluation, value, value) value {
	return func(r *evaluation, a, b value) value { return test(r.text(name, a), r.text(name, b)) }
}

func (r *evaluation) add(a, b value) value {
	a, b = r.open(a), r.open(b)
	switch left, right := kindOf(a), kindOf(b); {
	case left == "number" && right == "number":
		return r.calculate("+", exact.Add, a, b)
	case left == "text" && right == "text":
		r.reserveText(len(a.(string)) + len(b.(string)))
		return a.(string) + b.(string)
	case left == "duration" && right == "duration":
		return r.addDurations(a.(time.Duration), b.(time.Duration))
	case left == "duration":
		return r.add(b, a)
	case right == "duration":
		return r.checkedTime(r.time("adding a duration", a).Add(b.(time.Duration)))
	}
	hint := conversionHint(a, b)
	if hint == "" {
		hint = "convert one side with string(), number() or duration(); join lists with concat()"
	}
	r.fail(hint, "+ can't add %s and %s", r.describe(a), r.describe(b))
	return nil
}

func (r *evaluation) subtract(a, b value) value {
	a, b = r.open(a), r.open(b)
	if d, ok := b.(time.Duration); ok {
		return r.add(a, -d)
	}
	if kindOf(a) == "time" || kindOf(b) == "time" {
		return r.between(r.time("-", a), r.time("-", b))
	}
	if kindOf(a) == "text" && kindOf(b) == "text" {
		r.fail("convert one side with date(), or both with number()", "- can't subtract %s from %s", r.describe(b), r.describe(a))
	}
	return r.calculate("-", exact.Sub, a, b)
}

func (r *evaluation) multiply(a, b value) value {
	if d, ok := a.(time.Duration); ok {
		return r.scaleDuration(d, b)
	}
	if d, ok := b.(time.Duration); ok {
		return r.scaleDuration(d, a)
	}
	return r.calculate("*", exact.Mul, a, b)
}

func (r *evaluation) negate(v value) value {
	if d, ok := v.(time.Duration); ok {
		return -d
	}
	return r.withSign("-", v, (*apd.Decimal).Neg)
}

func (r *evaluation) numbersBetween(a, b value) value {
	from, to := r.whole("..", a), r.whole("..", b)
	count := max(0, to-from+1)
	r.spend(count * (numberSteps + 1))
	numbers := make(list, count)
	for i := range numbers {
		numbers[i] = integer(from + i)
	}
	return numbers
}

func (r *evaluation) isIn(a, b value) value {
	switch b := r.open(b).(type) {
	case list:
		return slices.ContainsFunc(b, func(item value) bool {
			r.spend(1)
			return r.equal(a, item, 0)
		})
	case *object:
		return b.position(r.text("in", a)) >= 0
	case Table:
		return b.Has(r.export(a))
	}
	r.mismatch("in", "a list or an object on its right", b)
	return nil
}
