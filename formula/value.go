package formula

import (
	"slices"
	"strconv"
	"time"
)

// value is nil, bool, string, *number, list, *object, time.Time, time.Duration,
// a host's Record or *encoded. Code that looks at the type calls open first.
type value any

type list []value

// object keeps its fields in the order in which they were first set.
type object struct {
	fields []field
	index  map[string]int // nil while a linear search is faster
}

type field struct {
	name  string
	value value
}

const maxUnindexedFields = 12

func (o *object) position(name string) int {
	if o.index == nil {
		return slices.IndexFunc(o.fields, func(f field) bool { return f.name == name })
	}
	if i, ok := o.index[name]; ok {
		return i
	}
	return -1
}

func (o *object) get(name string) value {
	if i := o.position(name); i >= 0 {
		return o.fields[i].value
	}
	return nil
}

func (r *evaluation) set(o *object, name string, v value) {
	r.spend(2 + len(name)/bytesPerStep)
	if i := o.position(name); i >= 0 {
		o.fields[i].value = v
		return
	}
	o.fields = append(o.fields, field{name, v})
	if o.index == nil && len(o.fields) > maxUnindexedFields {
		o.index = make(map[string]int)
	}
	for i := len(o.index); o.index != nil && i < len(o.fields); i++ {
		o.index[o.fields[i].name] = i
	}
}

// as opens v and requires it to be a T. The user is the operator or function to blame.
func as[T any](r *evaluation, user string, v value) T {
	v = r.open(v)
	t, ok := v.(T)
	if !ok {
		r.mismatch(user, kindWithArticle(t), v)
	}
	return t
}

// text is as[string] for a caller that goes on to read the whole text.
func (r *evaluation) text(user string, v value) string {
	s := as[string](r, user, v)
	r.spendBytes(len(s))
	return s
}

// items is as[list] for a caller that goes on to visit every item.
func (r *evaluation) items(user string, v value) list {
	l := as[list](r, user, v)
	r.spend(len(l))
	return l
}

func (r *evaluation) mismatch(user, wanted string, got value) {
	r.fail(conversionHint(got), "%s needs %s, not %s", user, wanted, r.describe(got))
}

func conversionHint(values ...value) string {
	if slices.ContainsFunc(values, func(v value) bool { return v == nil }) {
		return "give a missing value a default with ??"
	}
	return ""
}

func kindOf(v value) string {
	switch v.(type) {
	case bool:
		return "boolean"
	case string:
		return "text"
	case *number:
		return "number"
	case list:
		return "list"
	case *object:
		return "object"
	case time.Time:
		return "time"
	case time.Duration:
		return "duration"
	case Record:
		return "record"
	}
	return "null"
}

func kindWithArticle(v value) string {
	if _, ok := v.(*object); ok {
		return "an object"
	}
	return "a " + kindOf(v)
}

// describe names a value in an error message, briefly.
func (r *evaluation) describe(v value) string {
	switch v := r.open(v).(type) {
	case nil:
		return "null"
	case string:
		return "the text " + strconv.Quote(shorten(v))
	case list, *object, Record:
		return kindWithArticle(v)
	default:
		return "the " + kindOf(v) + " " + shorten(r.display(v))
	}
}

func shorten(s string) string {
	const limit = 48
	for i := range s {
		if i >= limit {
			return s[:i] + "..."
		}
	}
	return s
}
