package mainframe

import (
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// jsonField has what is worked out once to write a field quickly.
type jsonField struct {
	key  []byte   // `,"NAME":`
	head [32]byte // the start of key; copying a fixed size needs no call

	shortPacked bool
	signs       uint16 // a bit for each valid sign
	excess      uint64 // the half-bytes beyond the picture
	scale       uint
}

func (f *Field) prepareJSON() {
	j, it := &f.json, f.Item
	j.key = append(appendEscaped([]byte(`,"`), []byte(f.Name)), `":`...)
	copy(j.head[:], j.key)
	j.shortPacked = f.kind == copybook.Packed && f.size <= 8 && 0 <= it.Scale && it.Scale < 16 &&
		it.Usage != "COMP-6" && len(f.layout.opts.NullFill) == 0
	if !j.shortPacked {
		return
	}
	const allSigns = 0xFC00
	j.signs, j.excess, j.scale = allSigns, ^uint64(0)<<(4*it.Digits), uint(it.Scale)
	if !it.Signed {
		j.signs &^= negativeSigns
	}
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
	for i, f := range group.Members {
		c := &cells[i]
		if c.state == absent {
			continue
		}
		if n, key := len(dst), &f.json; len(key.key) <= len(key.head) && n+len(key.head) <= cap(dst) {
			*(*[32]byte)(dst[n : n+32]) = key.head
			dst = dst[:n+len(key.key)]
		} else {
			dst = append(dst, key.key...)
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
	case f.json.shortPacked:
		if out, ok := f.appendShortPacked(dst, r.bytesAt(c)); ok {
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
