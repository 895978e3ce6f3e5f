package formula

import "github.com/cockroachdb/apd/v3"

var (
	exact    = decimalContext(0)
	wide     = decimalContext(2*maxDigits + 1) // holds any number in range without rounding
	division = decimalContext(divisionDigits)
)

func decimalContext(digits uint32) *apd.Context {
	c := apd.BaseContext.WithPrecision(digits)
	c.Rounding = apd.RoundHalfEven
	return c
}

type decimalOperation func(result, x, y *apd.Decimal) (apd.Condition, error)

func (r *evaluation) calculate(user string, operation decimalOperation, a, b value) *number {
	result := new(number)
	_, err := operation(&result.decimal, r.decimal(user, a), r.decimal(user, b))
	return r.computed(user, result, err)
}

func (r *evaluation) checkDivisor(user string, a, b value) {
	r.spend(20)
	if r.decimal(user, b).IsZero() {
		r.fail("", "%s is divided by zero", r.describe(a))
	}
}

func (r *evaluation) divide(a, b value) value {
	r.checkDivisor("/", a, b)
	return r.calculate("/", quotient, a, b)
}

func (r *evaluation) remainder(a, b value) value {
	r.checkDivisor("%", a, b)
	return r.calculate("%", wide.Rem, a, b)
}

func quotient(result, x, y *apd.Decimal) (apd.Condition, error) {
	condition, err := division.Quo(result, x, y)
	result.Reduce(result)
	return condition, err
}

// power is exact if the result has at most maxDigits digits and decimal places, and else rounds as division does.
func (r *evaluation) power(a, b value) value {
	n := r.whole("**", b)
	working := decimalContext(maxDigits)
	var square apd.Decimal
	square.Set(r.decimal("**", a))
	result := integer(1)
	var inexact bool
	multiply := func(d *apd.Decimal) {
		r.spend(1 + (d.Coeff.BitLen()+square.Coeff.BitLen())/8)
		condition, err := working.Mul(d, d, &square)
		if magnitude := d.NumDigits() + int64(d.Exponent); err != nil || max(magnitude, -magnitude) > maxDigits {
			r.outOfRange("the result of **")
		}
		inexact = inexact || condition.Inexact()
	}
	for bits := max(n, -n); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			multiply(&result.decimal)
		}
		if bits > 1 {
			multiply(&square)
		}
	}
	if n < 0 {
		return r.divide(integer(1), result)
	}
	var err error
	if inexact || result.decimal.Exponent < -maxDigits {
		_, err = division.Round(&result.decimal, &result.decimal)
	}
	return r.computed("**", result, err)
}

func (r *evaluation) withSign(user string, v value, set func(result, x *apd.Decimal) *apd.Decimal) value {
	result := new(number)
	set(&result.decimal, r.decimal(user, v))
	return r.computed(user, result, nil)
}

// rounding makes a function that gives a number a set count of decimal places, 0 by default.
func rounding(mode apd.Rounder) func(call) value {
	return func(c call) value {
		places := 0
		if len(c.args) > 1 {
			places = c.whole(c.name, c.args[1])
		}
		if max(places, -places) > maxDigits {
			c.outOfRange("the result of " + c.name)
		}
		c.spend(10 + max(places, -places)/4)
		result := new(number)
		roundTo(&result.decimal, c.decimal(c.name, c.args[0]), -int32(places), mode)
		return c.computed(c.name, result, nil)
	}
}

// roundTo stands in for apd's Quantize, which ignores the mode when every digit is dropped.
func roundTo(result, x *apd.Decimal, exponent int32, mode apd.Rounder) {
	result.Negative, result.Exponent = x.Negative, exponent
	dropped := int64(exponent - x.Exponent)
	var scale, rest apd.BigInt
	scale.Exp(apd.NewBigInt(10), apd.NewBigInt(max(dropped, -dropped)), nil)
	if dropped <= 0 {
		result.Coeff.Mul(&x.Coeff, &scale)
		return
	}
	result.Coeff.QuoRem(&x.Coeff, &scale, &rest)
	if rest.Sign() != 0 && mode.ShouldAddOne(&result.Coeff, x.Negative, rest.Add(&rest, &rest).Cmp(&scale)) {
		result.Coeff.Add(&result.Coeff, apd.NewBigInt(1))
	}
}
