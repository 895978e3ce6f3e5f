package rules

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/migration/target"
)

const mostPlaces = 18

func numberCell(d mainframe.Decimal) target.Value {
	if coefficient, fits := d.Coefficient(); fits && d.Scale() >= 0 && d.Scale() <= mostPlaces {
		return target.Value{Kind: target.Number, Int: coefficient, Scale: int16(d.Scale())}
	}
	return longCell(d.String())
}

// longCell prefers the short form, which a number may reach without the zeros at its end.
func longCell(text string) target.Value {
	short := text
	if strings.Contains(text, ".") {
		short = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if d, err := mainframe.ParseDecimal(short); err == nil && d.Scale() <= mostPlaces {
		if _, fits := d.Coefficient(); fits {
			return numberCell(d)
		}
	}
	return target.Value{Kind: target.LongNumber, Text: short}
}

// cellOf gives a list or an object as JSON.
func cellOf(v formula.Value) (target.Value, error) {
	if text, ok := v.Text(); ok {
		return target.Value{Kind: target.Text, Text: text}, nil
	}
	if coefficient, scale, ok := v.Decimal(); ok && scale <= mostPlaces {
		return target.Value{Kind: target.Number, Int: coefficient, Scale: int16(scale)}, nil
	}
	if text, ok := v.Number(); ok {
		return longCell(text), nil
	}
	switch holds, ok := v.Bool(); {
	case v.IsNull():
		return target.Value{}, nil
	case holds:
		return target.Value{Kind: target.Bool, Int: 1}, nil
	case ok:
		return target.Value{Kind: target.Bool}, nil
	}
	text, err := v.JSON()
	return target.Value{Kind: target.Text, Text: strings.Trim(string(text), `"`)}, err
}

func valueOf(cell target.Value) (v formula.Value) {
	switch cell.Kind {
	case target.Text:
		return formula.Text(cell.Text)
	case target.Number:
		return formula.Decimal(cell.Int, int(cell.Scale))
	case target.LongNumber:
		v, _ = formula.Number(cell.Text) // which it was made from
	case target.Bool:
		return formula.Bool(cell.Int != 0)
	}
	return v
}

func (s *Session) fitValue(v formula.Value, c *target.Column) (target.Value, error) {
	if t, ok := v.Time(); ok {
		return s.fitTime(t, c)
	}
	cell, err := cellOf(v)
	if err != nil {
		return cell, err
	}
	return s.fit(cell, v.Width(), c)
}

// fitTime writes midnight in UTC as a date, unless the column is for times.
func (s *Session) fitTime(t time.Time, c *target.Column) (target.Value, error) {
	if _, offset := t.Zone(); c.Type == target.TimestampType || offset != 0 || t.Unix()%(24*60*60) != 0 || t.Nanosecond() != 0 {
		s.scratch = t.AppendFormat(s.scratch[:0], time.RFC3339Nano)
		return s.fit(target.Value{Kind: target.Text, Text: s.keep(s.scratch)}, 0, c)
	}
	y, m, d := t.Date()
	s.scratch = append(s.scratch[:0], digit(y/1000), digit(y/100), digit(y/10), digit(y), '-', digit(int(m)/10), digit(int(m)), '-', digit(d/10), digit(d))
	cell := target.Value{Kind: target.Text, Text: s.keep(s.scratch)}
	if c.Type == target.DateType {
		return cell, nil
	}
	return s.fit(cell, 0, c)
}

func digit(n int) byte { return '0' + byte(n%10) }

func appendPadded(dst []byte, cell target.Value, width int) []byte {
	var buffer [48]byte
	text := cell.Append(buffer[:0])
	for range width - len(text) {
		dst = append(dst, '0')
	}
	return append(dst, text...)
}

var errNull = errors.New("it can't be null")

// fit converts a cell to its column's type. It refuses what the target would round, cut or store as another type.
func (s *Session) fit(cell target.Value, width int, c *target.Column) (_ target.Value, err error) {
	if cell.Kind == target.Text && c.Type > target.TextType {
		cell, err = fromText(cell, c.Type)
	}
	isNumber := cell.Kind == target.Number || cell.Kind == target.LongNumber
	switch {
	case err != nil:
	case cell.Kind == target.Null && c.Required:
		err = errNull
	case cell.Kind == target.Null:
	case c.Type == target.TextType:
		if cell.Kind != target.Text {
			s.scratch = appendPadded(s.scratch[:0], cell, width)
			cell = target.Value{Kind: target.Text, Text: s.keep(s.scratch)}
		}
		if c.Length > 0 && len(cell.Text) > c.Length && utf8.RuneCountInString(cell.Text) > c.Length {
			err = fmt.Errorf("%s is longer than the column's %d characters", valueOf(cell), c.Length)
		}
	case c.Type == target.IntegerType && cell.Kind == target.Bool:
		cell.Kind = target.Number
	case c.Type == target.IntegerType && isNumber:
		whole, ok := mainframe.NewDecimal(cell.Int, int(cell.Scale)).Int64()
		if !ok || cell.Kind == target.LongNumber {
			return cell, fmt.Errorf("%s is not a whole number of 64 bits, which the column takes", valueOf(cell))
		}
		cell.Int, cell.Scale = whole, 0
	case isNumber && (c.Type == target.DecimalType || c.Type == target.AnyType):
		err = checkDigits(cell, c)
	case c.Converts && cell.Kind == target.Text && changesAsNumber(cell.Text):
		err = fmt.Errorf("the column would turn %s into a number: declare it as TEXT, or give it a number", valueOf(cell))
	case c.Type == target.TimestampType && cell.Kind == target.Text && c.Precision > 0 && secondPlaces(cell.Text) > c.Scale:
		err = fmt.Errorf("%s has more than the column's %d decimal places of a second", valueOf(cell), c.Scale)
	case c.Zoneless && cell.Kind == target.Text && offsetFromUTC.MatchString(cell.Text):
		err = fmt.Errorf("the column has no time zone, and would drop the offset of %s: give it the time in UTC, or with no offset", valueOf(cell))
	case c.Type == target.AnyType, c.Type == target.BooleanType && cell.Kind == target.Bool:
	case (c.Type == target.DateType || c.Type == target.TimestampType) && cell.Kind == target.Text:
	default:
		err = misfit(cell, c.Type)
	}
	return cell, err
}

var numeral = regexp.MustCompile(`^\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*$`)

// changesAsNumber reports whether a text looks like a number, and could come back from one as another text.
func changesAsNumber(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return (err != nil || strconv.FormatInt(n, 10) != text) && numeral.MatchString(text)
}

var offsetFromUTC = regexp.MustCompile(`:[\d.]+\s*[+-][0:]*[1-9][\d:]*\s*$`)

// secondPlaces counts the digits of a timestamp's fraction, but for zeros at its end.
func secondPlaces(text string) int {
	fraction := text[strings.LastIndexByte(text, '.')+1:]
	if len(fraction) == len(text) {
		return 0
	}
	digits := len(fraction) - len(strings.TrimLeft(fraction, "0123456789"))
	return len(strings.TrimRight(fraction[:digits], "0"))
}

func misfit(cell target.Value, t target.Type) error {
	takes := map[target.Type]string{
		target.IntegerType: "a number", target.DecimalType: "a number", target.BooleanType: "true or false",
		target.DateType: "a date, as from parseDate", target.TimestampType: "a time, as from parseDate",
	}
	return fmt.Errorf("the column takes %s, not %s", takes[t], valueOf(cell))
}

// fromText reads a blank as null. It takes only dates that can't be misread.
func fromText(cell target.Value, t target.Type) (target.Value, error) {
	switch text := strings.TrimSpace(cell.Text); {
	case text == "":
		return target.Value{}, nil
	case t == target.IntegerType || t == target.DecimalType:
		if d, err := mainframe.ParseDecimal(text); err == nil {
			return numberCell(d), nil
		}
	case t == target.DateType || t == target.TimestampType:
		if t == target.TimestampType {
			text = text[:min(len(text), len(time.DateOnly))]
		}
		if _, err := time.Parse(time.DateOnly, text); err == nil {
			return cell, nil
		}
	}
	return cell, misfit(cell, t)
}

func checkDigits(cell target.Value, c *target.Column) error {
	if c.Precision == 0 && (c.Digits == 0 || cell.Kind == target.Number && cell.Scale == 0 && c.Type == target.AnyType) {
		return nil
	}
	if size := math.Abs(float64(cell.Int)); cell.Kind == target.Number && (c.Digits == 0 || size < math.Pow10(c.Digits)) &&
		(c.Precision == 0 || int(cell.Scale) <= c.Scale && size < math.Pow10(c.Precision-c.Scale+int(cell.Scale))) {
		return nil
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(string(cell.Append(nil)), "-"), ".")
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	places := len(fraction)
	if places == 0 {
		places = len(strings.TrimRight(whole, "0")) - len(whole)
	}
	switch {
	case whole+fraction == "":
	case c.Precision > 0 && places > c.Scale:
		return fmt.Errorf("%s has more than the column's %d decimal places: round it, or split it with allocate", valueOf(cell), c.Scale)
	case c.Precision > 0 && len(whole) > max(0, c.Precision-c.Scale):
		return fmt.Errorf("%s has more than the column's %d digits before the point", valueOf(cell), c.Precision-c.Scale)
	case c.Digits > 0 && len(strings.Trim(whole+fraction, "0")) > c.Digits:
		return fmt.Errorf("%s has more than the %d digits that the column keeps exactly", valueOf(cell), c.Digits)
	}
	return nil
}
