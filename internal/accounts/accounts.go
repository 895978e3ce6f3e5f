// Package accounts keeps the named tokens and the browsers' sessions, and says whose they are.
package accounts

import (
	"context"
	"crypto/subtle"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// Config is what the accounts stand on.
type Config struct {
	Records    record.Keeper
	Shared     bool // other nodes use the store too
	Signer     *auth.Signer
	AdminToken string
	Groups     Groups
	ByEmail    bool // people are named by their addresses, in lower case

	PublicURL   string
	BehindProxy bool
}

// Accounts is an [auth.Accounts] and a [protocol.TokenStore]. It leaves it to its callers to see who may manage tokens.
type Accounts struct {
	config    Config
	admin     *auth.Identity
	tokens    record.Table[token]
	sessions  record.Table[session]
	roster    *roster
	cookie    string // ends the names of this store's cookies
	listening atomic.Pointer[string]
}

// Open starts to keep this node's copy of the tokens fresh, until Close.
func Open(config Config) *Accounts {
	a := &Accounts{
		config:   config,
		admin:    &auth.Identity{Name: auth.AdminName, Role: auth.Admin, Credential: auth.DigestOf(config.AdminToken)},
		tokens:   record.Table[token]{Keeper: config.Records, Kind: "token"},
		sessions: record.Table[session]{Keeper: config.Records, Kind: "session"},
	}
	// Browsers don't keep the cookies of different ports apart, and two servers on one machine are common.
	store := auth.DigestOf(config.Signer.Sign("the name of cookies", nil, time.Unix(0, 0)))
	a.cookie = fmt.Sprintf("-%x", store[:3])
	a.roster = openRoster(a.tokens)
	return a
}

// Close ends the reading of tokens.
func (a *Accounts) Close() { a.roster.close() }

// Holder implements [auth.Accounts].
func (a *Accounts) Holder(ctx context.Context, secret string) (*auth.Identity, error) {
	digest := auth.DigestOf(secret)
	if !strings.HasPrefix(secret, tokenPrefix) && !a.isAdmin(digest) {
		return nil, auth.ErrUnknown
	}
	return a.holderOf(ctx, digest)
}

func (a *Accounts) isAdmin(digest auth.Digest) bool {
	return subtle.ConstantTimeCompare(digest[:], a.admin.Credential[:]) == 1
}

func (a *Accounts) holderOf(ctx context.Context, digest auth.Digest) (*auth.Identity, error) {
	if a.isAdmin(digest) {
		return a.admin, nil
	}
	id, err := a.roster.find(ctx, digest)
	switch {
	case err != nil:
		return nil, err
	case id == nil:
		return nil, auth.ErrUnknown
	case expired(id.Expires):
		return nil, protocol.Errorf(protocol.Unauthorized, "the token %s expired at %s", id.Name, id.Expires.Format(time.RFC3339))
	}
	return id, nil
}

func expired(at time.Time) bool { return !at.IsZero() && !time.Now().Before(at) }
