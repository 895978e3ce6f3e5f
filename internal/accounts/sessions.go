package accounts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

const (
	sessionLife   = 12 * time.Hour
	sessionCookie = "session" // also what its text is signed for
	recheckEvery  = time.Second
	sweptAtOnce   = 8
)

// session is who a cookie or a log-in link stands for: a token, or else a person. What they may do is looked up
// anew for each request.
type session struct {
	Credential auth.Digest `json:"credential,omitzero"`
	Person     string      `json:"person,omitzero"`
	Groups     []string    `json:"groups,omitempty"`
}

var errNoSession = protocol.Errorf(protocol.Unauthorized, "you are not logged in")

// A session's key begins with its expiry, so that those that are over lie together.
func expiryKey(expires time.Time) string { return fmt.Sprintf("%012x", expires.UnixMilli()) }

func sessionKey(secret string, expires time.Time) string {
	return fmt.Sprintf("%s%x", expiryKey(expires), auth.DigestOf(secret))
}

// keep stores a session and returns its secret. That is signed, so that a false one costs no read.
func (a *Accounts) keep(ctx context.Context, purpose string, s session, expires time.Time) (string, error) {
	over, err := a.sessions.List(ctx, record.Range{To: expiryKey(time.Now()), Limit: sweptAtOnce})
	for i := 0; i < len(over) && err == nil; i++ {
		_, err = a.sessions.Delete(ctx, over[i].Key)
	}
	if err != nil {
		return "", err
	}
	nonce := make([]byte, 16)
	rand.Read(nonce)
	secret := a.config.Signer.Sign(purpose, nonce, expires)
	_, err = a.sessions.Update(ctx, sessionKey(secret, expires), func(entry *record.Entry[session]) error {
		entry.Value = s
		return nil
	})
	return secret, err
}

// lookUp returns a session and an identity of the caller's own to change. [protocol.Unauthorized] means that it is over.
func (a *Accounts) lookUp(ctx context.Context, purpose, secret string) (record.Entry[session], *auth.Identity, error) {
	_, expires, err := a.config.Signer.Verify(purpose, secret)
	if err != nil {
		return record.Entry[session]{}, nil, errNoSession
	}
	entry, err := a.sessions.Get(ctx, sessionKey(secret, expires))
	switch {
	case err != nil:
		return entry, nil, err
	case entry.Version == 0:
		return entry, nil, errNoSession
	case entry.Value.Person == "":
		id, err := a.holderOf(ctx, entry.Value.Credential)
		if err != nil {
			return entry, nil, err
		}
		return entry, new(*id), nil
	}
	if id := a.config.Groups.person(entry.Value.Person, entry.Value.Groups); id != nil {
		return entry, id, nil
	}
	return entry, nil, errNoSession
}

// Visitor implements [auth.Accounts]. It reads the session from the store, so a log-out holds on all nodes at once.
func (a *Accounts) Visitor(r *http.Request) (*auth.Identity, error) {
	secret := a.Cookie(r, sessionCookie)
	_, id, err := a.lookUp(r.Context(), sessionCookie, secret)
	if err != nil {
		return nil, err
	}
	id.Watch = func(end func()) func() bool {
		ctx, cancel := context.WithCancel(context.Background())
		first := time.AfterFunc(recheckEvery, func() { a.watch(ctx, secret, end) })
		return func() bool {
			cancel()
			return first.Stop()
		}
	}
	return id, nil
}

func (a *Accounts) watch(ctx context.Context, secret string, end func()) {
	for going := true; going; going = pause.For(ctx, recheckEvery) {
		if _, _, err := a.lookUp(ctx, sessionCookie, secret); errors.Is(err, protocol.Unauthorized) {
			end()
			return
		}
	}
}

// LogIn gives a browser a session as the holder of a token.
func (a *Accounts) LogIn(w http.ResponseWriter, r *http.Request, secret string) error {
	id, err := a.Holder(r.Context(), secret)
	if err != nil {
		return err
	}
	if !id.Is(auth.People) {
		return protocol.Errorf(protocol.Forbidden, "the token %s has the role %v, which has no pages", id.Name, id.Role)
	}
	return a.begin(w, r, session{Credential: id.Credential})
}

// LogInPerson gives a browser a session as someone for whom the identity provider vouches. The name must have an @.
func (a *Accounts) LogInPerson(w http.ResponseWriter, r *http.Request, name string, groups []string) error {
	groups = slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return a.config.Groups[group].Role == "" })
	if len(groups) == 0 {
		return protocol.Errorf(protocol.Forbidden, "%s is in no group that has a role here", name)
	}
	return a.begin(w, r, session{Person: name, Groups: groups})
}

func (a *Accounts) begin(w http.ResponseWriter, r *http.Request, s session) error {
	if err := a.end(r); err != nil {
		return err
	}
	secret, err := a.keep(r.Context(), sessionCookie, s, time.Now().Add(sessionLife))
	if err == nil {
		a.SetCookie(w, r, sessionCookie, secret, sessionLife)
	}
	return err
}

// LogOut ends a browser's session, if it has one.
func (a *Accounts) LogOut(w http.ResponseWriter, r *http.Request) error {
	err := a.end(r)
	if err == nil {
		a.SetCookie(w, r, sessionCookie, "", 0)
	}
	return err
}

func (a *Accounts) end(r *http.Request) (err error) {
	secret := a.Cookie(r, sessionCookie)
	if _, expires, over := a.config.Signer.Verify(sessionCookie, secret); over == nil {
		_, err = a.sessions.Delete(r.Context(), sessionKey(secret, expires))
	}
	return err
}

func (a *Accounts) endSessionsOf(ctx context.Context, person string) error {
	sessions, err := a.sessions.List(ctx, record.Range{From: expiryKey(time.Now())})
	sessions = slices.DeleteFunc(sessions, func(s record.Entry[session]) bool { return !strings.EqualFold(s.Value.Person, person) })
	if err == nil && len(sessions) == 0 {
		return protocol.Errorf(protocol.NotFound, "%.80q is not logged in", person)
	}
	for i := 0; i < len(sessions) && err == nil; i++ {
		_, err = a.sessions.Delete(ctx, sessions[i].Key)
	}
	return err
}
