// Package amount adds up decimal numbers exactly, however many and however large.
package amount

import (
	"fmt"

	"github.com/cockroachdb/apd/v3"
)

// Sum is an exact total. The zero value is 0, and a copy is independent.
type Sum struct {
	small int64 // what was added since large last changed, at scale
	scale int
	large *apd.Decimal // never changed in place
}

// Add adds coefficient × 10^-scale.
func (s *Sum) Add(coefficient int64, scale int) {
	total := s.small + coefficient
	if overflows := (total > s.small) != (coefficient > 0); overflows || scale != s.scale {
		s.large, s.scale, total = s.decimal(), scale, coefficient
	}
	s.small = total
}

// AddText adds a number that is written out.
func (s *Sum) AddText(text string) error {
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite {
		return fmt.Errorf("%q is not a number", text)
	}
	*s = s.Plus(Sum{large: d})
	return nil
}

// Plus returns the sum of both.
func (s Sum) Plus(other Sum) Sum {
	total := s.decimal()
	_, _ = apd.BaseContext.Add(total, total, other.decimal()) // with no precision set, it can't fail
	return Sum{large: total}
}

// Minus returns the difference.
func (s Sum) Minus(other Sum) Sum {
	negated := other.decimal()
	return s.Plus(Sum{large: negated.Neg(negated)})
}

// Shifted returns the sum times 10^places.
func (s Sum) Shifted(places int) Sum {
	d := s.decimal()
	d.Exponent += int32(places)
	return Sum{large: d}
}

// Equal compares by value, so that 1.0 equals 1.00.
func (s Sum) Equal(other Sum) bool { return s.decimal().Cmp(other.decimal()) == 0 }

// IsZero reports whether the sum is 0.
func (s Sum) IsZero() bool { return s.decimal().IsZero() }

// Places returns the same number with at least that many decimal places, and no further zeros at its end.
func (s Sum) Places(places int) Sum {
	d := s.decimal()
	d.Reduce(d)
	return Sum{large: d}.Plus(Sum{scale: places})
}

func (s Sum) decimal() *apd.Decimal {
	d := apd.New(s.small, -int32(s.scale))
	if s.large != nil {
		_, _ = apd.BaseContext.Add(d, d, s.large)
	}
	return d
}

func (s Sum) String() string { return s.decimal().Text('f') }

// MarshalJSON returns an exact JSON number.
func (s Sum) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalJSON reads a JSON number.
func (s *Sum) UnmarshalJSON(text []byte) error {
	*s = Sum{}
	return s.AddText(string(text))
}
