package portal

import (
	"errors"
	"net/http"
	"slices"

	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

// duty is a request about one task of staff, and the dot of its page.
type duty struct {
	portal  *portal
	request *pages.Request
	asked   aim

	Run     *protocol.Run
	Sheet   *sheet
	Alert   string
	To      pages.Field
	MayWork bool
	IsMine  bool
	Barred  bool
}

func (p *portal) onDuty(serve func(*duty) (*pages.Page, error)) func(*pages.Request) (*pages.Page, error) {
	return func(r *pages.Request) (_ *pages.Page, err error) {
		d := &duty{portal: p, request: r, To: pages.Field{Name: "to", Label: "Give it to", Help: "The name with which they log in", Required: true}}
		if d.asked, err = aimOf(r); err == nil {
			err = d.read()
		}
		if err != nil {
			return nil, err
		}
		return serve(d)
	}
}

func (d *duty) read() (err error) {
	if d.Run, err = d.portal.Desk.Run(d.request.Context(), d.asked.Run, 0); err != nil {
		return err
	}
	task, who := d.Run.Tasks[d.asked.Name], d.request.Viewer()
	if task.Role == "" || task.Items != nil {
		return protocol.Errorf(protocol.NotFound, "This run has no such task for you.")
	}
	if d.Sheet, err = d.portal.sheet(d.request, d.Run, d.asked.Name); err != nil {
		return err
	}
	d.Sheet.Files = d.portal.shelf(d.request, inboxPath, d.Run.ID)
	d.Sheet.Action, d.Sheet.Submit = d.Action("complete"), "Complete"
	d.MayWork = task.Status == protocol.TaskOpen && who.HasStaffRole(task.Role)
	d.IsMine, d.Barred = d.MayWork && task.Assignee == who.Name, slices.Contains(task.NotBy, who.Name)
	return nil
}

// Action returns the address of something done to the task as the page shows it.
func (d *duty) Action(do string) string { return d.Sheet.action(inboxPath, do) }

func (d *duty) page() (*pages.Page, error) {
	page := &pages.Page{Title: d.Sheet.Title, View: dutyView, Data: d, Status: d.Sheet.status(), Follow: []protocol.RunID{d.Run.ID}}
	if d.Alert != "" || d.To.Error != "" {
		page.Status = http.StatusConflict // and no update takes the message away
	} else {
		page.LiveURL = inboxPath + d.asked.path()
	}
	return page, nil
}

// refused shows the task as it is now, with why nothing was done.
func (d *duty) refused(why string) (*pages.Page, error) {
	if err := d.read(); err != nil {
		return nil, err
	}
	d.Alert = why
	return d.page()
}

func (d *duty) assign(do protocol.Assignment) (*pages.Page, error) {
	if err := d.request.ReadForm(); err != nil {
		return nil, err
	}
	form, a := d.request.PostForm, d.asked
	_, err := d.portal.Desk.Assign(d.request.Context(),
		protocol.AssignRequest{Run: a.Run, Task: a.Name, Revision: a.Revision, Do: do, To: form.Get("to"), From: form.Get("from")})
	switch {
	case err == nil && do == protocol.ClaimTask:
		return pages.Redirect(inboxPath + a.path()), nil
	case err == nil:
		return pages.Redirect(inboxPath), nil
	case protocol.Temporary(err):
		return nil, err
	case do == protocol.ReassignTask && !errors.Is(err, protocol.Conflict):
		d.To.Value, d.To.Error = form.Get("to"), err.Error()
		return d.page()
	}
	return d.refused(err.Error())
}

func (d *duty) complete() (*pages.Page, error) {
	s, a := d.Sheet, d.asked
	answer, err := d.portal.take(d.request, s)
	isCurrent := d.IsMine && s.aim == a
	if answer != nil && (isCurrent || s.Status == protocol.TaskDone) { // a form that is sent twice is a success
		_, err = d.portal.Desk.Complete(d.request.Context(), protocol.CompleteRequest{Run: a.Run, Task: a.Name, Revision: a.Revision, Output: answer})
		if err == nil {
			return pages.Redirect(inboxPath + "?done"), nil
		}
	}
	if !isCurrent || errors.Is(err, protocol.Conflict) {
		return d.refused("Your answer was not taken: the task was reassigned, reset or settled after your page was loaded.")
	}
	if err := s.keep(err); err != nil {
		return nil, err
	}
	return d.page()
}
