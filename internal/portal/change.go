package portal

import (
	"errors"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/desk"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/webform"
	"github.com/segno-flow/segno/protocol"
)

// change is the dot of the page on which a customer changes an answer.
type change struct {
	Journey  *protocol.Journey
	Sheet    *sheet
	Asks     bool           // the new answer is given here; otherwise the task opens again
	Old      *webform.Value // if not
	Again    []string       // the titles of the tasks that will be asked again
	Reverses []string
	Back     string
}

// changeAsked returns nil if the change is not allowed now.
func (v *visit) changeAsked() (*change, error) {
	a, _ := aimOf(v.Request) // no run has the id of a failure
	run := v.runAt(a.Run)
	offer := desk.Offer(run, "reset", a.Name)
	if offer == nil || offer.Revision != a.Revision {
		return nil, nil
	}
	s, err := v.sheetAt(a)
	if err != nil {
		return nil, err
	}
	// What a task shows is worked out as it opens, and nobody should answer without seeing it.
	c := &change{Journey: v.family[0].Journey, Sheet: s, Reverses: offer.Reverses, Back: v.here()}
	c.Asks = len(s.question.Form.Fields) > 0 && s.question.Input == nil && s.Items == nil && s.question.IsCustomers()
	s.aim, s.Action, s.Submit = a, a.action(v.base, "change"), "Change my answer"
	if _, own := run.Tasks[a.Name]; !own {
		s.Title = titleOf(a.Name, "")
	}
	if !c.Asks {
		c.Old, s.Submit = webform.Describe(s.Output, s.question.Form), "Go back to this step"
		s.Form = webform.Filled(&flow.Form{}, nil)
	}
	for _, name := range offer.Undoes {
		c.Again = append(c.Again, titleOf(name, run.Tasks[name].Title))
	}
	return c, nil
}

func (c *change) page() *pages.Page {
	return &pages.Page{Title: "Change: " + c.Sheet.Title + " · " + c.Journey.Title, View: changeView, Data: c, Plain: true, Status: c.Sheet.status()}
}

func (v *visit) offerChange() (*pages.Page, error) {
	c, err := v.changeAsked()
	if c == nil {
		return pages.Redirect(v.here()), err
	}
	return c.page(), nil
}

func (v *visit) change() (*pages.Page, error) {
	c, err := v.changeAsked()
	if c == nil {
		return v.moved(), err
	}
	req := protocol.ResetRequest{Run: c.Sheet.Run, To: c.Sheet.Name, Revision: c.Sheet.aim.Revision}
	if c.Asks {
		if req.Output, err = v.take(v.Request, c.Sheet); req.Output == nil {
			return c.page(), c.Sheet.keep(err)
		}
	}
	switch _, err := v.Desk.Reset(v.Context(), req); {
	case err == nil:
		return pages.Redirect(v.here()), nil
	case errors.Is(err, protocol.Conflict):
		return v.moved(), nil
	default:
		return c.page(), c.Sheet.keep(err)
	}
}
