package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/segno-flow/segno/internal/blob/blobtest"
	"github.com/segno-flow/segno/internal/blob/seaweed"
	"github.com/segno-flow/segno/protocol"
)

// amazon stands before a real server, and adds what Amazon S3 documents and that one never does.
type amazon struct {
	real http.Handler
	met  sync.Map
}

const bucketRegion = "eu-west-2"

func (a *amazon) first(kind string) bool {
	_, again := a.met.LoadOrStore(kind, true)
	return !again
}

func (a *amazon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, code string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
	}
	query, copies := r.URL.Query(), r.Header.Get("X-Amz-Copy-Source") != ""
	completes := r.Method == http.MethodPost && query.Has("uploadId")
	switch {
	case !strings.Contains(r.Header.Get("Authorization"), "/"+bucketRegion+"/"):
		w.Header().Set("X-Amz-Bucket-Region", bucketRegion)
		refuse(http.StatusMovedPermanently, "PermanentRedirect")
	case r.Method == http.MethodPut && !copies && r.Header.Get("Content-MD5") == "": // in a bucket with Object Lock
		refuse(http.StatusBadRequest, "InvalidRequest")
	case r.Method == http.MethodPut && !copies && a.first("slow down"):
		refuse(http.StatusServiceUnavailable, "SlowDown")
	case copies && a.first("copy "+query.Get("partNumber")), completes && a.first("complete"):
		refuse(http.StatusOK, "InternalError")
	case completes && a.first(query.Get("uploadId")): // it is done, but the answer is lost
		a.real.ServeHTTP(httptest.NewRecorder(), r)
		refuse(http.StatusInternalServerError, "InternalError")
	case completes:
		refuse(http.StatusNotFound, "NoSuchUpload")
	case query.Has("list-type") && query.Get("delimiter") == "" && !query.Has("continuation-token"):
		fmt.Fprintf(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken></ListBucketResult>",
			path.Dir(query.Get("prefix"))+"/0") // an empty page, before every key
	case r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, "0000"), // missing, to one who may list only a prefix
		r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/locked/"):
		refuse(http.StatusForbidden, "AccessDenied")
	default:
		a.real.ServeHTTP(w, r)
	}
}

func behindAmazon(t *testing.T, server *seaweed.Server) {
	front := &amazon{real: proxyTo(server)}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	open := func(prefix string) *Bucket {
		b := openBehind(t, front, prefix)
		b.copyPartSize = partSize + 1
		return b
	}
	put := func(b *Bucket, size int) (protocol.DataRef, []byte) {
		content, ref := blobtest.Random(size)
		check(b.Put(t.Context(), bytes.NewReader(content), func() protocol.DataRef { return ref }))
		return ref, content
	}
	b := open("amazon")
	_, err := b.Enrol(t.Context(), "store")
	check(err)
	for _, size := range []int{1, partSize + 1, partSize + 2} {
		ref, content := put(b, size)
		holds(t, b, ref, content)
	}
	listed := 0
	if check(b.List(t.Context(), func(protocol.DataRef) error { listed++; return nil })); listed != 3 || remains(t, b) != 0 {
		t.Errorf("%d files are listed, and %d uploads remain", listed, remains(t, b))
	}
	if _, _, err := b.Get(t.Context(), protocol.DataRef{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	locked := open("locked")
	ref, _ := put(locked, 1)
	if _, _, err := locked.Get(t.Context(), ref); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that may not be read gave %v", err)
	}
}
