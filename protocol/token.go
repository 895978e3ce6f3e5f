package protocol

import (
	"context"
	"time"
)

// TokenStore manages the named tokens of the HTTP API. An embedded engine and a client both implement it.
type TokenStore interface {
	// CreateToken makes a token. Only its hash is stored, so the answer is the one chance to learn the secret.
	CreateToken(ctx context.Context, req TokenRequest) (*NewToken, error)
	// Tokens lists the tokens by name.
	Tokens(ctx context.Context) ([]Token, error)
	// RevokeToken deletes a token and ends its browser sessions. Once it returns, no node accepts either. Given the
	// name of a person who logged in by OpenID Connect, it ends that person's sessions.
	RevokeToken(ctx context.Context, name string) error
	// LoginLink returns an address that logs one browser in, once, as the caller.
	LoginLink(ctx context.Context, req LoginLinkRequest) (*LoginLink, error)
}

// Role says what kind of thing a token may do.
type Role string

// The roles of named tokens.
const (
	RoleAdmin    Role = "admin"    // everything
	RoleOperator Role = "operator" // deploys, and starts, drives and repairs any run
	RoleViewer   Role = "viewer"   // reads everything, changes nothing
	RoleClient   Role = "client"   // starts and drives the runs of its Flows, and has its Queues for completions
	RoleStaff    Role = "staff"    // does the tasks of its StaffRoles
	RoleWorker   Role = "worker"   // works on its Queues
)

// Grant is a role with its scope. A flow's or queue's name that ends in * stands for all that begin so.
type Grant struct {
	Role       Role     `json:"role" enum:"admin,operator,viewer,client,staff,worker"`
	Flows      []string `json:"flows,omitempty" doc:"A client's flows."`
	Queues     []string `json:"queues,omitempty" doc:"A worker's queues, or a client's completion queues, which are NAME/* by default."`
	StaffRoles []string `json:"staffRoles,omitempty" doc:"The roles whose tasks it may do. Staff need some; a viewer or client may have some."`
}

// TokenRequest asks for a token.
type TokenRequest struct {
	Name string `json:"name" doc:"What histories call its holder: up to 64 lower-case letters, digits, dots, dashes and underscores."`
	Grant
	ExpiresIn Duration `json:"expiresIn,omitzero" doc:"Without it, the token is good until it is revoked."`
}

// Token describes a named token.
type Token struct {
	Name string `json:"name"`
	Grant
	Created   time.Time `json:"created"`
	CreatedBy string    `json:"createdBy,omitzero"`
	Expires   time.Time `json:"expires,omitzero"`
}

// NewToken is a token with its secret.
type NewToken struct {
	Token
	Secret string `json:"token" doc:"What to send as the bearer token. It is shown only here."`
}

// LoginLinkRequest asks for a link that logs a browser in.
type LoginLinkRequest struct {
	ExpiresIn Duration `json:"expiresIn,omitzero" doc:"5 minutes by default, and at most 12 hours."`
}

// LoginLink logs one browser in.
type LoginLink struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}
