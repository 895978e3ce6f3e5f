package copybook

import (
	"fmt"
	"strconv"
	"strings"
)

// A BitField names some adjacent bits. The name FILLER skips them.
type BitField struct {
	Name  string
	Width int
}

// ParseBits reads FIELD=NAME:WIDTH,NAME:WIDTH. A name without a width is one bit.
func ParseBits(text string) (field string, bits []BitField, err error) {
	field, list, _ := strings.Cut(text, "=")
	for part := range strings.SplitSeq(list, ",") {
		name, width, hasWidth := strings.Cut(part, ":")
		bit := BitField{strings.TrimSpace(name), 1}
		if hasWidth {
			bit.Width, err = strconv.Atoi(width)
		}
		if err != nil || !isName(token{text: bit.Name}) {
			return "", nil, fmt.Errorf("--bits %q: write FIELD=NAME:WIDTH,..., as in FLAGS=ACTIVE,FILLER:4,TIER:3", text)
		}
		bits = append(bits, bit)
	}
	return field, bits, nil
}

func (c *Copybook) splitIntoBits(name string, fields []BitField) error {
	it, err := c.Find(name, nil)
	if err != nil {
		return err
	}
	left := 8 * it.Size // a group has no size yet, and so no bits
	for _, field := range fields {
		child := &Item{Level: it.Level + 1, Pos: it.Pos, Usage: "BIT", Picture: fmt.Sprintf("1(%d)", field.Width)}
		if !SameName(field.Name, "FILLER") {
			child.Name = field.Name
		}
		if err := child.setBits(field.Width); err != nil {
			return err
		}
		if left -= field.Width; left < 0 {
			return fmt.Errorf("%s doesn't fit in the %d bits of this field", field.Name, 8*it.Size)
		}
		it.adopt(child)
	}
	it.clauses.sync = it.alignment() > 1
	it.Kind = Group
	return nil
}
