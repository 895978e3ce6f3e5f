package formula

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func toNumber(c call) value {
	switch v := c.open(c.args[0]).(type) {
	case *number:
		return v
	case string:
		c.spend(10 + len(v))
		if n, ok := numberFromText(strings.TrimSpace(v)); ok {
			return n
		}
	}
	c.mismatch(c.name, `a text such as "-12.50"`, c.args[0])
	return nil
}

// toText refuses null, so that a missing field never reaches a customer as "null".
func toText(c call) value { return c.plainText(c.args[0]) }

func (c call) plainText(v value) string {
	if v == nil {
		c.mismatch(c.name, "a value", nil)
	}
	text := c.display(c.open(v))
	c.spendBytes(len(text))
	return text
}

func parseJSON(c call) value {
	json := []byte(c.textAt(0))
	c.spendBytes(3 * len(json))
	if !jsontext.Value(json).IsValid() {
		c.mismatch(c.name, "valid JSON", c.args[0])
	}
	return fromJSON(json)
}

func changeCase(change func(string) string) func(call) value {
	return func(c call) value {
		text := change(c.textAt(0))
		c.reserveText(len(text))
		return text
	}
}

func trim(c call) value {
	text := c.textAt(0)
	if len(c.args) == 1 {
		return strings.TrimSpace(text)
	}
	characters := c.textAt(1)
	c.spend(len(text) * (len(characters) / bytesPerStep))
	return strings.Trim(text, characters)
}

func indexOf(c call) value {
	before, _, found := strings.Cut(c.textAt(0), c.textAt(1))
	if !found {
		return integer(-1)
	}
	return integer(utf8.RuneCountInString(before))
}

func replace(c call) value {
	text, old, replacement := c.textAt(0), c.textAt(1), c.textAt(2)
	count := strings.Count(text, old)
	c.spend(count)
	c.reserveText(len(text) + count*(len(replacement)-len(old)))
	return strings.ReplaceAll(text, old, replacement)
}

func split(c call) value {
	text, separator := c.textAt(0), c.textAt(1)
	c.spend(2 * strings.Count(text, separator))
	var parts list
	for part := range strings.SplitSeq(text, separator) {
		parts = append(parts, part)
	}
	return parts
}

func join(c call) value {
	separator := c.textOr(1, "")
	var parts []string
	size := -len(separator)
	for _, item := range c.items(c.name, c.args[0]) {
		part := c.plainText(item)
		parts = append(parts, part)
		size += len(separator) + len(part)
	}
	c.reserveText(max(size, 0))
	return strings.Join(parts, separator)
}

func (r *evaluation) repeat(text string, count int) string {
	r.reserveText(len(text) * count)
	return strings.Repeat(text, count)
}

func padding(c call) string {
	text, fill := c.textAt(0), c.textOr(2, " ")
	if utf8.RuneCountInString(fill) != 1 {
		c.mismatch(c.name, "one character to pad with", fill)
	}
	count := max(0, c.countAt(1)-utf8.RuneCountInString(text))
	c.reserveText(len(text) + count*len(fill))
	return strings.Repeat(fill, count)
}
