// Package spreadsheet knows what spreadsheets do with the cells of a CSV file.
package spreadsheet

import "strings"

// StartsFormula reports whether a spreadsheet would run a text.
func StartsFormula(text []byte) bool {
	for _, c := range text {
		if c > ' ' {
			return strings.IndexByte("=+-@", c) >= 0
		}
	}
	return false
}
