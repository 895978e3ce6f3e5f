package rules

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/segno-flow/segno/formula"
)

// builtIn are the functions that plans have beside those of every expression.
var builtIn = map[string]formula.Function{
	"digits":    {Parameters: "number, width?", Call: digits},
	"parseDate": {Parameters: "value, pattern, firstYear?", Call: parseDate},
	"allocate":  {Parameters: "amount, weights", Call: allocate},
	"orNull":    {Parameters: "value", Call: orNull},
	"fail":      {Parameters: "message", Call: fail},
	"newId":     {Parameters: "table, record?, tag?", Call: newID},
}

// guarded has a panic in a user's function reject one package, and not end the migration.
func guarded(f formula.Function) formula.Function {
	return formula.Function{Parameters: f.Parameters, Call: func(scope formula.Scope, args []formula.Value) (v formula.Value, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
		}()
		return f.Call(scope, args)
	}}
}

func whole(v formula.Value) (int64, bool) {
	n, scale, ok := v.Decimal()
	return n, ok && scale == 0
}

// padded writes a whole number that is not negative with leading zeros.
func padded(v formula.Value, width int) (string, bool) {
	text, ok := v.Number()
	if !ok || strings.ContainsAny(text, "-.") {
		return text, false
	}
	return strings.Repeat("0", max(0, width-len(text))) + text, true
}

func digits(_ formula.Scope, args []formula.Value) (v formula.Value, err error) {
	width := args[0].Width()
	if len(args) > 1 {
		n, ok := whole(args[1])
		if width = int(n); !ok || n < 0 || n > 255 {
			return v, fmt.Errorf("digits needs a width from 0 to 255, not %s", args[1])
		}
	}
	text, ok := padded(args[0], width)
	if ok {
		v = formula.Text(text)
	} else if !args[0].IsNull() {
		err = fmt.Errorf("digits needs a whole number that is not negative, not %s", args[0])
	}
	return v, err
}

func orNull(_ formula.Scope, args []formula.Value) (formula.Value, error) {
	text, isText := args[0].Text()
	if n, _, isNumber := args[0].Decimal(); isText && text == "" || isNumber && n == 0 {
		return formula.Value{}, nil
	}
	return args[0], nil
}

func fail(_ formula.Scope, args []formula.Value) (formula.Value, error) {
	message, ok := args[0].Text()
	if !ok {
		message = args[0].String()
	}
	return formula.Value{}, errors.New(message)
}

// allocate splits an amount in its smallest unit. Each share is rounded towards zero, and the units that are left
// go to the shares that lost the most, so that all add up to the amount.
func allocate(_ formula.Scope, args []formula.Value) (v formula.Value, err error) {
	units, scale, ok := args[0].Decimal()
	if !ok {
		return v, fmt.Errorf("allocate needs an amount of up to 18 digits, not %s", args[0])
	}
	var weights []*big.Rat
	total := new(big.Rat)
	for item := range args[1].Items() {
		text, _ := item.Number()
		weight, ok := new(big.Rat).SetString(text)
		if !ok || weight.Sign() < 0 {
			return v, fmt.Errorf("allocate needs weights of 0 or more, not %s", item)
		}
		weights = append(weights, weight)
		total.Add(total, weight)
	}
	if total.Sign() == 0 {
		return v, errors.New("allocate needs a weight above 0")
	}
	size, sign := max(units, -units), int64(1)
	if units < 0 {
		sign = -1
	}
	shares, order, left := make([]int64, len(weights)), make([]int, len(weights)), size
	for i, lost := range weights {
		lost.Mul(lost, big.NewRat(size, 1)).Quo(lost, total)
		shares[i], order[i] = new(big.Int).Quo(lost.Num(), lost.Denom()).Int64(), i
		lost.Sub(lost, big.NewRat(shares[i], 1))
		left -= shares[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return weights[b].Cmp(weights[a]) })
	for _, i := range order[:left] {
		shares[i]++
	}
	return formula.List(len(shares), func(i int) formula.Value { return formula.Decimal(sign*shares[i], scale) }), nil
}
