package audit

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/segno-flow/segno/internal/render"
)

// rowsShown bounds a table in a terminal. The page and the JSON have all rows.
const rowsShown = 40

// Text returns the report for a terminal.
func (r *Report) Text() string {
	text := r.title() + "\n" + render.Line(r.summary()) + "\n"
	for _, s := range r.sections() {
		text += "\n" + s.Title + "\n" + s.text(rowsShown)
	}
	text += UnreadText(r.Unread) + "\n"
	if r.OK {
		return text + verdict + "\n"
	}
	return text + render.Lines("Findings\n  "+strings.Join(r.Findings, "\n  ")+"\n")
}

// UnreadText lists the fields that no rule reads, as a section of its own.
func UnreadText(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	text, width := "\nFields that no mapper reads\n ", 0
	for _, field := range fields {
		if width += len(field) + 1; width > 110 {
			text, width = text+"\n ", len(field)
		}
		text += " " + render.Line(field)
	}
	return text + "\n"
}

// CausesText returns causes for a terminal.
func CausesText(causes []Cause) string {
	if len(causes) == 0 {
		return "No package is rejected.\n"
	}
	return causesSection(causes).text(len(causes))
}

func (s *section) text(limit int) string {
	rows, widths := append([][]string{s.Head}, s.Rows[:min(len(s.Rows), limit)]...), make([]int, len(s.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(render.Line(cell)))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			fill := runewidth.FillRight
			if s.IsNumeric(i) {
				fill = runewidth.FillLeft
			}
			line += "  " + fill(render.Line(cell), widths[i])
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	if more := len(s.Rows) - limit; more > 0 {
		fmt.Fprintf(&text, "  and %d more, which --json and --html have\n", more)
	}
	return text.String()
}

// Text returns the package for a terminal.
func (p *Package) Text() string {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(render.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("Package %s is %s (batch %s)", p.ID, p.Status, p.Batch)
	for _, f := range p.Faults {
		line("  %s: %s: %s", f.Stage, f.Cause, f.Error())
	}
	text.WriteString("\nSource records\n")
	for _, r := range p.Records {
		name, fate := fmt.Sprintf("%s#%d", r.Source, r.Number), r.Status.words()
		if r.Key != "" {
			name += " (key " + r.Key + ")"
		}
		if r.Rule != "" {
			fate += " by " + r.Rule
		}
		line("  %s: %s", name, fate)
		line("    %s", r.Fields)
	}
	var tree func(rows []*Row, indent string)
	tree = func(rows []*Row, indent string) {
		for _, row := range rows {
			by := "mapper " + row.Mapper
			if row.UseCase != "" {
				by = "use case " + row.UseCase + ", " + by
			}
			line("%s%s from %s (%s): %s", indent, row.Table, row.From, by, row.Values)
			tree(row.Children, indent+"  ")
		}
	}
	if len(p.Rows) > 0 || p.Note != "" {
		text.WriteString("\nRows\n")
	}
	if tree(p.Rows, "  "); p.Note != "" {
		line("  %s", p.Note)
	}
	return text.String()
}
