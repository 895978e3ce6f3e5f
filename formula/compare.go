package formula

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

func (r *evaluation) equal(a, b value, depth int) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	depth = r.descend(depth)
	a, b = r.alignTimes(r.open(a), r.open(b))
	if kindOf(a) != kindOf(b) {
		return false
	}
	switch a := a.(type) {
	case bool:
		return a == b
	case list:
		return slices.EqualFunc(a, b.(list), func(x, y value) bool {
			r.spend(1)
			return r.equal(x, y, depth)
		})
	case *object:
		return r.equalObjects(a, b.(*object), depth)
	case Record:
		return a == b
	}
	return r.compare("==", a, b) == 0
}

func (r *evaluation) equalObjects(a, b *object, depth int) bool {
	return len(a.fields) == len(b.fields) && !slices.ContainsFunc(a.fields, func(f field) bool {
		r.spend(1 + len(f.name)/bytesPerStep)
		i := b.position(f.name)
		return i < 0 || !r.equal(f.value, b.fields[i].value, depth)
	})
}

// compare orders two numbers, texts, times or durations.
func (r *evaluation) compare(user string, a, b value) int {
	a, b = r.alignTimes(r.open(a), r.open(b))
	if kindOf(a) == kindOf(b) {
		switch a := a.(type) {
		case *number:
			return r.decimal(user, a).Cmp(r.decimal(user, b))
		case string:
			r.spend(1 + min(len(a), len(b.(string)))/bytesPerStep)
			return strings.Compare(a, b.(string))
		case time.Time:
			r.spend(1)
			return a.Compare(b.(time.Time))
		case time.Duration:
			r.spend(1)
			return cmp.Compare(a, b.(time.Duration))
		}
	}
	r.fail(conversionHint(a, b), "%s can't compare %s with %s", user, r.describe(a), r.describe(b))
	return 0
}

// identity appends bytes that are the same for two values of one kind exactly if they are equal.
func (r *evaluation) identity(out []byte, v value, depth int) []byte {
	depth = r.descend(depth)
	switch v := r.open(v).(type) {
	case *number:
		var reduced apd.Decimal
		reduced.Reduce(r.decimal("unique", v))
		out = reduced.Append(out, 'e')
	case string:
		r.spendBytes(len(v))
		out = append(append(strconv.AppendInt(out, int64(len(v)), 10), '"'), v...)
	case time.Time:
		out = v.UTC().AppendFormat(out, time.RFC3339Nano)
	case list:
		out = append(out, '[')
		for _, item := range v {
			out = r.identity(out, item, depth)
		}
	case *object:
		out = append(out, '{')
		byName := func(a, b field) int { return r.compare("unique", a.name, b.name) }
		for _, f := range slices.SortedFunc(slices.Values(v.fields), byName) {
			out = r.identity(r.identity(out, f.name, depth), f.value, depth)
		}
	case Record:
		out = strconv.AppendUint(append(out, '&'), uint64(reflect.ValueOf(v).Pointer()), 36)
	default:
		out = append(out, r.display(v)...)
	}
	return append(out, ';')
}
