package desk

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"time"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// LinkPath is followed by the token of a link.
const LinkPath = "/my/"

// LinkAt returns a link at an origin, for a caller who drives the run or holds one of its tasks.
func (d *Desk) LinkAt(ctx context.Context, origin string, req protocol.LinkRequest) (*protocol.Link, error) {
	who, err := auth.Require(ctx, auth.Drivers|auth.Worker)
	switch {
	case err != nil || req.TaskToken != "":
	case who.Is(auth.Worker):
		err = protocol.Errorf(protocol.Forbidden, "a worker gets a link only for a task that it holds: send that task's token as taskToken")
	default:
		err = auth.AllowRun(ctx, d.engine, auth.Drivers, req.Run)
	}
	if err != nil {
		return nil, err
	}
	return d.Issue(ctx, origin, req)
}

// Issue is LinkAt for the embedding program, which needs no authority.
func (d *Desk) Issue(ctx context.Context, origin string, req protocol.LinkRequest) (*protocol.Link, error) {
	life := cmp.Or(time.Duration(req.ValidFor), protocol.DefaultLinkLife)
	if life < 0 || life > protocol.MaxLinkLife {
		return nil, protocol.Errorf(protocol.Invalid, "validFor is %v, but a link may be good for up to %v", life, protocol.MaxLinkLife)
	}
	if req.TaskToken != "" {
		if held, err := d.engine.Holds(ctx, req.Run, req.TaskToken); !held {
			return nil, cmp.Or[error](err, protocol.Errorf(protocol.NotFound, "no task of run %s is held with this taskToken", req.Run))
		}
	}
	root, err := d.journeyOf(ctx, req.Run)
	if err != nil {
		return nil, err
	}
	if req.TaskToken != "" {
		req.Run = root.ID
	}
	expires := time.Now().Add(life).UTC().Truncate(time.Millisecond)
	token := d.signer.Link(req.Run, root.LinksRevoked, expires)
	return &protocol.Link{URL: origin + LinkPath + token, Token: token, Expires: expires}, nil
}

func (d *Desk) journeyOf(ctx context.Context, id protocol.RunID) (root *protocol.Run, err error) {
	run, err := d.engine.Run(ctx, id, 0)
	if err != nil {
		return nil, err
	}
	return d.root(ctx, run)
}

// RevokeLinks ends all links so far to the journey of which a run is part, for a caller who drives the run.
func (d *Desk) RevokeLinks(ctx context.Context, id protocol.RunID) error {
	if err := auth.AllowRun(ctx, d.engine, auth.Drivers, id); err != nil {
		return err
	}
	return d.Revoke(ctx, id)
}

// Revoke is RevokeLinks for the embedding program, which needs no authority.
func (d *Desk) Revoke(ctx context.Context, id protocol.RunID) error {
	root, err := d.journeyOf(ctx, id)
	if err == nil {
		_, err = d.engine.RevokeLinks(ctx, root.ID)
	}
	return err
}

// ErrRevoked refuses a link.
var ErrRevoked = protocol.Errorf(protocol.Unauthorized, "the link was revoked")

// checkLink reads the count of revocations from the owner of the journey, so that one holds on all nodes at once.
func (d *Desk) checkLink(ctx context.Context, who *auth.Identity, run *protocol.Run) error {
	root, err := d.root(ctx, run)
	if err == nil && root.LinksRevoked != who.Revocations {
		return ErrRevoked
	}
	return err
}

// PublicPage returns how a flow presents itself, if anyone may start it. Any other looks as if it didn't exist.
func (d *Desk) PublicPage(ctx context.Context, name string) (flow.Page, error) {
	var plan *flow.Plan
	latest, err := d.engine.Flow(ctx, name, 0)
	if err == nil {
		plan, err = d.engine.Plan(ctx, name, latest.Version)
	}
	if protocol.Temporary(err) {
		return flow.Page{}, discreet(err)
	}
	if err != nil || !pageOf(plan).PublicStart {
		return flow.Page{}, protocol.Errorf(protocol.NotFound, "there is no page at this address")
	}
	return pageOf(plan), nil
}

// visitPurpose keeps the keys of public starts apart from all others.
const visitPurpose = "a public start"

// NewVisit returns what makes two requests to [Desk.StartPublic] one start.
func NewVisit() string { return rand.Text() }

var visitShape = regexp.MustCompile(`^[A-Z2-7]{26,64}$`)

// StartPublic starts a run for a stranger, and returns the path of its page. Whoever knows the visit gets the link
// again, so the run's key, which staff can see, is only its hash.
func (d *Desk) StartPublic(ctx context.Context, name, visit string) (string, error) {
	if _, err := d.PublicPage(ctx, name); err != nil {
		return "", err
	}
	if !visitShape.MatchString(visit) {
		return "", protocol.Errorf(protocol.Malformed, "the form is not that of the start page: open that page again")
	}
	key := fmt.Sprintf("public-%.12x", auth.DigestOf(visitPurpose+visit))
	run, err := d.engine.Start(protocol.WithActor(ctx, auth.CustomerName), protocol.StartRequest{Flow: name, Key: key})
	if err != nil {
		return "", discreet(err)
	}
	// It is always the run's first link, so a visit that is repeated can't outlive an expiry or a revocation.
	return LinkPath + d.signer.Link(run.ID, 0, run.Started.Add(protocol.DefaultLinkLife)), nil
}
