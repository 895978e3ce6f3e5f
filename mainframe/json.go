package mainframe

import (
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A jsonKey is `,"NAME":`.
type jsonKey struct {
	text []byte
	head keyHead
}

const keyRoom = 48

// A keyHead is the start of a key, in pieces that are copied without a call.
type keyHead [keyRoom / 16][16]byte

func newJSONKey(name string) jsonKey {
	text := append(appendEscaped([]byte(`,"`), []byte(name)), `":`...)
	return jsonKey{text, newKeyHead(text)}
}

func newKeyHead(text []byte) (head keyHead) {
	for i := range min(len(text), keyRoom) {
		head[i/16][i%16] = text[i]
	}
	return head
}

func (h *keyHead) put(out *[keyRoom]byte) {
	*(*[16]byte)(out[0:]) = h[0]
	*(*[16]byte)(out[16:]) = h[1]
	*(*[16]byte)(out[32:]) = h[2]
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
		if f.run != nil && c.state == present {
			var done int
			if dst, done = f.run.append(dst, r.raw.Data, int(c.offset)-f.Item.Offset); done > 0 {
				i += done - 1
				continue
			}
		}
		if c.state == absent {
			continue
		}
		if n := len(dst); len(f.key.text) <= keyRoom && n+keyRoom <= cap(dst) {
			f.key.head.put((*[keyRoom]byte)(dst[n : n+keyRoom]))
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

func (r *Record) appendTable(dst []byte, f *Field, table *cell) (_ []byte, ok bool) {
	start := len(dst)
	for entry, end := table.first, table.first+table.count; entry < end; entry++ {
		if f.entryRun != nil {
			var done int
			run := f.entryRun[:min(len(f.entryRun), int(end-entry))]
			if dst, done = run.append(dst, r.raw.Data, int(r.cells[entry].offset)-f.Item.Offset); done > 0 {
				entry += int32(done) - 1
				continue
			}
		}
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
		out, ok := f.appendPlain(append(dst, '"'), r.bytesAt(c))
		if start := len(dst) + 1; !ok {
			out, ok = f.layout.chars.escape(out[:start], r.bytesAt(c)[:len(out)-start])
		}
		if ok {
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
