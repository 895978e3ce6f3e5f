package diagram

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
)

const (
	ink        = "#0f172a"
	muted      = "#475569"
	lineColour = "#64748b"
	danger     = "#b91c1c"
	paper      = "#ffffff"
)

// broadFrom is the width in pixels from which a picture has the class broad, for a page to give it more room.
const broadFrom = 540

// SVG draws a flow from top to bottom. The picture has no scripts, style sheets or links, so a page can hold it
// under a strict content security policy.
//
// Each task is a <g class="task KIND" data-task="NAME"> with a <rect class="shape">, which a page's own CSS can
// colour. The line that names a compensating task has that task's data-task.
func SVG(p *flow.Plan) []byte { return draw(newGraph(p), "img") }

func draw(g *graph, role string) []byte {
	c := &canvas{geometry: newGeometry(g)}
	tracks := c.tracks(g.jumps)
	left, width, height := c.left-padding, c.right-c.left+2*padding, c.tops[len(c.tops)-1]-rowGap+padding
	class := "segno-flow"
	if width > broadFrom {
		class += " broad"
	}
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" class="`+class+`" role="`+role+`" width="%.0f" height="%.0f" viewBox="%.0f 0 %.0[1]f %.0[2]f"`+
		` font-family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif" font-size="11" text-anchor="middle">`, width, height, left)
	c.printf(`<title>%s</title>`, escape(g.name))
	c.printf(`<rect class="paper" x="%.0f" width="%.0f" height="%.0f" fill="%s"/>`, left, width, height, paper)
	for _, f := range slices.Backward(g.frames) {
		c.frame(f)
	}
	for i, j := range g.jumps {
		c.jump(j, tracks[i])
	}
	for _, e := range g.edges {
		c.edge(e)
	}
	for _, n := range g.nodes {
		c.node(n)
	}
	c.printf(`</svg>`)
	return c.out.Bytes()
}

type canvas struct {
	*geometry
	out bytes.Buffer
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(&c.out, format+"\n", args...) }

func escape(text string) string { return html.EscapeString(oneLine(text)) }

func (c *canvas) text(x, y float64, colour, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" fill="%s"%s>%s</text>`, x, y, colour, attributes, escape(shorten(text)))
}

// box draws a node's rectangle.
func (c *canvas) box(n *node, radius float64, stroke, fill, attributes string) {
	w, h := c.width(n), height(n)
	c.printf(`<rect class="shape" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.0f" stroke="%s" fill="%s"%s/>`,
		c.x(n)+n.lean*c.column-w/2, c.y(n)-h/2, w, h, radius, stroke, fill, attributes)
}

func (c *canvas) node(n *node) {
	x, y, colour := c.x(n), c.y(n), colours[n.class]
	switch n.shape {
	case card:
		c.card(n)
	case bar:
		c.printf(`<g class="bar">`)
		c.box(n, 3, muted, muted, "")
		c.printf(`</g>`)
	case junction:
		c.printf(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x, y, lineColour)
	case diamond:
		half := c.width(n) / 2
		c.printf(`<g class="decision"><title>%s</title>`, escape(n.text))
		c.printf(`<path class="shape" d="M%.1f %.1fl14 -15h%.1fl14 15l-14 15h-%.1[3]fz" stroke="%s" stroke-width="1.25" fill="#f8fafc"/>`, x-half, y, 2*half-28, muted)
		c.text(x, y+4, ink, ` font-size="12"`, n.text)
		c.printf(`</g>`)
	case terminal:
		c.printf(`<g class="%s"><title>%s</title>`, n.class, escape(n.text))
		c.box(n, 15, colour[0], colour[1], ` stroke-width="1.5"`)
		c.text(x, y+4, colour[0], ` font-size="12" font-weight="600"`, n.text)
		c.printf(`</g>`)
	case label, wait:
		stroke, letters := "#cbd5e1", ink
		if n.class == "guard" {
			stroke, letters = "#fca5a5", danger
		}
		c.box(n, 10, stroke, paper, "")
		c.text(x, y+4, letters, "", n.text)
	}
}

func (c *canvas) card(n *node) {
	x, top, colour := c.x(n), c.y(n)-height(n)/2, colours[n.class]
	outline := ` stroke-width="1.5"`
	if n.task.Kind == flow.KindAsync {
		outline += ` stroke-dasharray="6 3"`
	}
	tip := strings.TrimSuffix(n.text+": "+n.task.Title, ": ")
	if n.mark.Link != "" {
		c.printf(`<a href="%s">`, escape(n.mark.Link))
		defer c.printf(`</a>`)
	}
	c.printf(`<g class="task %s" data-task="%s"><title>%s</title>`, escape(n.class+" "+n.mark.Class), escape(n.text), escape(tip))
	c.box(n, 8, colour[0], colour[1], outline)
	c.text(x, top+19, ink, ` font-size="13" font-weight="600"`, n.text)
	for i, note := range n.lines() {
		letters, attributes := muted, ""
		switch {
		case i == 0:
			letters = colour[0]
		case i == len(n.notes):
			attributes = ` class="note"`
		case i == len(n.notes)-1 && n.task.Compensate != nil:
			attributes = ` class="compensator" data-task="` + escape(n.task.Compensate.Name) + `"`
		}
		c.text(x, top+20+lineHeight*float64(i+1), letters, attributes, note)
	}
	c.corner(n, 1, "count", colours["customer"][0], n.mark.Count)
	c.corner(n, -1, "alert", danger, n.mark.Alert)
	c.printf(`</g>`)
}

func (c *canvas) frame(f *frame) {
	c.printf(`<rect class="guarded" x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="12" fill="none" stroke="%s" stroke-dasharray="4 3"/>`,
		c.x(f.top)+f.left*c.column, c.y(f.top)+8, (f.right-f.left)*c.column, c.y(f.bottom)-c.y(f.top)-16, f.colour())
}

func (f *frame) colour() string {
	if f.guard {
		return "#fca5a5"
	}
	return lineColour
}

func (c *canvas) edge(e edge) {
	colour, corners := lineColour, c.route(e)
	if e.frame != nil {
		colour = e.frame.colour()
	}
	c.line("chain", corners, colour, "")
	if to := e.to.shape; to == card || to == diamond || to == terminal {
		c.arrow(corners, colour)
	}
}

func (c *canvas) jump(j jump, track float64) {
	side, class, caption, colour, dashes := 1.0, "depends-on", "dependsOn", colours["async"][0], ` stroke-dasharray="5 4"`
	if j.reset {
		side, class, caption, colour, dashes = -1, "reset", "reset", colours["customer"][0], ` stroke-dasharray="2 3"`
	}
	// Lines leave a card below its middle and arrive above it, so that one that does both shows both.
	arrival := c.spur(j.to, side, track, -min(7, height(j.to)/2-10))
	slices.Reverse(arrival)
	top, bottom := arrival[0].y, arrival[0].y
	var departures [][]xy
	for _, from := range j.from {
		departures = append(departures, c.spur(from, side, track, 7))
		y := departures[len(departures)-1][len(departures[len(departures)-1])-1].y
		top, bottom = min(top, y), max(bottom, y)
	}
	// The farthest departures run the whole track. The others only reach it, or their dashes would overlap.
	for _, corners := range departures {
		if y := corners[len(corners)-1].y; y == top || y == bottom {
			corners = append(corners, arrival...)
		}
		c.line(class, corners, colour, dashes)
	}
	c.arrow(arrival, colour)
	if middle := (top + bottom) / 2; bottom-top > 64 {
		c.text(track+side*9, middle, colour, fmt.Sprintf(` font-size="10" dy="3" transform="rotate(-90 %.1f %.1f)"`, track+side*9, middle), caption)
	}
}

// line draws level and upright stretches, with round corners.
func (c *canvas) line(class string, corners []xy, colour, attributes string) {
	corners = slices.CompactFunc(slices.Clone(corners), func(a, b xy) bool { return distance(a, b) < 0.01 })
	path := fmt.Appendf(nil, "M%.1f %.1f", corners[0].x, corners[0].y)
	for i := 1; i < len(corners); i++ {
		at, before := corners[i], corners[i-1]
		if i == len(corners)-1 {
			path = fmt.Appendf(path, "L%.1f %.1f", at.x, at.y)
			break
		}
		radius := min(8, distance(at, before)/2, distance(at, corners[i+1])/2)
		in, out := towards(at, before, radius), towards(at, corners[i+1], radius)
		path = fmt.Appendf(path, "L%.1f %.1fQ%.1f %.1f %.1f %.1f", in.x, in.y, at.x, at.y, out.x, out.y)
	}
	c.printf(`<path class="%s" d="%s" fill="none" stroke="%s" stroke-width="1.25"%s/>`, class, path, colour, attributes)
}

// arrow draws a head at the end of a line. A marker would need an id, which two pictures in a page would share.
func (c *canvas) arrow(corners []xy, colour string) {
	tip := corners[len(corners)-1]
	base := towards(tip, corners[len(corners)-2], 8)
	dx, dy := (base.y-tip.y)/2, (tip.x-base.x)/2
	c.printf(`<path class="arrow" d="M%.1f %.1fL%.1f %.1fL%.1f %.1fz" fill="%s"/>`, tip.x, tip.y, base.x+dx, base.y+dy, base.x-dx, base.y-dy, colour)
}

func distance(a, b xy) float64 { return math.Hypot(a.x-b.x, a.y-b.y) }

func towards(from, to xy, length float64) xy {
	share := length / distance(from, to)
	return xy{from.x + (to.x-from.x)*share, from.y + (to.y-from.y)*share}
}
