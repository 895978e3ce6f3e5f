package mainframe

import (
	"encoding/binary"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A jsonKey is `,"NAME":`.
type jsonKey struct {
	text []byte
	head [keyRoom]byte // copying a fixed size needs no call
}

const keyRoom = 48

func newJSONKey(name string) jsonKey {
	key := jsonKey{text: append(appendEscaped([]byte(`,"`), []byte(name)), `":`...)}
	copy(key.head[:], key.text)
	return key
}

// AppendJSON appends the record as one JSON object. A view that the record's type doesn't choose is left
// out. An error is of type *InvalidError, and dst is then returned as it was.
func (r *Record) AppendJSON(dst []byte) ([]byte, error) {
	out, ok := r.appendGroup(dst, r.layout.root, 0)
	if !ok {
		return dst, r.invalid()
	}
	return out, nil
}

// appendGroup writes a comma before every member, and then turns the first into the opening brace.
func (r *Record) appendGroup(dst []byte, group *Field, index int32) (_ []byte, ok bool) {
	start, first := len(dst), r.cells[index].first
	cells := r.cells[first:][:len(group.Members)]
	for i := 0; i < len(cells); i++ {
		f, c := group.Members[i], &cells[i]
		if f.packed.usable {
			var done int
			if dst, done = appendPackedRun(dst, r.raw.Data, group.Members[i:], cells[i:]); done > 0 {
				i += done - 1
				continue
			}
		}
		if c.state == absent {
			continue
		}
		if n := len(dst); len(f.key.text) <= keyRoom && n+keyRoom <= cap(dst) {
			*(*[keyRoom]byte)(dst[n : n+keyRoom]) = f.key.head
			dst = dst[:n+len(f.key.text)]
		} else {
			dst = append(dst, f.key.text...)
		}
		if f.table && c.state == present {
			dst, ok = r.appendTable(dst, f, c)
		} else {
			dst, ok = r.appendValue(dst, f, c, first+int32(i))
		}
		if !ok {
			return dst, false
		}
	}
	return enclose(dst, start, '{', '}'), true
}

// appendPackedRun writes members for as long as they are valid short packed numbers and dst has room.
func appendPackedRun(dst, data []byte, members []*Field, cells []cell) (_ []byte, done int) {
	const room = keyRoom + packedRoom
	for i, f := range members {
		c, n, keyLength := &cells[i], len(dst), uint(len(f.key.text))
		end := int(c.offset + c.count)
		if !f.packed.usable || f.table || c.state != present || end < 8 || n+room > cap(dst) || keyLength > keyRoom {
			return dst, i
		}
		out := (*[room]byte)(dst[n : n+room])
		*(*[keyRoom]byte)(out[:]) = f.key.head
		word := binary.BigEndian.Uint64(data[end-8:end]) & f.packed.field
		length := f.packed.put((*[packedRoom]byte)(out[keyLength:]), word)
		if length == 0 {
			return dst, i
		}
		dst = dst[:n+int(keyLength)+length]
	}
	return dst, len(members)
}

func (r *Record) appendTable(dst []byte, f *Field, table *cell) (_ []byte, ok bool) {
	start := len(dst)
	for entry := table.first; entry < table.first+table.count; entry++ {
		if dst, ok = r.appendValue(append(dst, ','), f, &r.cells[entry], entry); !ok {
			return dst, false
		}
	}
	return enclose(dst, start, '[', ']'), true
}

func enclose(dst []byte, start int, opening, closing byte) []byte {
	if len(dst) == start {
		return append(dst, opening, closing)
	}
	dst[start] = opening
	return append(dst, closing)
}

func (r *Record) appendValue(dst []byte, f *Field, c *cell, index int32) (_ []byte, ok bool) {
	switch {
	case c.state != present:
		return append(dst, "null"...), true
	case f.packed.usable:
		if out, ok := f.packed.append(dst, r.bytesAt(c)); ok {
			return out, true
		}
	case f.kind == copybook.Text:
		if out, ok := f.appendPlain(append(dst, '"'), r.bytesAt(c)); ok {
			return append(out, '"'), true
		}
	case f.kind == copybook.Group:
		return r.appendGroup(dst, f, index)
	}
	var cause error
	if start := len(dst); !f.kind.Numeric() {
		r.scratch, cause = f.appendCharacters(r.scratch[:0], r.bytesAt(c))
		if cause == nil {
			dst = append(appendEscaped(append(dst, '"'), r.scratch), '"')
		}
	} else if dst, cause = f.appendText(dst, r.bytesAt(c), int(c.bit)); len(dst) == start {
		dst = append(dst, "null"...)
	}
	return dst, cause == nil || r.failAt(f, index, cause)
}

// appendEscaped also escapes the controls from U+0080 to U+009F, which EBCDIC has many of: terminals
// obey them, and some readers end a line at U+0085.
func appendEscaped(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = slices.Grow(dst, len(text))
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c == 0xC2 && text[i+1] < 0xA0:
			i++
			c = text[i]
			fallthrough
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xF])
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
