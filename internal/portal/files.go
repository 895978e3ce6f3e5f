package portal

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/pages"
	"github.com/segno-flow/segno/protocol"
)

// shelf is the files that one page may link to. Most pages have none, so they are read at the first need.
type shelf struct {
	path  string
	files func() (map[protocol.DataRef]protocol.Upload, error)
}

func (p *portal) shelf(r *pages.Request, base string, run protocol.RunID) *shelf {
	ctx := context.WithoutCancel(r.Context()) // the page is written after its route has returned
	return &shelf{
		path:  fmt.Sprintf("%s/runs/%s/files/", base, run),
		files: sync.OnceValues(func() (map[protocol.DataRef]protocol.Upload, error) { return p.Desk.Files(ctx, run) }),
	}
}

type fileLink struct{ Name, Size, URL string }

// Link describes the file with a reference. Text that is none has no URL.
func (s *shelf) Link(text string) fileLink {
	ref, err := protocol.ParseDataRef(text)
	if err != nil {
		return fileLink{Name: text}
	}
	files, _ := s.files() // without its name, the link still works
	link := fileLink{Name: nameOf(ref, files[ref].Name), URL: s.path + text}
	if size := files[ref].Size; size >= 1e6 {
		link.Size = fmt.Sprintf("%.1f MB", float64(size)/1e6)
	} else if size > 0 {
		link.Size = fmt.Sprintf("%d kB", (size+999)/1000)
	}
	return link
}

func nameOf(ref protocol.DataRef, name string) string {
	return cmp.Or(name, fmt.Sprintf("file-%x", ref[:4]))
}

// download never lets a browser show or run what someone has uploaded.
func (p *portal) download(r *pages.Request) (*pages.Page, error) {
	run, err := protocol.ParseRunID(r.PathValue("id"))
	ref, bad := protocol.ParseDataRef(r.PathValue("ref"))
	if err := cmp.Or(err, bad); err != nil {
		return nil, err
	}
	data, name, err := p.Desk.Download(r.Context(), run, ref)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	header := r.Writer.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Length", strconv.FormatInt(data.Size, 10))
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": nameOf(ref, name)}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	_ = http.NewResponseController(r.Writer).SetWriteDeadline(time.Now().Add(postTimeout))
	if _, err := io.Copy(r.Writer, data); err != nil {
		panic(http.ErrAbortHandler) // which cuts the answer short of its length
	}
	return nil, nil
}
