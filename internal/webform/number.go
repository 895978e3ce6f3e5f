package webform

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// The ways of writing a number, each with its whole part and its fraction. Many phones' keypads have a comma and
// no point, so a comma can't be refused.
var (
	ambiguous = regexp.MustCompile(`^[1-9]\d{0,2},\d{3}$`)
	notations = []*regexp.Regexp{
		regexp.MustCompile(`^(\d*)(?:[.,](\d*))?([eE][-+]?\d+)?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d*))?()$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d*))?()$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:[ '’]\d{3})+)(?:[.,](\d*))?()$`),
	}
	grouping = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

// readNumber turns a number as people type it into JSON with the same digits, or says what is wrong with it.
func readNumber(typed string) (number, fault string) {
	text, sign := strings.TrimSpace(norm.NFKC.String(typed)), ""
	if strings.ContainsAny(typed, "⁰¹²³⁴⁵⁶⁷⁸⁹") { // which the normal form would turn into plain digits
		text = ""
	}
	for prefix, meaning := range map[string]string{"-": "-", "−": "-", "+": ""} {
		if rest, signed := strings.CutPrefix(text, prefix); signed {
			text, sign = rest, meaning
			break
		}
	}
	if ambiguous.MatchString(text) {
		return "", fmt.Sprintf("This could mean two things: write %s%s or %[1]s%[3]s", sign, grouping.Replace(text), strings.Replace(text, ",", ".", 1))
	}
	for _, notation := range notations {
		parts := notation.FindStringSubmatch(text)
		if parts == nil || parts[1]+parts[2] == "" {
			continue
		}
		whole := cmp.Or(strings.TrimLeft(grouping.Replace(parts[1]), "0"), "0")
		return sign + strings.TrimSuffix(whole+"."+parts[2], ".") + parts[3], ""
	}
	return "", "This must be a number, in digits"
}
