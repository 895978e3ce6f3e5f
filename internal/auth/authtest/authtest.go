// Package authtest gives a guard to tests that have no store.
package authtest

import (
	"context"
	"net/http"

	"github.com/segno-flow/segno/internal/auth"
)

// Guard returns a guard that knows one token, as the admin's, and no session.
func Guard(adminToken string) *auth.Guard {
	return auth.NewGuard(auth.NewSigner([]byte(adminToken)), onlyAdmin(adminToken))
}

type onlyAdmin string

func (admin onlyAdmin) Holder(_ context.Context, token string) (*auth.Identity, error) {
	if token != string(admin) {
		return nil, auth.ErrUnknown
	}
	return &auth.Identity{Name: auth.AdminName, Role: auth.Admin}, nil
}

func (onlyAdmin) Visitor(*http.Request) (*auth.Identity, error) { return nil, auth.ErrUnknown }
