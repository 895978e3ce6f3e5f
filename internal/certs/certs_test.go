package certs_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/segno-flow/segno/internal/certs"
	"github.com/segno-flow/segno/internal/certs/certstest"
)

var quiet = slog.New(slog.DiscardHandler)

func TestARenewalIsTakenUpOnceBothFilesAreThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cert, key := certstest.Write(t, t.TempDir(), "old")
		newCert, newKey := certstest.Write(t, t.TempDir(), "new")
		config, err := certs.Serving(cert, key, quiet)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range []struct{ from, to, serves string }{{newCert, cert, "old"}, {newKey, key, "new"}, {key, newKey, "new"}} {
			if err := os.Rename(step.from, step.to); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second) // of the bubble's clock
			if served, err := config.GetCertificate(nil); err != nil || served.Leaf.Subject.CommonName != step.serves {
				t.Fatalf("after %s was moved, it serves %v, %v", step.from, served, err)
			}
		}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	cert, key := certstest.Write(t, t.TempDir(), "one")
	_, otherKey := certstest.Write(t, t.TempDir(), "another")
	text, _ := os.ReadFile(cert)
	fromWindows := filepath.Join(t.TempDir(), "windows.crt")
	if err := os.WriteFile(fromWindows, []byte("\uFEFF"+strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ cert, key, says string }{
		{fromWindows, key, ""}, {cert, "", "both"}, {key, cert, "switched"}, {cert, otherKey, "does not match"}, {cert + "x", key, "tls.crtx"},
	} {
		if _, err := certs.Serving(c.cert, c.key, quiet); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
	if _, err := certs.Trusting(fromWindows); err != nil {
		t.Error(err)
	}
	if _, err := certs.Trusting(key); err == nil || !strings.Contains(err.Error(), "holds no certificate") {
		t.Errorf("a key as the authority gave %v", err)
	}
}
