package diagram_test

import (
	"encoding/xml"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/flow/diagram"
	"github.com/segno-flow/segno/internal/flowgen"
)

func compile(source string) *flow.Plan {
	f, err := flow.Parse("test.flow", []byte(source))
	if err != nil {
		log.Fatal(err)
	}
	plan, err := flow.Compile(f)
	if err != nil {
		log.Fatal(err)
	}
	return plan
}

type box struct {
	X      float64 `xml:"x,attr"`
	Y      float64 `xml:"y,attr"`
	Width  float64 `xml:"width,attr"`
	Height float64 `xml:"height,attr"`
}

func (b box) overlaps(c box) bool {
	return b.X < c.X+c.Width && c.X < b.X+b.Width && b.Y < c.Y+c.Height && c.Y < b.Y+b.Height
}

func (b box) holds(c box) bool {
	return b.X <= c.X && c.X+c.Width <= b.X+b.Width && b.Y <= c.Y && c.Y+c.Height <= b.Y+b.Height
}

type picture struct {
	Boxes  []box `xml:"rect"` // the first is the paper
	Groups []struct {
		Task  string `xml:"data-task,attr"`
		Title string `xml:"title"`
		Box   box    `xml:"rect"`
	} `xml:"g"`
}

func draw(t *testing.T, plan *flow.Plan) (p picture) {
	t.Helper()
	svg := diagram.SVG(plan)
	if err := xml.Unmarshal(svg, &p); err != nil || strings.Contains(string(svg), "NaN") {
		t.Fatalf("%v in the picture of\n%s", err, plan.Flow.Source)
	}
	return p
}

func TestEachTaskHasAPlaceOfItsOwn(t *testing.T) {
	for seed := range uint64(200) {
		plan := compile(flowgen.Source(rand.New(rand.NewPCG(seed, 0))))
		p, chart := draw(t, plan), string(diagram.Mermaid(plan))
		var drawn, want []string
		var boxes []box
		for _, g := range p.Groups {
			if slices.ContainsFunc(boxes, g.Box.overlaps) || g.Box.Width > 0 && !p.Boxes[0].holds(g.Box) {
				t.Fatalf("seed %d: %s overlaps another shape or the edge", seed, g.Title)
			}
			if boxes = append(boxes, g.Box); g.Task != "" {
				drawn = append(drawn, g.Task)
			}
		}
		for _, n := range plan.Nodes[:plan.End] {
			if n.Op == flow.OpTask && strings.Count(chart, `("`+n.Task.Name+"<br>") == 1 {
				want = append(want, n.Task.Name)
			}
		}
		if !slices.Equal(drawn, want) || len(want) == 0 {
			t.Fatalf("seed %d: the SVG has %v, and Mermaid %v", seed, drawn, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const text = `<script>"&]]>|%%{#x;`
	plan := compile(fmt.Sprintf("flow a customer end(title = %q, role = %[1]q) end.decisionBranch(on = `'<b>'`, %[1]q = abort(%[1]q))", text))
	if title := draw(t, plan).Groups[1].Title; title != "end: "+text {
		t.Errorf("the title became %q", title)
	}
	for _, markup := range []string{"<script", "<b>", "]]>", "%%{#"} {
		inSVG := markup[0] != '%' && strings.Contains(string(diagram.SVG(plan)), markup)
		if inSVG || strings.Contains(string(diagram.Mermaid(plan)), markup) {
			t.Errorf("%s got through", markup)
		}
	}
}

func TestLanesAndLoopsAreNamedInBothForms(t *testing.T) {
	plan := compile("flow a customer ask timer day(after = 1d) signal paid race(ask.meanwhile(day.next(resetTo(day))), paid)")
	for _, text := range []string{"the first wins", "meanwhile", "timer · 1d", "resetTo"} {
		if !strings.Contains(string(diagram.SVG(plan)), text) || !strings.Contains(string(diagram.Mermaid(plan)), text) {
			t.Errorf("a form lacks %q", text)
		}
	}
}

func ExampleMermaid() {
	plan := compile("flow shop async pay worker ship pay.onFailure(abort(unpaid)).next(ship, dependsOn = pay)")
	chart, _, _ := strings.Cut(string(diagram.Mermaid(plan)), "  classDef")
	fmt.Print(chart)
	// Output:
	// flowchart TD
	//   n0(["shop"]):::startStep
	//   subgraph n1 [" "]
	//   n2("pay<br>async"):::asyncStep
	//   end
	//   n7(["abort#58; unpaid"]):::abortStep
	//   n8("ship<br>worker"):::workerStep
	//   n9(["end"]):::endStep
	//   n0 --> n2
	//   n1 -->|"on failure"| n7
	//   n2 --> n8
	//   n8 --> n9
	//   n2 -.->|dependsOn| n8
}
