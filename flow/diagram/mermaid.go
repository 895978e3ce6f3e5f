package diagram

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/segno-flow/segno/flow"
)

// Mermaid writes a flow as a Mermaid flowchart, for Markdown that renders those.
func Mermaid(p *flow.Plan) []byte {
	g := newGraph(p)
	m := &chart{ids: make(map[*node]string, len(g.nodes)), incoming: map[*node]edge{}}
	m.printf("flowchart TD")
	m.declare(g)
	for _, e := range g.edges {
		m.incoming[e.to] = e
	}
	for _, e := range g.edges {
		if !onLine(e.to) {
			m.link(e)
		}
	}
	for _, j := range g.jumps {
		caption := "dependsOn"
		if j.reset {
			caption = "reset"
		}
		for _, from := range j.from {
			m.printf("  %s -.->|%s| %s", m.ids[from], caption, m.ids[j.to])
		}
	}
	for _, class := range slices.Sorted(maps.Keys(colours)) {
		m.printf("  classDef %sStep stroke:%s,fill:%s,color:%s", class, colours[class][0], colours[class][1], ink)
	}
	return m.out.Bytes()
}

type chart struct {
	out      bytes.Buffer
	ids      map[*node]string
	incoming map[*node]edge
}

func (m *chart) printf(format string, args ...any) { fmt.Fprintf(&m.out, format+"\n", args...) }

// onLine reports whether a node is only part of a line, which Mermaid routes by itself.
func onLine(n *node) bool { return n.shape == point || n.shape == label }

// declare numbers the nodes, since a task's name may be a word of Mermaid's.
func (m *chart) declare(g *graph) {
	frames := map[int]*frame{}
	for _, f := range g.frames {
		frames[f.first], frames[f.last] = f, f
	}
	for i, n := range g.nodes {
		id := fmt.Sprint("n", i)
		m.ids[n] = id
		switch text := quote(append([]string{n.text}, n.notes...)...); {
		case frames[i] != nil && frames[i].first == i:
			m.printf(`  subgraph %s [" "]`, id)
		case frames[i] != nil:
			m.printf("  end")
		case n.shape == card:
			m.printf("  %s(%s):::%sStep", id, text, n.class)
		case n.shape == terminal:
			m.printf("  %s([%s]):::%sStep", id, text, n.class)
		case n.shape == diamond:
			m.printf("  %s{{%s}}", id, text)
		case n.shape == wait:
			m.printf("  %s([%s])", id, text)
		case n.shape == bar:
			m.printf(`  %s[["%s"]]`, id, n.class)
		case n.shape == junction:
			m.printf(`  %s((" "))`, id)
		}
	}
}

// link follows a line back to the shape or frame where it starts.
func (m *chart) link(e edge) {
	to, caption := e.to, ""
	for e.frame == nil && onLine(e.from) {
		if e.from.shape == label {
			caption = "|" + quote(e.from.text) + "|"
		}
		if e = m.incoming[e.from]; e.from == nil {
			return
		}
	}
	m.printf("  %s -->%s %s", m.ids[e.from], caption, m.ids[to])
}

// quote writes as an entity each character that Mermaid could take for syntax, HTML or Markdown.
func quote(lines ...string) string {
	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteString("<br>")
		}
		for _, c := range oneLine(line) {
			if unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" .,-/?·", c) {
				text.WriteRune(c)
			} else {
				fmt.Fprintf(&text, "#%d;", c)
			}
		}
	}
	if text.Len() == 0 {
		return `" "`
	}
	return `"` + text.String() + `"`
}
