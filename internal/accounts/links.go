package accounts

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// LinkPath is followed by the code of a link that logs one browser in.
const LinkPath = auth.LoginPath + "/link/"

const (
	linkPurpose = "a log-in link"
	linkLife    = 5 * time.Minute
)

var errUsedLink = protocol.Errorf(protocol.Unauthorized, "this link has been used, or has expired; segno console prints a new one")

// LoginLink implements [protocol.TokenStore]. A caller with no identity is the embedding program, and gets the admin's.
func (a *Accounts) LoginLink(ctx context.Context, req protocol.LoginLinkRequest) (*protocol.LoginLink, error) {
	return a.LoginLinkAt(ctx, a.Origin(nil), req)
}

// LoginLinkAt is LoginLink for a server that the browser reaches at an origin.
func (a *Accounts) LoginLinkAt(ctx context.Context, origin string, req protocol.LoginLinkRequest) (*protocol.LoginLink, error) {
	life := cmp.Or(time.Duration(req.ExpiresIn), linkLife)
	if life < 0 || life > sessionLife {
		return nil, invalid("a link may last up to %v hours, not %v", sessionLife.Hours(), life)
	}
	if origin == "" {
		return nil, protocol.Errorf(protocol.Conflict, "the server has no address for a link: call Listen, or set PublicURL")
	}
	expires := time.Now().Add(life).UTC().Truncate(time.Millisecond)
	code, err := a.keep(ctx, linkPurpose, session{Credential: cmp.Or(auth.From(ctx), a.admin).Credential}, expires)
	if err != nil {
		return nil, err
	}
	return &protocol.LoginLink{URL: origin + LinkPath + code, Expires: expires}, nil
}

// LinkHolder returns as whom a link would log in, without using it up.
func (a *Accounts) LinkHolder(ctx context.Context, code string) (*auth.Identity, error) {
	_, id, err := a.lookUp(ctx, linkPurpose, code)
	return id, aboutLink(err)
}

// LogInByLink uses a link up, and gives the browser a session.
func (a *Accounts) LogInByLink(w http.ResponseWriter, r *http.Request, code string) error {
	entry, _, err := a.lookUp(r.Context(), linkPurpose, code)
	if err != nil {
		return aboutLink(err)
	}
	if first, err := a.sessions.Delete(r.Context(), entry.Key); !first {
		return cmp.Or[error](err, errUsedLink)
	}
	return a.begin(w, r, entry.Value)
}

func aboutLink(err error) error {
	if errors.Is(err, protocol.Unauthorized) {
		return errUsedLink
	}
	return err
}
