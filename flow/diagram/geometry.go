package diagram

import (
	"cmp"
	"slices"
)

// Sizes in pixels. Widths of text are estimates, on the wide side of common fonts.
const (
	padding     = 24.0
	rowGap      = 28.0
	columnGap   = 40.0
	trackGap    = 20.0
	lineHeight  = 15.0
	boldCell    = 8.0
	smallCell   = 6.2
	capitalCell = 8.0
)

// geometry gives the grid its pixels.
type geometry struct {
	column      float64   // the distance between two
	tops        []float64 // of each row, and of the space below the last
	left, right float64
	reach       [2][]float64 // how far each row is taken, to the left and to the right
	outermost   [][2]float64 // the centres of each row's first and last shape
}

func newGeometry(g *graph) *geometry {
	m := &geometry{column: 130 + columnGap}
	var heights []float64
	for _, n := range g.nodes {
		for len(heights) <= n.row {
			heights = append(heights, 0)
		}
		heights[n.row] = max(heights[n.row], height(n))
		m.column = max(m.column, textWidth(n)+columnGap)
	}
	m.tops = []float64{padding}
	for row, h := range heights {
		m.tops = append(m.tops, m.tops[row]+h+rowGap)
	}
	left, right := extent(g.nodes)
	m.left, m.right = left*m.column, right*m.column

	m.measureReach(g)
	m.outermost = slices.Repeat([][2]float64{{m.right, m.left}}, len(heights))
	for _, n := range g.nodes {
		ends := &m.outermost[n.row]
		if n.shape != point {
			ends[0], ends[1] = min(ends[0], m.x(n)), max(ends[1], m.x(n))
		}
	}
	return m
}

func height(n *node) float64 {
	switch n.shape {
	case card:
		return 31 + lineHeight*float64(len(n.lines()))
	case diamond, terminal:
		return 30
	case label, wait:
		return 20
	case point:
		return 0
	default:
		return 6
	}
}

// textWidth is that of a node's shape if it only has to hold its text.
func textWidth(n *node) float64 {
	size := func(text string) float64 { return float64(cells.StringWidth(shorten(text))) }
	switch n.shape {
	case card:
		width := size(n.text) * boldCell
		for _, note := range n.lines() {
			width = max(width, size(note)*smallCell)
		}
		return width + 20
	case label, wait:
		return size(n.text)*capitalCell + 14
	case diamond, terminal:
		return size(n.text)*7.4 + 34
	default:
		return 0
	}
}

func (m *geometry) width(n *node) float64 {
	switch n.shape {
	case card:
		return m.column - columnGap
	case bar:
		return n.span * m.column
	default:
		return textWidth(n)
	}
}

func (m *geometry) x(n *node) float64 { return n.column * m.column }

func (m *geometry) y(n *node) float64 { return (m.tops[n.row] + m.tops[n.row+1] - rowGap) / 2 }

type xy struct{ x, y float64 }

// route returns the corners of a line of the chain.
func (m *geometry) route(e edge) []xy {
	from := xy{m.x(e.from), m.y(e.from) + height(e.from)/2}
	to := xy{m.x(e.to), m.y(e.to) - height(e.to)/2}
	switch {
	case e.frame != nil:
		return []xy{{from.x + e.frame.right*m.column, m.y(e.to)}, {to.x - m.width(e.to)/2, m.y(e.to)}}
	case e.from.shape == bar && e.from.class == "fork":
		return []xy{{to.x, from.y}, to}
	case e.from.shape == diamond:
		between := m.tops[e.to.row] - rowGap/2
		return []xy{from, {from.x, between}, {to.x, between}, to}
	case e.to.shape == junction || e.to.shape == point:
		return []xy{from, {from.x, m.y(e.to)}, {to.x, m.y(e.to)}}
	default:
		return []xy{from, {from.x, to.y}}
	}
}

// spur returns the corners from a node's side to a track. Where other shapes are in the way, it goes through the
// gap below the row. side is -1 for the left and 1 for the right.
func (m *geometry) spur(n *node, side, track, offset float64) []xy {
	start := xy{m.x(n) + side*m.width(n)/2, m.y(n) + offset}
	if ends := m.outermost[n.row]; side < 0 && m.x(n) <= ends[0] || side > 0 && m.x(n) >= ends[1] {
		return []xy{start, {track, start.y}}
	}
	gutter, below := start.x+side*(15-offset/2), m.tops[n.row+1]-rowGap/2+5+offset/3
	return []xy{start, {gutter, start.y}, {gutter, below}, {track, below}}
}

// tracks gives each jump a vertical line beside the diagram, shorter ones nearer: resets on the left, the others on
// the right. It widens the geometry to hold them.
func (m *geometry) tracks(jumps []jump) []float64 {
	type stretch struct{ jump, first, last int }
	stretches := make([]stretch, len(jumps))
	for i, j := range jumps {
		s := stretch{i, j.to.row, j.to.row}
		for _, from := range j.from {
			s.first, s.last = min(s.first, from.row), max(s.last, from.row)
		}
		stretches[i] = s
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.last-a.first, b.last-b.first) })
	tracks := make([]float64, len(jumps))
	for _, s := range stretches {
		side, rows := 1.0, m.reach[1][s.first:s.last+1]
		if jumps[s.jump].reset {
			side, rows = -1, m.reach[0][s.first:s.last+1]
		}
		distance := slices.Max(rows) + trackGap/2
		for i := range rows {
			rows[i] = distance + trackGap/2
		}
		tracks[s.jump] = side * distance
		m.left, m.right = min(m.left, tracks[s.jump]), max(m.right, tracks[s.jump])
	}
	return tracks
}

// measureReach finds how far the shapes and lines of each row go to either side.
func (m *geometry) measureReach(g *graph) {
	m.reach = [2][]float64{make([]float64, len(m.tops)), make([]float64, len(m.tops))}
	cover := func(first, last int, left, right float64) {
		for row := first; row <= last; row++ {
			m.reach[0][row], m.reach[1][row] = max(m.reach[0][row], -left*m.column), max(m.reach[1][row], right*m.column)
		}
	}
	for i, n := range g.nodes {
		left, right := extent(g.nodes[i : i+1])
		cover(n.row, n.row, left, right)
	}
	for _, e := range g.edges {
		cover(e.from.row, e.to.row, e.from.column, e.from.column)
	}
	for _, f := range g.frames {
		cover(f.top.row, f.bottom.row, f.top.column+f.left, f.top.column+f.right)
	}
}
