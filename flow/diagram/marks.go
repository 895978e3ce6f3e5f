package diagram

import "github.com/segno-flow/segno/flow"

// Mark is what a picture says of a task beyond the flow's own text.
type Mark struct {
	Class string // further classes of its group
	Note  string // a last line in its card, of the class "note"
	Link  string // the address that its card leads to
	Count string // on its upper right corner
	Alert string // on its upper left corner, in red
}

// Marked is [SVG] with a mark on each task of the chain.
func Marked(p *flow.Plan, mark func(*flow.Task) Mark) []byte {
	g := newGraph(p)
	for _, n := range g.nodes {
		if n.shape == card {
			n.mark = mark(n.task)
		}
	}
	return draw(g, "group")
}

// lines returns what a card says below its name.
func (n *node) lines() []string {
	if n.mark.Note == "" {
		return n.notes
	}
	return append(n.notes[:len(n.notes):len(n.notes)], n.mark.Note)
}

// corner draws a text on a card's upper edge. side is -1 for the left and 1 for the right.
func (c *canvas) corner(n *node, side float64, class, colour, text string) {
	if text == "" {
		return
	}
	width := max(float64(cells.StringWidth(shorten(text)))*7+12, 20)
	x, y := c.x(n)+side*(c.width(n)/2+8-width/2), c.y(n)-height(n)/2-2
	c.printf(`<g class="%s"><rect x="%.1f" y="%.1f" width="%.1f" height="20" rx="10" fill="%s"/>`, class, x-width/2, y-10, width, colour)
	c.text(x, y+4, paper, ` font-size="12" font-weight="600"`, text)
	c.printf(`</g>`)
}
