package protocol

import (
	"context"
	"time"
)

// Links issues the links with which customers reach their runs. An embedded engine and a client both implement it.
type Links interface {
	// Link returns a new link. Earlier ones stay good until they expire.
	Link(ctx context.Context, req LinkRequest) (*Link, error)
	// RevokeLinks ends all links so far to the journey of which a run is part, on all nodes. Later ones are good.
	RevokeLinks(ctx context.Context, run RunID) error
}

// How long a link is good.
const (
	DefaultLinkLife = 14 * 24 * time.Hour
	MaxLinkLife     = 366 * 24 * time.Hour
)

// LinkRequest asks for the link to a run.
type LinkRequest struct {
	Run       RunID    `json:"-"`
	ValidFor  Duration `json:"validFor,omitzero" doc:"14 days by default, and at most 366."`
	TaskToken string   `json:"taskToken,omitzero" doc:"A worker's authority: the token of a task of this run that it holds. The link is then to the whole journey, also from a child run."`
}

// Link lets its holder see and answer the customer's tasks of one run and its children.
type Link struct {
	URL     string    `json:"url" doc:"The customer's page."`
	Token   string    `json:"token" doc:"The same authority, as a bearer token for this API."`
	Expires time.Time `json:"expires"`
}

// Journey is what a run has more when it is read with a link.
type Journey struct {
	Title    string   `json:"title"`
	Help     string   `json:"help,omitzero"`
	Done     int      `json:"done" doc:"The customer's steps that are done, with those of child runs."`
	Steps    int      `json:"steps" doc:"Those and the ones that may still come."`
	Progress []string `json:"progress,omitempty" doc:"The progress text of each task that others are working on."`
	Ending   string   `json:"ending,omitzero" doc:"What the flow tells a customer whose run has ended this way."`
	Children []Run    `json:"children,omitempty" doc:"The child runs that have tasks for the customer, each with its own id for answers."`
}

// Upload is a file that a customer or a member of staff has uploaded to a run or one of its children.
type Upload struct {
	DataInfo
	Name string `json:"name,omitzero"`
	By   string `json:"by"`
}
