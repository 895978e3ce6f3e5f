package formula

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// encode appends v to out as compact JSON.
func (r *evaluation) encode(out []byte, v value, depth int) []byte {
	depth = r.descend(depth)
	switch v := v.(type) {
	case nil:
		out = append(out, "null"...)
	case *encoded:
		out = r.appendCompact(out, v.json)
	case bool, *number:
		out = append(out, r.display(v)...)
	case list:
		out = append(out, '[')
		for i, item := range v {
			out = r.encode(separate(out, i), item, depth)
		}
		out = append(out, ']')
	case *object:
		out = append(out, '{')
		for i, f := range v.fields {
			out = append(r.appendQuoted(separate(out, i), f.name), ':')
			out = r.encode(out, f.value, depth)
		}
		out = append(out, '}')
	case Record:
		r.fail("name the fields that are wanted", "a record can't be written out as a whole")
	default:
		out = r.appendQuoted(out, r.display(v))
	}
	if len(out) > maxValueBytes {
		r.fail("pass on only the fields that are needed", "the result is over the limit of 4 MiB")
	}
	return out
}

func separate(out []byte, position int) []byte {
	if position == 0 {
		return out
	}
	return append(out, ',')
}

func (r *evaluation) appendQuoted(out []byte, text string) []byte {
	out, err := jsontext.AppendQuote(out, text)
	r.checkJSON(err)
	return out
}

func (r *evaluation) appendCompact(out, json []byte) []byte {
	if json[0] == '"' || !hasWhitespace(json) {
		return append(out, json...)
	}
	r.spendBytes(len(json))
	compact := jsontext.Value(bytes.Clone(json))
	r.checkJSON(compact.Compact())
	return append(out, compact...)
}

// hasWhitespace makes four passes because IndexByte is vectorised and ContainsAny is not.
func hasWhitespace(json []byte) bool {
	for _, space := range []byte(" \n\t\r") {
		if bytes.IndexByte(json, space) >= 0 {
			return true
		}
	}
	return false
}

// display gives an opened value as text: without quotes, or as JSON if it has parts.
func (r *evaluation) display(v value) string {
	switch v := v.(type) {
	case string:
		return v
	case bool:
		return strconv.FormatBool(v)
	case *number:
		return v.String()
	case time.Time:
		return v.Format(time.RFC3339Nano)
	case time.Duration:
		return v.String()
	}
	return r.toJSON(v)
}

func (r *evaluation) toJSON(v value) string {
	json := r.encode(nil, v, 0)
	r.spendBytes(len(json))
	return string(json)
}
