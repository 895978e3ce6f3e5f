package portal

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/desk"
	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/internal/webform"
	"github.com/segno-flow/segno/protocol"
)

// sheet is one task as a page puts it to a person.
type sheet struct {
	aim
	protocol.Task
	Title  string
	Shows  *webform.Value
	Note   *webform.Value
	Form   *webform.Form
	Files  *shelf
	Action string
	Submit string

	question desk.Question
}

// sheet returns a task of a run that the viewer has read, with its latest answer filled in.
func (p *portal) sheet(r *pages.Request, run *protocol.Run, name string) (*sheet, error) {
	q, err := p.Desk.Question(r.Context(), run, name)
	if err != nil {
		return nil, err
	}
	task := run.Tasks[name]
	answer := task.Previous
	if task.Status == protocol.TaskDone {
		answer = task.Output
	}
	return &sheet{
		aim: aim{run.ID, name, task.Revision}, Task: task, Title: titleOf(name, q.Title), question: q,
		Note: webform.Describe(task.Note, nil), Shows: webform.Describe(task.Input, q.Shown), Form: webform.Filled(q.Form, answer),
	}, nil
}

const (
	maxPost     = 256 << 20 // with its files
	postTimeout = 15 * time.Minute
)

// take fills the sheet with what was posted. It returns the answer, or nil if the person is to see the form again.
func (p *portal) take(r *pages.Request, s *sheet) (protocol.JSON, error) {
	post := post{values: url.Values{}, faults: map[string]string{}, room: protocol.MaxPayload}
	if parts, err := r.MultipartReader(); err == nil {
		_ = http.NewResponseController(r.Writer).SetReadDeadline(time.Now().Add(postTimeout))
		upload := func(part *multipart.Part) (*protocol.DataInfo, error) {
			return p.Desk.Upload(r.Context(), s.Run, part.FileName(), part)
		}
		if err := post.read(parts, upload); err != nil {
			return nil, err
		}
	} else {
		r.Body = http.MaxBytesReader(r.Writer, r.Body, pages.DefaultMaxBody)
		if err := r.ReadForm(); err != nil {
			return nil, err
		}
		post.values = r.PostForm
	}
	form, submitted, err := webform.Posted(s.question.Form, post.values)
	if err != nil {
		return nil, err
	}
	s.Form = form
	for name, fault := range post.faults {
		form.Refuse(name, fault)
	}
	if !submitted {
		return nil, nil
	}
	answer, _ := form.Answer()
	return answer, nil
}

// status is that of a page that shows the sheet.
func (s *sheet) status() int {
	if s != nil && (s.Form.Error != "" || len(s.Form.Faults()) > 0) {
		return http.StatusUnprocessableEntity
	}
	return http.StatusOK
}

// keep puts a refusal above the form, so that what was typed isn't lost. It returns any other error.
func (s *sheet) keep(err error) error {
	refusal, refused := errors.AsType[*protocol.Error](err)
	switch {
	case !refused:
		return err
	case protocol.Temporary(err) && refusal.Kind != protocol.Overloaded: // which has done nothing
		s.Form.Error = "We can't tell whether your answer has arrived. Please send it again in a moment."
	default:
		s.Form.Error = refusal.Detail
	}
	return nil
}

// post is a form with files, each of which is stored as it arrives and stands for its reference.
type post struct {
	values url.Values
	faults map[string]string // by control
	room   int64
}

var errTooMuchText = protocol.Errorf(protocol.TooLarge, "The form has more than %d MiB of text.", protocol.MaxPayload>>20)

func (p *post) read(parts *multipart.Reader, upload func(*multipart.Part) (*protocol.DataInfo, error)) error {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a form that broke off
			return nil
		}
		if err == nil {
			err = p.add(part, upload)
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, protocol.TooLarge) {
			return err
		} else if err != nil {
			return protocol.Errorf(protocol.Malformed, "The form broke off, and was not taken. Go back, and send it again.")
		}
	}
}

func (p *post) add(part *multipart.Part, upload func(*multipart.Part) (*protocol.DataInfo, error)) error {
	const leastCost = 64 // of a part, so that empty ones are bounded too
	name := part.FormName()
	if p.room -= leastCost + int64(len(name)); p.room < 0 {
		return errTooMuchText
	}
	control, isUpload := strings.CutSuffix(name, webform.UploadSuffix)
	if !isUpload {
		text, err := io.ReadAll(io.LimitReader(part, p.room+1))
		p.values.Add(name, string(text))
		if p.room -= int64(len(text)); p.room < 0 {
			return errTooMuchText
		}
		return err
	}
	if part.FileName() == "" { // no file was chosen
		return nil
	}
	switch info, err := upload(part); {
	case err == nil:
		p.values.Add(name, info.Ref.String())
	case errors.Is(err, protocol.TooLarge):
		p.faults[control] = part.FileName() + " was not taken: " + err.Error()
	default:
		p.faults[control] = part.FileName() + " could not be stored. Please try again later."
	}
	return nil
}
