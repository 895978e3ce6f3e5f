package s3

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/blob/blobtest"
	"github.com/segno-flow/segno/internal/blob/seaweed"
	"github.com/segno-flow/segno/protocol"
)

// sweepDuringAPart aborts an upload with one part half sent. A server may take that part and so revive the upload,
// without the parts before it.
func sweepDuringAPart(t *testing.T, server *seaweed.Server, held int) {
	halfSent, swept, taken := make(chan struct{}), make(chan struct{}), make(chan struct{})
	answered := sync.OnceFunc(func() { close(taken) })
	var before sync.WaitGroup
	before.Add(held - 1)
	hold := sync.OnceFunc(func() {
		before.Wait()
		close(halfSent)
		<-swept
	})
	bucket := proxyTo(server)
	b := openBehind(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch number, _ := strconv.Atoi(r.URL.Query().Get("partNumber")); {
		case number == held:
			defer answered()
			r.Body = io.NopCloser(io.MultiReader(io.LimitReader(r.Body, partSize-1), blobtest.Step(hold), r.Body))
		case number > held:
			<-taken
		case number > 0:
			defer before.Done()
		}
		bucket.ServeHTTP(w, r)
	}), "held"+strconv.Itoa(held))

	content, ref := blobtest.Random(2*partSize + 100)
	put := make(chan error)
	go func() { put <- b.Put(t.Context(), bytes.NewReader(content), func() protocol.DataRef { return ref }) }()
	select {
	case err := <-put:
		t.Fatalf("the upload ended before part %d: %v", held, err)
	case <-halfSent:
	}
	if err := b.Sweep(t.Context(), time.Now().Add(time.Hour)); err != nil || remains(t, b) != 0 {
		t.Errorf("the sweep left %d uploads: %v", remains(t, b), err)
	}
	close(swept)

	if refused := <-put; refused == nil {
		holds(t, b, ref, content)
	} else if _, _, err := b.Get(t.Context(), ref); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after a refused upload, its file gave the error %v", err)
	}
}
