package flow

import (
	"maps"
	"slices"
	"strconv"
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

// Help is what a page says below a customer task's title.
func Help(text string) Option { return func(t *Task) { t.Help = text } }

// Progress is what the customer's page says while others are working on a task.
func Progress(text string) Option { return func(t *Task) { t.Progress = text } }

// Ask gives a customer task a form that only pages hold to: through the API, any answer goes.
func Ask(fields ...Field) Option {
	return func(t *Task) { t.Ask = &Form{Fields: slices.Clone(fields)} }
}

// NotBy keeps a task of staff from whoever did one of the others.
func NotBy(others ...Task) Option { return func(t *Task) { t.NotBy = refs(others) } }

// IsCustomers reports whether the customer does the task, and not staff or a system.
func (t *Task) IsCustomers() bool { return t.Kind == KindCustomer && t.Role == "" }

// withPeople adds the options of a task that concern people and their pages.
func (r *reader) withPeople(task *Task, known options) options {
	known["help"] = r.textInto(&task.Help)
	known["progress"] = r.textInto(&task.Progress)
	known["ask"] = func(t *term) { task.Ask = &Form{Fields: r.fields(t)} }
	known["notBy"] = r.refsInto(&task.NotBy)
	return known
}

func (r *reader) page(at Pos, owner string, args []argument) {
	if r.flow.Page != nil {
		r.add(at, "put all its options in one", "the flow has %s twice", owner)
	}
	page := &Page{Pos: at}
	r.flow.Page = page
	r.apply(args, owner, options{
		"title":       r.textInto(&page.Title),
		"help":        r.textInto(&page.Help),
		"publicStart": func(t *term) { page.PublicStart = r.boolean(t) },
		"startsPerMinute": func(t *term) {
			if page.StartsPerMinute, _ = strconv.Atoi(t.text); page.StartsPerMinute < 1 || t.shape != word || !t.plain() {
				r.add(t.pos, "write it like startsPerMinute = 100", "startsPerMinute must be a whole number above 0, not %s", t.token)
			}
		},
		"endings": func(t *term) { page.Endings = r.endings(t) },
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

// checkPeople judges the options that withPeople reads.
func (c *checker) checkPeople(t *Task) {
	c.checkText(t.place("help"), "a help text", t.Help, maxText)
	c.checkText(t.place("progress"), "a progress text", t.Progress, maxText)
	refuse := func(given bool, option, hint string) {
		if given {
			c.add(t.place(option), hint, "%s can't have %s", t.Name, option)
		}
	}
	refuse(t.Help != "" && t.Kind != KindCustomer, "help", "help is for customer tasks; progress is what the customer reads meanwhile")
	refuse(t.Progress != "" && t.IsCustomers(), "progress", "progress is for what others do while the customer waits")
	refuse(t.Ask != nil && (t.Kind != KindCustomer || t.Form != nil), "ask", "ask is for a customer task that has no form")
	refuse(len(t.NotBy) > 0 && t.Role == "", "notBy", "notBy is for the tasks of staff, which have a role")
	if t.Ask != nil {
		(&formChecker{checker: c, task: t}).checkFields(t.Ask.Fields, 0)
	}
	for _, other := range t.NotBy {
		switch {
		case !c.known(other):
		case other.Name == t.Name:
			c.add(other.Pos, "name another task", "the notBy of %s names that task itself", t.Name)
		case c.tasks[other.Name].Kind != KindCustomer:
			c.add(other.Pos, "name a task that a person does", "no person does %s, which is a %s task", other.Name, c.tasks[other.Name].Kind)
		}
	}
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
		if s.Kind == StepFinish && s.Text != "" && !slices.Contains(endings, s.Text) {
			endings = append(endings, s.Text)
		}
	})
	for _, name := range slices.Sorted(maps.Keys(page.Endings)) {
		if c.checkText(page.Pos, "the text of an ending", page.Endings[name], maxText); !slices.Contains(endings, name) {
			c.add(page.Pos, c.suggest(name, slices.Values(endings), "its endings are "+enumerate(endings, "and")), "the flow has no ending %s", brief(name))
		}
	}
}

// linkPeople fills in notBy, which holds whichever of two tasks is done first.
func (b *planner) linkPeople() {
	for id := range NodeID(len(b.Nodes)) {
		if task := b.Nodes[id].Task; task != nil {
			b.HasStaff = b.HasStaff || task.Role != ""
			b.Nodes[id].NotBy = b.resolve(task.NotBy)
			for _, other := range b.Nodes[id].NotBy {
				b.Nodes[other].Bars = append(b.Nodes[other].Bars, id)
			}
		}
	}
}

// peopleJSON is a part of a task's JSON form.
type peopleJSON struct {
	Help     string       `json:"help,omitzero"`
	Progress string       `json:"progress,omitzero"`
	Ask      *[]fieldJSON `json:"ask,omitzero"`
	NotBy    []string     `json:"notBy,omitzero"`
}

func peopleToJSON(t *Task) peopleJSON {
	out := peopleJSON{Help: t.Help, Progress: t.Progress, NotBy: names(t.NotBy)}
	if t.Ask != nil {
		out.Ask = new(convert(t.Ask.Fields, fieldToJSON))
	}
	return out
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
