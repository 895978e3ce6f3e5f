package tape

import (
	"strconv"
	"strings"

	"github.com/segno-flow/segno/mainframe/codepage"
)

const labelSize = 80

// A label is the 80 characters of an IBM standard label.
type label []rune

var labelPage, _ = codepage.Lookup("037")

// parseLabel returns nil for a block that can't be a label.
func parseLabel(block []byte) (l label) {
	if len(block) == labelSize {
		for _, b := range block {
			l = append(l, labelPage.Char(b))
		}
	}
	return l
}

// text takes positions as IBM's tables give them: from 1, both ends included.
func (l label) text(from, to int) string {
	if l == nil {
		return ""
	}
	return strings.TrimSpace(string(l[from-1 : to]))
}

// number is 0 for a blank field.
func (l label) number(from, to int) int {
	n, _ := strconv.Atoi(l.text(from, to))
	return n
}

func (l label) id() string { return l.text(1, 4) }

func (l label) blockCount() int { return l.number(77, 80)*1_000_000 + l.number(55, 60) }

// describe reads a data set's first two header labels. The second may be absent.
func describe(first, second label) DataSet {
	set := DataSet{Name: first.text(5, 21), Number: first.number(32, 35), part: max(first.number(28, 31), 1)}
	set.Format, set.RecordLength = second.text(5, 5), second.number(11, 15)
	set.BlockSize = max(second.number(6, 10), second.number(71, 80))
	attribute := second.text(39, 39)
	if (set.Format == "F" || set.Format == "V") && (attribute == "B" || attribute == "R") {
		set.Format += "B"
	}
	if strings.HasPrefix(set.Format, "V") && (attribute == "S" || attribute == "R") {
		set.Format += "S"
	}
	return set
}
