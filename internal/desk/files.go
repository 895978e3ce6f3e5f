package desk

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/webform"
	"github.com/segno-flow/segno/protocol"
)

// The limits of what people upload.
const (
	MaxUpload   = 25 << 20 // bytes in a file
	mostUploads = 100      // by one person to one journey
	longestName = 200
)

// ErrFileTooLarge refuses an upload past [MaxUpload].
var ErrFileTooLarge = protocol.Errorf(protocol.TooLarge, "a file may have up to %d MiB", MaxUpload>>20)

// Upload stores a file for an answer in a run, which must be asking the caller for one.
func (d *Desk) Upload(ctx context.Context, id protocol.RunID, name string, content io.Reader) (*protocol.DataInfo, error) {
	who := auth.From(ctx)
	underWay, done := d.uploading.enter(uploader{who.Name, who.Run})
	defer done()
	root, view, err := d.filesOf(ctx, id)
	if err != nil {
		return nil, err
	}
	if !d.asksForFile(ctx, view) {
		return nil, conflict("no task is asking you for a file")
	}
	if own := slices.DeleteFunc(slices.Clone(root.Uploads), func(u protocol.Upload) bool { return u.By != who.Name }); len(own)+underWay > mostUploads {
		return nil, protocol.Errorf(protocol.TooLarge, "you have reached the limit of %d files", mostUploads)
	}
	info, err := d.data.PutData(ctx, bounded{http.MaxBytesReader(nil, io.NopCloser(content), MaxUpload)})
	if err == nil {
		_, err = d.engine.Attach(ctx, root.ID, protocol.Upload{DataInfo: *info, Name: fileName(name), By: who.Name})
	}
	return info, discreet(err)
}

// uploading counts the uploads that are under way, so that many at once can't pass the limit.
type uploading struct {
	lock  sync.Mutex
	count map[uploader]int
}

type uploader struct {
	name string
	link protocol.RunID
}

func (u *uploading) enter(who uploader) (underWay int, done func()) {
	add := func(n int) int {
		u.lock.Lock()
		defer u.lock.Unlock()
		if u.count[who] += n; u.count[who] == 0 {
			delete(u.count, who)
		}
		return u.count[who]
	}
	return add(1), func() { add(-1) }
}

// bounded words the error of its limit.
type bounded struct{ io.Reader }

func (b bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if excess, is := errors.AsType[*http.MaxBytesError](err); is && excess.Limit == MaxUpload {
		err = ErrFileTooLarge
	}
	return n, err
}

// fileName keeps the end of a long name, which says what kind of file it is, and drops what could disguise that.
func fileName(given string) string {
	letters := slices.DeleteFunc([]rune(given[strings.LastIndexAny(given, `/\`)+1:]), func(r rune) bool { return !unicode.IsGraphic(r) })
	return string(letters[max(len(letters)-longestName, 0):])
}

// filesOf returns the whole of the run that has a journey's uploads, and the caller's view of a run in that journey.
// A link's is always that of its own run.
func (d *Desk) filesOf(ctx context.Context, id protocol.RunID) (root, view *protocol.Run, err error) {
	if who := auth.From(ctx); who.Is(auth.Link) {
		id = who.Run
	}
	root, err = d.reach(ctx, id)
	if view, err = d.show(ctx, root, err); err == nil && rootOf(root) != id {
		root, err = d.engine.Run(ctx, rootOf(root), 0)
	}
	return root, view, discreet(err)
}

func (d *Desk) asksForFile(ctx context.Context, view *protocol.Run) bool {
	who := auth.From(ctx)
	for _, run := range Family(view) {
		for _, action := range run.Actions {
			q, err := d.Question(ctx, run, action.Task)
			if err == nil && webform.TakesFiles(q.Form) && (who.Is(auth.Link) || who.HasStaffRole(q.Role)) {
				return true
			}
		}
	}
	return false
}

// Files lists the files of a run that the caller has uploaded or is shown, with the name and size of the uploaded.
func (d *Desk) Files(ctx context.Context, id protocol.RunID) (map[protocol.DataRef]protocol.Upload, error) {
	root, view, err := d.filesOf(ctx, id)
	if err != nil {
		return nil, err
	}
	files := map[protocol.DataRef]protocol.Upload{}
	for _, run := range Family(view) {
		for _, task := range run.Tasks {
			if task.Kind != string(flow.KindCustomer) {
				continue
			}
			for _, ref := range slices.Concat(webform.Files(task.Input), webform.Files(task.Output), webform.Files(task.Previous)) {
				files[ref] = protocol.Upload{DataInfo: protocol.DataInfo{Ref: ref}}
			}
		}
	}
	for _, file := range root.Uploads {
		if _, shown := files[file.Ref]; shown || file.By == auth.From(ctx).Name {
			files[file.Ref] = file
		}
	}
	return files, nil
}

// Download opens one of the [Desk.Files].
func (d *Desk) Download(ctx context.Context, id protocol.RunID, ref protocol.DataRef) (data *protocol.Data, name string, err error) {
	files, err := d.Files(ctx, id)
	if err != nil {
		return nil, "", err
	}
	file, theirs := files[ref]
	if !theirs {
		return nil, "", protocol.Errorf(protocol.NotFound, "you have no file %s", ref)
	}
	data, err = d.data.GetData(ctx, ref)
	return data, file.Name, err
}

// checkFiles keeps an answer from naming a file of someone else's, which it would make readable: the hash of a file
// may be known where its content is not.
func (d *Desk) checkFiles(ctx context.Context, id protocol.RunID, answer protocol.JSON) error {
	refs := webform.Files(answer)
	if len(refs) == 0 {
		return nil
	}
	files, err := d.Files(ctx, id)
	for _, ref := range refs {
		if _, theirs := files[ref]; !theirs && err == nil {
			err = protocol.Errorf(protocol.Invalid, "the answer names the file %s, which you have not uploaded", ref)
		}
	}
	return err
}
