package server

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/segno-flow/segno/internal/accounts"
	"github.com/segno-flow/segno/internal/login"
	"github.com/segno-flow/segno/protocol"
)

func TestTheSettingsOfAccess(t *testing.T) {
	t.Setenv("OIDC_SECRET", "a: #secret")
	folder := t.TempDir()
	path := filepath.Join(folder, "segno.yaml")
	if err := os.WriteFile(path, []byte(`
behindProxy: true
tls: {cert: tls.crt, key: tls.key}
oidc:
  issuer: https://login.example.com
  clientID: 0123
  clientSecret: ${OIDC_SECRET}
  ca: ca.pem
  groups:
    0815: {role: Admin}
    /Credit Desk: {role: staff, staffRoles: [underwriter]}
`), 0o600); err != nil {
		t.Fatal(err)
	}
	settings, err := ReadSettings(path)
	if err != nil || !settings.BehindProxy || settings.TLSCert != filepath.Join(folder, "tls.crt") || settings.TLSKey != filepath.Join(folder, "tls.key") {
		t.Fatalf("the settings are %+v, %v", settings, err)
	}
	want := &login.OIDC{
		Issuer: "https://login.example.com", ClientID: "0123", ClientSecret: "a: #secret", CAFile: filepath.Join(folder, "ca.pem"),
		Groups: accounts.Groups{"0815": {Role: protocol.RoleAdmin}, "/Credit Desk": {Role: protocol.RoleStaff, StaffRoles: []string{"underwriter"}}},
	}
	if diff := cmp.Diff(want, settings.OIDC); diff != "" {
		t.Error(diff)
	}
}
