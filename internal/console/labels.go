package console

import (
	"regexp"
	"strconv"
	"strings"
)

// nextLabel finds where a label begins after another, whose value may have spaces and commas too.
var nextLabel = regexp.MustCompile(`[,\s]+[\w.-]+=`)

// searchedLabels takes apart a search such as: city=New York, tier=gold. A value may stand in quotes.
func searchedLabels(text string) (pairs []string) {
	for text != "" {
		name, rest, _ := strings.Cut(text, "=")
		end := len(text)
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && quoted[0] == '"' {
			value, _ := strconv.Unquote(quoted) // as it was just found to be
			end, pairs = len(name)+1+len(quoted), append(pairs, name+"="+value)
		} else {
			if next := nextLabel.FindStringIndex(text[1:]); next != nil {
				end = 1 + next[0]
			}
			pairs = append(pairs, text[:end])
		}
		text = strings.TrimLeft(text[end:], ", \t")
	}
	return pairs
}

// labelURL returns the address of the runs with a label.
func labelURL(name, value string) string {
	if strings.ContainsAny(value, `="`) || strings.TrimSpace(value) != value {
		value = strconv.Quote(value)
	}
	return runsURL("labels", name+"="+value)
}
