// Package codepage converts between UTF-8 and the character sets of mainframe files.
//
// Nothing is substituted: a byte or a character that a page lacks is an error.
package codepage

//go:generate go run generate.go

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Decoding fails with one of these. They are fixed values, so a failure allocates nothing.
var (
	ErrUndefined = errors.New("the code page has no character for some of these bytes")
	ErrHalf      = errors.New("the text ends in half of a double-byte character")
)

// A Page is a character set. It is safe for concurrent use.
type Page struct {
	name    string
	chars   [256]rune
	ebcdic  bool
	shifted bool
	codes   func() map[rune]byte
}

var aliases = map[string]string{
	"37": "037", "ebcdic": "037", "usascii": "ascii", "iso88591": "latin1", "819": "latin1", "1208": "utf8",
}

// Lookup finds a page by its number or name. Case, hyphens and a prefix of "cp" or "IBM" don't matter.
func Lookup(name string) (*Page, error) {
	key := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(name))
	key = strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(key, "ibm"), "cp"), "0")
	if alias, ok := aliases[key]; ok {
		key = alias
	}
	p := &Page{name: key, shifted: key == "930" || key == "939"}
	switch chars, ok := singleByte[key]; {
	case ok:
		p.ebcdic, p.chars = true, [256]rune([]rune(chars))
	case key == "ascii" || key == "utf8" || key == "latin1":
		for b := range rune(256) {
			p.chars[b] = b
			if b >= utf8.RuneSelf && key != "latin1" {
				p.chars[b] = utf8.RuneError
			}
		}
	default:
		return nil, fmt.Errorf("unknown code page %q: use one of %s", name, strings.Join(Names(), ", "))
	}
	p.codes = sync.OnceValue(p.reverse)
	return p, nil
}

// Names lists the pages.
func Names() []string {
	numbers := slices.SortedFunc(maps.Keys(singleByte), func(a, b string) int {
		return strings.Compare(fmt.Sprintf("%4s", a), fmt.Sprintf("%4s", b))
	})
	return append(numbers, "ascii", "latin1", "utf8")
}

func (p *Page) String() string { return p.name }

// EBCDIC reports whether the page's digits are X'F0' to X'F9', and not those of ASCII.
func (p *Page) EBCDIC() bool { return p.ebcdic }

// DoubleByte reports whether the page has double-byte characters between shift codes.
func (p *Page) DoubleByte() bool { return p.shifted }

// Blank returns the byte of a space.
func (p *Page) Blank() byte {
	if p.ebcdic {
		return 0x40
	}
	return ' '
}

// Char returns the character that b is by itself, or utf8.RuneError.
func (p *Page) Char(b byte) rune { return p.chars[b] }

// Decode appends src to dst as UTF-8.
func (p *Page) Decode(dst, src []byte) ([]byte, error) {
	if p.name == "utf8" {
		if !utf8.Valid(src) {
			return dst, ErrUndefined
		}
		return append(dst, src...), nil
	}
	if p.shifted {
		return p.decodeShifted(dst, src)
	}
	return p.decodeSingle(dst, src)
}

func (p *Page) decodeSingle(dst, src []byte) ([]byte, error) {
	for _, b := range src {
		c := p.chars[b]
		if c == utf8.RuneError {
			return dst, ErrUndefined
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}

// Encode appends text to dst in this page, with shift codes where it needs them.
func (p *Page) Encode(dst []byte, text string) ([]byte, error) {
	if p.name == "utf8" {
		return append(dst, text...), nil
	}
	codes, double := p.codes(), false
	for _, c := range text {
		if b, ok := codes[c]; ok {
			if double {
				dst, double = append(dst, shiftIn), false
			}
			dst = append(dst, b)
			continue
		}
		if !double {
			dst, double = append(dst, shiftOut), true
		}
		var err error
		if dst, err = p.appendDouble(dst, c); err != nil {
			return dst, err
		}
	}
	if double {
		dst = append(dst, shiftIn)
	}
	return dst, nil
}

func (p *Page) reverse() map[rune]byte {
	codes := make(map[rune]byte, len(p.chars))
	for b, c := range p.chars {
		codes[c] = byte(b)
	}
	delete(codes, utf8.RuneError)
	return codes
}
