package flow

import (
	"maps"
	"slices"
)

// Page says how a flow presents itself to its customers.
type Page struct {
	Title       string `json:"title,omitzero"`
	Help        string `json:"help,omitzero"`
	PublicStart bool   `json:"publicStart,omitzero"` // anyone may start a run, on a page that needs no token
	// StartsPerMinute limits the public starts on each node; DefaultStartsPerMinute by default.
	StartsPerMinute int               `json:"startsPerMinute,omitzero"`
	Endings         map[string]string `json:"endings,omitzero"` // the last words, by the outcome of finish or the run's status

	Pos Pos `json:"-"`
}

// DefaultStartsPerMinute is the limit of a public start page that doesn't say otherwise.
const DefaultStartsPerMinute = 60

// ConfigurePage sets how the flow presents itself to its customers.
func (f *Flow) ConfigurePage(page Page) *Flow {
	f.Page = &page
	return f
}

func (r *reader) page(at Pos, owner string, args []argument) {
	if r.flow.Page != nil {
		r.add(at, "put all its options in one", "the flow has %s twice", owner)
	}
	page := &Page{Pos: at}
	r.flow.Page = page
	r.apply(args, owner, options{
		"title":           r.textInto(&page.Title),
		"help":            r.textInto(&page.Help),
		"publicStart":     func(t *term) { page.PublicStart = r.boolean(t) },
		"startsPerMinute": r.countInto(&page.StartsPerMinute, "startsPerMinute"),
		"endings":         func(t *term) { page.Endings = r.endings(t) },
	})
}

func (r *reader) endings(t *term) map[string]string {
	const example = `write it like {completed: "Thank you.", DECLINED: "We are sorry."}`
	if t.shape != object || !t.plain() {
		r.mismatch(t, "the texts of the endings", example)
		return nil
	}
	texts := map[string]string{}
	for i := range t.items {
		item := &t.items[i]
		if _, twice := texts[item.key.text]; twice || !item.keyed() {
			r.add(item.value.pos, example, "each ending needs a name of its own")
			continue
		}
		texts[item.key.text] = r.text(&item.value)
	}
	return texts
}

func (c *checker) checkPage() {
	page := c.flow.Page
	if page == nil {
		return
	}
	c.checkText(page.Pos, "a title", page.Title, maxText)
	c.checkText(page.Pos, "a help text", page.Help, maxText)
	if page.StartsPerMinute != 0 && !page.PublicStart || page.StartsPerMinute < 0 {
		c.add(page.Pos, "it is a number above 0, and goes with publicStart = true", "the flow can't have this startsPerMinute")
	}
	endings := []string{"completed", "failed", "cancelled"}
	c.flow.Chain.walk(func(s *Step) {
		if s.Kind == StepFinish && s.Text != "" {
			endings = append(endings, s.Text)
		}
	})
	slices.Sort(endings)
	endings = slices.Compact(endings)
	for _, name := range slices.Sorted(maps.Keys(page.Endings)) {
		c.checkText(page.Pos, "the text of an ending", page.Endings[name], maxText)
		if _, known := slices.BinarySearch(endings, name); !known {
			c.add(page.Pos, c.suggest(name, slices.Values(endings), "its endings are "+enumerate(endings, "and")), "the flow has no ending %s", brief(name))
		}
	}
}

// PageForm returns what a page asks for a customer task: its form, or else its ask, or else the labels of the
// decision that chooses by its outcome. A task with none of these has a form without fields.
func (p *Plan) PageForm(id NodeID) *Form {
	switch task := p.Nodes[id].Task; {
	case task.Form != nil:
		return task.Form
	case task.Ask != nil:
		return task.Ask
	}
	for i := id + 1; i < p.End; i++ {
		n := &p.Nodes[i]
		if n.Op != OpDecision || n.Step.On != nil || !p.ChoosesBy(i, id) {
			continue
		}
		outcome := Choice("outcome").Labelled("Your choice", "")
		for _, branch := range n.Step.Branches {
			if !branch.Else {
				outcome.Choices = append(outcome.Choices, branch.Label)
			}
		}
		outcome.Optional = hasElse(n.Step)
		return &Form{Fields: []Field{outcome}}
	}
	return &Form{}
}
