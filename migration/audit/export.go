package audit

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/spreadsheet"
)

// JSONLines returns a function that writes each package whole, on a line.
func JSONLines(w io.Writer) func(*Package) error {
	return func(p *Package) error {
		line, err := json.Marshal(p)
		if err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		return err
	}
}

// CSV writes a header, and returns a function that writes a line for each fault of a package. Text that a spreadsheet
// would run gets an apostrophe.
func CSV(w io.Writer) (func(*Package) error, error) {
	out := csv.NewWriter(w)
	return func(p *Package) error {
		var lines [][]string
		for _, f := range p.Faults {
			line := []string{p.ID, string(f.Stage), f.Cause, "", "", f.Message}
			for _, r := range p.Records {
				if r.Source == f.Source && r.Number == f.Record {
					line[3], line[4] = r.Source+"#"+strconv.FormatInt(r.Number, 10), r.Key
				}
			}
			for i, cell := range line {
				if spreadsheet.StartsFormula([]byte(cell)) {
					line[i] = "'" + cell
				}
			}
			lines = append(lines, line)
		}
		return out.WriteAll(lines)
	}, out.WriteAll([][]string{{"package", "stage", "cause", "record", "key", "message"}})
}
