package formula_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/formula"
)

var errTorn = errors.New("the page is torn")

// account is a record, and the shape of one.
type account struct {
	cents int64
	next  *account
}

func (a *account) Field(name string) (formula.Value, error) {
	switch name {
	case "balance":
		return formula.Decimal(a.cents, 2), nil
	case "next":
		return formula.Of(a.next), nil
	}
	return formula.Value{}, errTorn
}

type rates struct{}

func (*rates) Field(string) (formula.Value, error)          { return formula.Value{}, errTorn }
func (*rates) Entry(k formula.Value) (formula.Value, error) { return formula.Text(k.String()), nil }
func (*rates) Has(k formula.Value) bool                     { _, _, ok := k.Decimal(); return ok }

type hostScope map[string]formula.Value

func (v hostScope) Variable(name string) formula.Value { return v[name] }
func (hostScope) Now() time.Time                       { return time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC) }

var width = map[string]formula.Function{"width": {Parameters: "number", Call: func(_ formula.Scope, args []formula.Value) (formula.Value, error) {
	return formula.Decimal(int64(args[0].Width()), 0), nil
}}}

func TestAProgramComputesWithTheHostsValues(t *testing.T) {
	a, b := &account{cents: 10}, &account{cents: -30}
	a.next, b.next = b, a
	all := []*account{a, b, a}
	scope := hostScope{
		"a": formula.Of(a), "zip": formula.Padded(123, 5), "rates": formula.Of(&rates{}),
		"all": formula.List(len(all), func(i int) formula.Value { return formula.Of(all[i]) }),
	}
	for source, want := range map[string]string{
		`sum(unique(all), .balance)`:                  `-0.20`,
		`[a == a.next, a == a.next.next, a in all]`:   `[false,true,true]`,
		`[width(true ? zip : 0), width(zip + 0)]`:     `[5,0]`,
		`[rates[7], 7 in rates, "x" in rates, other]`: `["the number 7",true,false,null]`,
		`[year(now()), type(a), a["bal" + "ance"]]`:   `[2030,"record",0.10]`,
		`[a]`:       `a record can't be written out`,
		`1 + a`:     `+ can't add the number 1 and a record`,
		`a.missing`: `the page is torn`,
	} {
		program, err := formula.NewProgram(source, width)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		v, err := program.Run(scope)
		if err == nil {
			got, err = v.JSON()
		}
		if string(got) != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
		if errors.Is(err, errTorn) != (source == "a.missing") {
			t.Errorf("%s: the error %v has the wrong cause", source, err)
		}
	}
}

type shape string

func (s shape) Field(name string) (formula.Shape, error) {
	switch string(s) + "." + name {
	case "scope.owner", "account.owner":
		return shape("person"), nil
	case "person.accounts":
		return formula.ListShape{Item: shape("account")}, nil
	case "account.balance":
		return nil, nil
	}
	return nil, fmt.Errorf("%s has no %s", s, name)
}

func TestTraceFollowsShapesThroughListsAndNames(t *testing.T) {
	for source, want := range map[string]string{
		`unique(map(filter(owner.accounts, .balance > 0), .owner))`:    "{person}",
		`let o = owner; true ? null : first(o.accounts)`:               "account",
		`flatten(map(owner.accounts, .owner.accounts))[0].owner`:       "person",
		`map(owner.accounts, {of: #, n: 1})[0].of`:                     "account",
		`{10: owner, 20: 1}["10"]`:                                     "person",
		`map(owner.accounts, {share: 1})[0].shar`:                      "35: the object has no field shar; did you mean share?",
		`any(owner.accounts, any(.owner.accounts, .deposit > 0))`:      "42: account has no deposit",
		`concat(owner.accounts, [owner])[0].anything + width(unknown)`: "52: scope has no unknown",
	} {
		program, err := formula.NewProgram(source, width)
		if err != nil {
			t.Fatal(err)
		}
		s, err := program.Trace(shape("scope"))
		got := fmt.Sprint(s)
		if failure, ok := errors.AsType[*formula.Error](err); ok {
			got = fmt.Sprintf("%d: %s", failure.Offset, failure.Message)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
