package formula

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

const (
	maxDigits      = 1000 // on each side of the decimal point
	divisionDigits = 38
	numberSteps    = 3
)

// number keeps the text that it came with, and is parsed when it is first computed with.
type number struct {
	text    string // empty for the result of a computation
	parsed  bool
	width   uint8 // of the host's field that it came from
	decimal apd.Decimal
}

func integer[T ~int | ~int64](n T) *number {
	result := &number{parsed: true}
	result.decimal.SetInt64(int64(n))
	return result
}

func (n *number) String() string {
	if n.text != "" {
		return n.text
	}
	return n.decimal.Text('f')
}

// parse reports whether the number is fit for arithmetic. It changes nothing in
// one that is not, so a literal can be shared once it was tried.
func (n *number) parse() bool {
	if n.parsed {
		return true
	}
	var d apd.Decimal
	if whole, fraction, _ := strings.Cut(n.text, "."); len(n.text) <= 18 && !strings.ContainsAny(n.text, "eE") {
		coefficient, err := strconv.ParseInt(whole+fraction, 10, 64)
		if err != nil {
			return false
		}
		d.SetFinite(coefficient, -int32(len(fraction)))
	} else if !parseLong(&d, n.text) {
		return false
	}
	n.decimal.Set(&d)
	n.parsed = true
	return true
}

func parseLong(d *apd.Decimal, text string) bool {
	if len(text) > 3*maxDigits {
		return false
	}
	_, _, err := d.SetString(text)
	return err == nil && d.Form == apd.Finite && inRange(d)
}

func inRange(d *apd.Decimal) bool {
	return d.Exponent >= -maxDigits && d.NumDigits()+int64(d.Exponent) <= maxDigits
}

var numberSyntax = regexp.MustCompile(`^(?:\+|(-))?0*([0-9]*)(?:\.([0-9]*))?([eE][+-]?[0-9]+)?$`)

// numberFromText also takes what people type and JSON forbids: +5, 007, .5 and 5.
func numberFromText(text string) (*number, bool) {
	parts := numberSyntax.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(strings.TrimSuffix(text, parts[4]), "0123456789") {
		return nil, false
	}
	sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
	if whole == "" {
		whole = "0"
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	return &number{text: sign + whole + fraction + exponent}, true
}

// decimal returns v for arithmetic, and pays for an operation on a number of its size.
func (r *evaluation) decimal(user string, v value) *apd.Decimal {
	n := as[*number](r, user, v)
	if !n.parse() {
		r.outOfRange("the number " + shorten(n.text))
	}
	exponent := int(n.decimal.Exponent)
	r.spend(1 + n.decimal.Coeff.BitLen()/16 + max(exponent, -exponent)/8)
	return &n.decimal
}

func (r *evaluation) outOfRange(what string) {
	r.fail("", "%s is out of range: arithmetic allows %d digits on each side of the decimal point", what, maxDigits)
}

// whole returns v as an index, a length or a count.
func (r *evaluation) whole(user string, v value) int {
	const limit = 1<<31 - 1
	n, err := r.decimal(user, v).Int64()
	if err != nil || n > limit || n < -limit {
		r.mismatch(user, "a whole number within ±2147483647", v)
	}
	return int(n)
}

// computed checks the outcome of an operation and gives it its plain form.
func (r *evaluation) computed(user string, n *number, err error) *number {
	r.spend(numberSteps)
	d := &n.decimal
	if err == nil && d.Exponent < -maxDigits {
		r.fail("products gather decimal places: shorten them with round()", "the result of %s is out of range: it has more than %d decimal places", user, maxDigits)
	}
	if err != nil || !inRange(d) {
		r.outOfRange("the result of " + user)
	}
	if d.Exponent > 0 {
		if _, err := wide.Quantize(d, d, 0); err != nil {
			r.outOfRange("the result of " + user)
		}
	}
	d.Negative = d.Negative && !d.IsZero()
	n.parsed = true
	return n
}
