package chart

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/segno-flow/segno/flow"
)

const (
	ink, muted, gridColour = "#171c26", "#596375", "#e2e5eb"

	columns  = 1000 // the plot's own width, which is stretched to that of its place
	readings = 60   // strips that tell their values on hovering
	rowSize  = 18
)

var palette = []string{"#4055d6", "#d9730d", "#12907a", "#b0429b", "#6b7585", "#c0262d"}

// drawing is a chart on its way to SVG. Places across are percentages, and those down are pixels.
type drawing struct {
	Chart
	bytes.Buffer
	from, to  time.Time
	ceiling   float64
	top, plot int
	height    int
}

func (c Chart) draw(leastWidth, mostTicks int) *drawing {
	d := &drawing{Chart: c, plot: cmp.Or(c.Height, 140)}
	d.from, d.to = c.span()
	d.heading()
	d.grid()
	for i, s := range c.Series {
		d.series(i, s)
	}
	d.levelLabels()
	d.axis(mostTicks)
	d.readings()
	for _, m := range c.Marks {
		if x := 100 * d.share(m.At); x >= 0 && x <= 100 {
			d.printf(`<line class="mark" x1="%.2f%%" x2="%.2[1]f%%" y1="%d" y2="%d" stroke="%s" stroke-dasharray="2 3"><title>%s</title></line>`,
				x, d.top, d.top+d.plot, muted, escape(m.Label))
		}
	}
	d.height = d.top + d.plot + rowSize + 2
	d.legend(leastWidth)
	return d
}

func (d *drawing) printf(format string, args ...any) { fmt.Fprintf(&d.Buffer, format+"\n", args...) }

func escape(text string) string {
	var safe strings.Builder
	_ = xml.EscapeText(&safe, []byte(text)) // a builder never fails
	return safe.String()
}

func (d *drawing) share(t time.Time) float64 {
	return float64(t.Sub(d.from)) / float64(d.to.Sub(d.from))
}

func colour(series int) string {
	return fmt.Sprintf(`class="series-%d" color="%s"`, series%len(palette), palette[series%len(palette)])
}

func (s Series) stroke() string {
	if s.Dashed {
		return `stroke="currentColor" stroke-width="1.75" stroke-dasharray="5 3"`
	}
	return `stroke="currentColor" stroke-width="1.75"`
}

// heading leaves room for the label of the highest line.
func (d *drawing) heading() {
	if d.Title != "" {
		d.top += rowSize + 2
		d.printf(`<text class="title" y="13" font-size="14" font-weight="600" fill="%s">%s</text>`, ink, escape(d.Title))
	}
	d.top += rowSize + 4
}

func (d *drawing) legend(width int) {
	for i, x := 0, 0; i < len(d.Series) && len(d.Series) > 1; i++ {
		size := 34 + 13*runewidth.StringWidth(d.Series[i].Name)/2
		if i == 0 || x+size > width {
			x, d.height = 0, d.height+rowSize+2
		}
		d.printf(`<path %s d="M%d %dh14" %s/>`, colour(i), x, d.height-9, d.Series[i].stroke())
		d.printf(`<text x="%d" y="%d" font-size="12" fill="%s">%s</text>`, x+19, d.height-5, muted, escape(d.Series[i].Name))
		x += size
	}
}

func (d *drawing) grid() {
	step, count := d.levels()
	d.ceiling = step * float64(count)
	for i := range count + 1 {
		y := d.top + d.plot - d.plot*i/count
		d.printf(`<line class="grid" x2="100%%" y1="%d.5" y2="%[1]d.5" stroke="%s"/>`, y, gridColour)
	}
}

// levelLabels lie above the lines, with a rim that keeps them readable.
func (d *drawing) levelLabels() {
	step, count := d.levels()
	for i := 1; i <= count; i++ {
		d.printf(`<text class="level" y="%d" fill="%s" stroke="#ffffff" stroke-width="4" stroke-linejoin="round" paint-order="stroke">%s</text>`,
			d.top+d.plot-d.plot*i/count-4, muted, escape(d.format(step*float64(i))))
	}
}

func (d *drawing) series(number int, s Series) {
	d.printf(`<svg %s y="%d" width="100%%" height="%d" viewBox="0 0 %d %[3]d" preserveAspectRatio="none" overflow="visible">`,
		colour(number), d.top, d.plot, columns)
	for points := s.between(d.from, d.to.Add(1)); len(points) > 0; {
		end := slices.IndexFunc(points, Point.isGap)
		if end < 0 {
			end = len(points)
		}
		if end > 0 {
			d.stretch(s, d.thinned(points[:end]))
		}
		points = points[min(end+1, len(points)):]
	}
	d.printf(`</svg>`)
}

// thinned keeps the lowest, the highest and the last point of each column, which looks the same as keeping all.
func (d *drawing) thinned(points []Point) (kept []Point) {
	column := func(p Point) int { return int(columns * d.share(p.At)) }
	for len(points) > 0 {
		low, high, n := 0, 0, 1
		for ; n < len(points) && column(points[n]) == column(points[0]); n++ {
			if points[n].Value < points[low].Value {
				low = n
			} else if points[n].Value > points[high].Value {
				high = n
			}
		}
		for _, i := range slices.Compact([]int{min(low, high), max(low, high), n - 1}) {
			kept = append(kept, points[i])
		}
		points = points[n:]
	}
	return kept
}

func (d *drawing) stretch(s Series, points []Point) {
	var path []byte
	for i, p := range points {
		format := "L%.1f %.1f"
		if i == 0 {
			format = "M%.1f %.1fh0" // which shows a lone point as a dot
		} else if s.Steps {
			format = "H%.1fV%.1f"
		}
		path = fmt.Appendf(path, format, columns*d.share(p.At), float64(d.plot)*(1-max(p.Value, 0)/d.ceiling))
	}
	if s.Filled {
		d.printf(`<path d="%sV%dH%.1fz" fill="currentColor" fill-opacity=".12"/>`, path, d.plot, columns*d.share(points[0].At))
	}
	d.printf(`<path d="%s" fill="none" %s stroke-linejoin="round" stroke-linecap="round" vector-effect="non-scaling-stroke"/>`, path, s.stroke())
}

// axis labels times in UTC, which a page's script turns into the reader's zone.
func (d *drawing) axis(mostTicks int) {
	distance := tickDistance(d.to.Sub(d.from), mostTicks)
	unit, layout := "minute", "15:04"
	if distance < time.Minute {
		unit, layout = "second", time.TimeOnly
	} else if distance >= day {
		unit, layout = "day", "Jan 2"
	}
	at := d.from
	if !d.Elapsed {
		at = d.from.Add(distance - 1).Truncate(distance).UTC()
	}
	for ; !at.After(d.to); at = at.Add(distance) {
		x, anchor := 100*d.share(at), "middle"
		if x < 4 {
			anchor = "start"
		} else if x > 96 {
			anchor = "end"
		}
		label, attributes := flow.FormatDuration(at.Sub(d.from)), ""
		if !d.Elapsed {
			label, attributes = at.Format(layout), fmt.Sprintf(` datetime="%s" data-as="%s"`, at.Format(time.RFC3339), unit)
		}
		d.printf(`<text x="%.2f%%" y="%d" text-anchor="%s" fill="%s"%s>%s</text>`, x, d.top+d.plot+rowSize-2, anchor, muted, attributes, label)
	}
}

func (d *drawing) readings() {
	width := d.to.Sub(d.from)/readings + 1
	for i := range readings {
		var values []string
		from := d.from.Add(time.Duration(i) * width)
		for _, s := range d.Series {
			within := Series{Points: s.between(from, from.Add(width))}
			if _, exists := within.last(); exists {
				values = append(values, s.Name+": "+d.format(within.peak()))
			}
		}
		if len(values) > 0 {
			d.printf(`<rect class="reading" x="%.2f%%" y="%d" width="%.2f%%" height="%d" fill-opacity="0"><title>%s</title></rect>`,
				100.0*float64(i)/readings, d.top, 100.0/readings, d.plot, escape(strings.Join(values, "\n")))
		}
	}
}
