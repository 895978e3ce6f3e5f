package audit

import (
	_ "embed" // the page
	"html/template"
	"io"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("page").Funcs(template.FuncMap{"instant": instant}).Parse(pageSource))

// WriteHTML writes the report as one page that needs nothing else.
func (r *Report) WriteHTML(w io.Writer) error {
	return page.Execute(w, struct {
		*Report
		Title, Summary, Verdict string
		Sections                []*section
	}{r, r.title(), r.summary(), verdict, r.sections()})
}
