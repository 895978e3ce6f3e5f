package accounts

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

const (
	tokenPrefix = "segno_"
	maxTokens   = 5000 // each node reads them all, twice a second
)

// token is a named token as it is stored, under its name.
type token struct {
	protocol.Token
	Digest auth.Digest `json:"digest"`
}

// A token's name has no @, which each person's has, and no / or :, which those of workers and members have.
var tokenName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// takenNames are what histories call the actors that have no named token.
var takenNames = []string{auth.AdminName, auth.CustomerName, "callback"}

func checkToken(req protocol.TokenRequest) error {
	switch {
	case !tokenName.MatchString(req.Name):
		return invalid("the name must be 1 to 64 lower-case letters, digits, dots, dashes and underscores, and begin with a letter or digit")
	case slices.Contains(takenNames, req.Name):
		return invalid("the name %s is the server's own: choose another", req.Name)
	case req.ExpiresIn < 0:
		return invalid("a token can't expire before it is made")
	}
	return checkGrant(req.Grant)
}

// CreateToken implements [protocol.TokenStore]. It replaces a token of that name only if that has expired.
func (a *Accounts) CreateToken(ctx context.Context, req protocol.TokenRequest) (*protocol.NewToken, error) {
	if err := checkToken(req); err != nil {
		return nil, err
	}
	if all, err := a.roster.readSince(ctx, time.Now()); err != nil {
		return nil, err
	} else if len(all.holders) >= maxTokens {
		return nil, protocol.Errorf(protocol.Conflict, "there are %d tokens, which is the limit: revoke some", maxTokens)
	}
	made := &protocol.NewToken{
		Token:  protocol.Token{Name: req.Name, Grant: req.Grant, Created: time.Now().UTC().Truncate(time.Millisecond), CreatedBy: protocol.Actor(ctx)},
		Secret: tokenPrefix + rand.Text(),
	}
	if req.ExpiresIn > 0 {
		made.Expires = made.Created.Add(time.Duration(req.ExpiresIn))
	}
	if req.Role == protocol.RoleClient && len(req.Queues) == 0 {
		made.Queues = []string{req.Name + "/*"}
	}
	digest := auth.DigestOf(made.Secret)
	_, err := a.tokens.Update(ctx, req.Name, func(entry *record.Entry[token]) error {
		if entry.Version != 0 && !expired(entry.Value.Expires) && entry.Value.Digest != digest { // the same is this very write, repeated
			return protocol.Errorf(protocol.Conflict, "there is a token %s already: revoke it first, or choose another name", req.Name)
		}
		entry.Value = token{made.Token, digest}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return made, nil
}

// Tokens implements [protocol.TokenStore].
func (a *Accounts) Tokens(ctx context.Context) ([]protocol.Token, error) {
	entries, err := a.tokens.List(ctx, record.Range{})
	tokens := make([]protocol.Token, len(entries))
	for i, entry := range entries {
		tokens[i] = entry.Value.Token
	}
	return tokens, err
}

// RevokeToken implements [protocol.TokenStore].
func (a *Accounts) RevokeToken(ctx context.Context, name string) error {
	switch {
	case name == auth.AdminName:
		return invalid("the admin token can't be revoked: start the server with another in %s", auth.TokenVariable)
	case strings.Contains(name, "@"):
		return a.endSessionsOf(ctx, name)
	case !tokenName.MatchString(name): // it may be a secret, given by mistake, so it is not repeated
		return protocol.Errorf(protocol.NotFound, "no token has such a name: give the name that the list shows, not the secret")
	}
	existed, err := a.tokens.Delete(ctx, name)
	if err != nil {
		return err
	}
	// Even if it was gone, since this may be the repeat of a call that was cut short.
	if _, err := a.roster.readSince(context.WithoutCancel(ctx), time.Now()); err != nil || a.config.Shared {
		time.Sleep(trustedFor)
	}
	if !existed {
		return protocol.Errorf(protocol.NotFound, "there is no token %s", name)
	}
	return nil
}
