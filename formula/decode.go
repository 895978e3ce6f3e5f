package formula

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// encoded is JSON that is decoded only as far as the expression looks into it.
// It is never null.
type encoded struct {
	json     []byte
	opened   value
	searched bool
}

func fromJSON(json []byte) value {
	json = bytes.TrimSpace(json)
	if len(json) == 0 || string(json) == "null" {
		return nil
	}
	return &encoded{json: json}
}

// open decodes the outermost level of v, if it is still encoded.
func (r *evaluation) open(v value) value {
	e, ok := v.(*encoded)
	if !ok {
		return v
	}
	if e.opened == nil {
		r.spendBytes(len(e.json))
		e.opened = r.decode(e.json)
	}
	return e.opened
}

func (r *evaluation) decode(json []byte) value {
	switch json[0] {
	case 't', 'f':
		return json[0] == 't'
	case '"':
		return string(r.unquote(json))
	case '[':
		var items list
		for r.enter(json); r.decoder.PeekKind() != ']'; {
			r.spend(2)
			items = append(items, fromJSON(r.next(json)))
		}
		return items
	case '{':
		o := new(object)
		for r.enter(json); r.decoder.PeekKind() != '}'; {
			name, v := string(r.unquote(r.next(json))), r.next(json)
			if o.position(name) < 0 {
				r.set(o, name, fromJSON(v))
			}
		}
		return o
	}
	return &number{text: string(json)}
}

// search finds one field of an encoded object without building the others. It
// declines a second time, since an object that is read often is worth opening.
func (r *evaluation) search(e *encoded, name string) (found value, ok bool) {
	if e.searched || e.opened != nil || e.json[0] != '{' {
		return nil, false
	}
	e.searched = true
	for r.enter(e.json); r.decoder.PeekKind() != '}'; {
		if key, v := r.unquote(r.next(e.json)), r.next(e.json); string(key) == name {
			found = fromJSON(v)
			break
		}
	}
	r.spendBytes(int(r.decoder.InputOffset()))
	return found, true
}

var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// enter places the decoder inside a list or object. It reads a bytes.Buffer without copying.
func (r *evaluation) enter(json []byte) {
	r.input = *bytes.NewBuffer(json)
	r.decoder.Reset(&r.input, lenient...)
	_, err := r.decoder.ReadToken()
	r.checkJSON(err)
}

// next returns the next name or value as a part of json, which outlives the decoder's own view.
func (r *evaluation) next(json []byte) []byte {
	v, err := r.decoder.ReadValue()
	r.checkJSON(err)
	end := int(r.decoder.InputOffset())
	return json[end-len(v) : end]
}

func (r *evaluation) unquote(json []byte) []byte {
	if len(json) >= 2 && bytes.IndexByte(json, '\\') < 0 {
		return json[1 : len(json)-1]
	}
	text, err := jsontext.AppendUnquote(nil, json)
	r.checkJSON(err)
	return text
}

func (r *evaluation) checkJSON(err error) {
	if err != nil {
		r.fail("", "invalid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
}
