package mainframe

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/segno-flow/segno/internal/textfile"
	"github.com/segno-flow/segno/mainframe/copybook"
)

// A Condition is a level-88 name: a test of one field.
type Condition struct {
	Name  string
	tests []rangeTest
}

// Conditions returns the level-88 names of f. One with a value that the field can't have is an error.
func (f *Field) Conditions() ([]Condition, error) {
	var conditions []Condition
	for _, written := range f.Item.Conditions {
		condition := Condition{Name: written.Name}
		for _, values := range written.Values {
			test, err := newRangeTest(f, values)
			if err != nil {
				return nil, errorAt(f.Item, "%s: %v", written.Name, err)
			}
			condition.tests = append(condition.tests, test)
		}
		conditions = append(conditions, condition)
	}
	return conditions, nil
}

// Holds reports whether v, an elementary value of the condition's field, is in the record and passes the test.
func (c Condition) Holds(v Value) bool {
	data := v.Bytes()
	return data != nil && slices.ContainsFunc(c.tests, func(t rangeTest) bool { return t.matches(data, v.bit()) })
}

// A rangeTest matches a field against a range of values. Numbers compare by value, so that any
// valid sign matches; the rest compare as bytes, like COBOL's own conditions.
type rangeTest struct {
	field      *Field
	from, thru literal
}

func newRangeTest(f *Field, r copybook.Range) (t rangeTest, err error) {
	t.field = f
	if t.from, err = f.parseLiteral(r.From); err == nil {
		t.thru, err = f.parseLiteral(cmp.Or(r.Thru, r.From))
	}
	if strings.ContainsRune(r.From+r.Thru, utf8.RuneError) {
		err = errors.New("that is not UTF-8 text; " + textfile.SaveAsUTF8)
	}
	if err != nil {
		return t, fmt.Errorf("%s can't be %s: %w", f.Name, r.From, err)
	}
	return t, nil
}

func (t *rangeTest) matches(data []byte, bit int) bool {
	f := t.field
	if t.from.raw == nil || t.thru.raw == nil {
		return 8*len(data) >= bit+f.widthInBits() && t.matchesNumber(data, bit)
	}
	if f.kind == copybook.Text && bytes.Equal(f.layout.chars.trim(data), f.layout.chars.trim(t.from.raw)) {
		// Text may be padded with X'00', but LOW-VALUES is not SPACES.
		return len(data) > 0 && data[0] == t.from.raw[0]
	}
	return bytes.Compare(data, t.from.raw) >= 0 && bytes.Compare(data, t.thru.raw) <= 0
}

func (t *rangeTest) matchesNumber(data []byte, bit int) bool {
	f := t.field
	if f.kind == copybook.Float {
		x, cause := f.readFloat(data)
		return cause == nil && t.from.float <= x && x <= t.thru.float
	}
	var n number
	if f.readNumber(&n, data, bit) != nil || n.blank() {
		return false
	}
	d := n.decimal(f.Item.Scale)
	return d.Cmp(t.from.number) >= 0 && d.Cmp(t.thru.number) <= 0
}
