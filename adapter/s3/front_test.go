package s3

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/segno-flow/segno/internal/blob/seaweed"
	"github.com/segno-flow/segno/protocol"
)

func proxyTo(server *seaweed.Server) http.Handler {
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
}

// openBehind opens a bucket whose requests go to front.
func openBehind(t *testing.T, front http.Handler, prefix string) *Bucket {
	t.Helper()
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	b, err := Open(t.Context(), "s3://"+seaweed.Bucket+"/"+prefix+"?region=us-east-1&endpoint="+server.URL, keys)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func holds(t *testing.T, b *Bucket, ref protocol.DataRef, content []byte) {
	t.Helper()
	stored, _, err := b.Get(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(stored); errors.Join(err, stored.Close()) != nil || !bytes.Equal(got, content) {
		t.Errorf("of %d bytes, %d came back: %v", len(content), len(got), err)
	}
}
