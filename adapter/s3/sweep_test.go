package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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
	bucket := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
	}))
	defer front.Close()
	b, err := Open(t.Context(), fmt.Sprintf("s3://%s/held%d?region=us-east-1&endpoint=%s", seaweed.Bucket, held, front.URL), keys)
	if err != nil {
		t.Fatal(err)
	}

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

	refused := <-put
	stored, _, err := b.Get(t.Context(), ref)
	if refused != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after a refused upload, its file gave the error %v", err)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(stored); errors.Join(err, stored.Close()) != nil || !bytes.Equal(got, content) {
		t.Errorf("of %d bytes that were acknowledged, %d came back: %v", len(content), len(got), err)
	}
}
