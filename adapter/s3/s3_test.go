package s3

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/segno-flow/segno/internal/blob/blobtest"
	"github.com/segno-flow/segno/internal/blob/seaweed"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

var keys = Options{AccessKey: seaweed.AccessKey, SecretKey: seaweed.SecretKey}

func TestOnSeaweedFS(t *testing.T) {
	server, err := seaweed.Start(testenv.Program(t, seaweed.Program), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	open := func(t *testing.T) *Bucket {
		b, err := Open(t.Context(), server.URL(rand.Text()), keys)
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	t.Run("conformance", func(t *testing.T) {
		blobtest.Run(t, func(t *testing.T) blobtest.Subject {
			b := open(t)
			t.Cleanup(func() {
				if held := len(b.buffers.taken); held != 0 {
					t.Errorf("%d buffers were not released", held)
				}
			})
			return blobtest.Subject{
				DataBackend: b,
				Remains:     func() int { return remains(t, b) },
				Sending:     func() bool { return len(b.buffers.taken) > 1 }, // one is being filled
			}
		})
	})
	t.Run("a kill during the copy", func(t *testing.T) { killDuringCopy(t, open(t), open(t)) })
	for _, part := range []int{1, 2} {
		t.Run(fmt.Sprint("a sweep during part ", part), func(t *testing.T) { sweepDuringAPart(t, server, part) })
	}
	t.Run("a bucket that can't be used", func(t *testing.T) { unusableBucket(t, server) })
	t.Run("with the ways of Amazon S3", func(t *testing.T) { behindAmazon(t, server) })
	t.Run("a role", func(t *testing.T) { role(t, server) })
}

func remains(t *testing.T, b *Bucket) (count int) {
	for found := range b.api.ListIncompleteUploads(t.Context(), b.name, b.prefix, true) {
		if count++; found.Err != nil {
			t.Error(found.Err)
		}
	}
	for found := range b.api.ListObjectsIter(t.Context(), b.name, minio.ListObjectsOptions{Prefix: b.incoming(), Recursive: true}) {
		if count++; found.Err != nil {
			t.Error(found.Err)
		}
	}
	return count
}

func killDuringCopy(t *testing.T, b, neighbour *Bucket) {
	for _, b := range []*Bucket{b, neighbour} {
		_, errUploaded := b.api.PutObject(t.Context(), b.name, b.incoming()+"whole", strings.NewReader("x"), 1, "", "", objectOptions)
		_, errCopy := b.api.NewMultipartUpload(t.Context(), b.name, b.key(protocol.DataRef{}), objectOptions)
		if err := errors.Join(errUploaded, errCopy); err != nil {
			t.Fatal(err)
		}
	}
	if err := b.Sweep(t.Context(), time.Now().Add(-time.Hour)); err != nil || remains(t, b) != 2 {
		t.Errorf("a sweep of old uploads left %d of 2 new ones: %v", remains(t, b), err)
	}
	if err := b.Sweep(t.Context(), time.Now().Add(time.Hour)); err != nil || remains(t, b) != 0 || remains(t, neighbour) != 2 {
		t.Errorf("a sweep of all left %d, and %d of 2 under another prefix: %v", remains(t, b), remains(t, neighbour), err)
	}
}

func unusableBucket(t *testing.T, server *seaweed.Server) {
	_, err := Open(t.Context(), server.URL(""), Options{AccessKey: seaweed.AccessKey, SecretKey: "wrong"})
	if err == nil || !strings.Contains(err.Error(), "can't use the bucket segno at http://"+server.Address) {
		t.Errorf("a wrong key gave %v", err)
	}
	_, err = Open(t.Context(), "s3://missing?region=us-east-1&endpoint=http://"+server.Address, keys)
	if err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("a missing bucket gave %v", err)
	}
}

// role stands in for a container's credential service, which must be asked only if the URL says so.
func role(t *testing.T, server *seaweed.Server) {
	var asked atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": %q, "Expiration": %q}`,
			seaweed.AccessKey, seaweed.SecretKey, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer service.Close()
	clearEnvironment(t)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", service.URL)
	if _, err := Open(t.Context(), server.URL(""), Options{}); err == nil || !strings.Contains(err.Error(), "set AWS_ACCESS_KEY_ID") || asked.Load() != 0 {
		t.Errorf("with no keys, the service was asked %d times and the error is %v", asked.Load(), err)
	}
	b, err := Open(t.Context(), server.URL("")+"&credentials=role", Options{})
	if err != nil || asked.Load() != 1 {
		t.Fatalf("with a role, the service was asked %d times and the error is %v", asked.Load(), err)
	}
	if _, _, err := b.Get(t.Context(), protocol.DataRef{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func clearEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
}

func TestABadURLIsExplainedWithoutItsSecrets(t *testing.T) {
	clearEnvironment(t)
	for url, want := range map[string]string{
		"s3:bucket":                       "like s3://BUCKET",
		"s3://host:9000/bucket":           "like s3://BUCKET",
		"s3://key:hush/hush@bucket":       "like s3://BUCKET",
		"s3://key:hush@bucket":            "holds a login",
		"s3://bucket?secret=hush":         `"secret" is not a parameter`,
		"s3://bucket?endpoint=host:9000":  "like https://HOST",
		"s3://b?endpoint=http://k:hush@h": "no path or login",
		"s3://bucket?credentials=hush":    "only the value role",
		"s3://bucket":                     "has no credentials",
	} {
		at, err := parseAddress(url)
		if err == nil {
			_, err = at.chooseCredentials(Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gave %v; want %q", url, err, want)
		}
	}
}

func TestAConnectionEndsOnlyWhenItStandsStill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() {
			for range 10 {
				<-time.After(stallLimit / 2)
				_, _ = far.Write([]byte("x"))
			}
		}()
		if got, err := io.ReadAll(impatientConn{near}); len(got) != 10 || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("read %q, and then %v", got, err)
		}
	})
}
