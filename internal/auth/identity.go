package auth

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Identity is who is asking. Requests share it, so nothing may change it. Its methods take nil for nobody.
type Identity struct {
	Name string // what histories call them
	Role Role

	Flows         []string       // of a client
	Queues        []string       // of a worker, or a client's completion queues
	StaffRoles    []string       // whoever has some is staff too, whatever their Role
	Run           protocol.RunID // of a link, which is also good for the run's children
	Revocations   int            // of a link: those of its journey before it was made; one more ends it
	Stack, Member string         // of a member
	Seal          string         // of a member: its coordinator takes the token only while the member has this seal

	Expires time.Time // zero if it doesn't
	// Credential is the digest of the admin or named token behind it, if there is one.
	Credential Digest
	// Watch calls end once the identity is good no longer, unless stop is called first. It is nil if it stays good.
	Watch func(end func()) (stop func() bool)
}

// The names that no token or person may have.
const (
	AdminName    = "admin"
	CustomerName = "customer" // the holder of a link
)

// Is reports whether the identity has one of the roles.
func (id *Identity) Is(roles Rule) bool {
	return id != nil && (id.Role&roles != 0 || roles&Staff != 0 && len(id.StaffRoles) > 0)
}

// Allow returns nil if a rule admits the identity, and otherwise the refusal.
func (id *Identity) Allow(rule Rule) error {
	switch {
	case rule&Anyone != 0 || id.Is(rule):
		return nil
	case id == nil:
		return errNoToken
	case rule == 0:
		return protocol.Errorf(protocol.Forbidden, "this has no access rule, so nobody may use it")
	}
	return protocol.Errorf(protocol.Forbidden, "%s has the role %v, but this is for: %v", id.Name, id.Role, rule)
}

// HasFlow reports whether the identity may see a flow and the whole of its runs.
func (id *Identity) HasFlow(flow string) bool {
	return id.Is(Readers) || id.Is(Client) && matches(id.Flows, flow)
}

// HasQueue reports whether a queue is one of a worker's or a client's own.
func (id *Identity) HasQueue(queue string) bool {
	return id.Is(Worker|Client) && matches(id.Queues, queue)
}

// HasStaffRole reports whether the identity may do the tasks of a role. Admins and operators may do those of any.
func (id *Identity) HasStaffRole(role string) bool {
	return id.Is(Operators) || id != nil && slices.Contains(id.StaffRoles, role)
}

// IsMember reports whether the identity is that member of that stack.
func (id *Identity) IsMember(stack, member string) bool {
	return id.Is(Member) && id.Stack == stack && id.Member == member
}

// matches never lets a pattern stand for one of the server's own queues.
func matches(patterns []string, name string) bool {
	return !strings.HasPrefix(name, protocol.ReservedPrefix) && slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

type identityKey struct{}

// With returns a context that carries the identity, and its name as the actor.
func With(ctx context.Context, id *Identity) context.Context {
	return protocol.WithActor(context.WithValue(ctx, identityKey{}, id), id.Name)
}

// From returns the identity of a request that was admitted, or nil.
func From(ctx context.Context) *Identity {
	id, _ := ctx.Value(identityKey{}).(*Identity)
	return id
}

// Require returns the context's identity, if the rule admits it.
func Require(ctx context.Context, rule Rule) (*Identity, error) {
	id := From(ctx)
	return id, id.Allow(rule)
}

// Enter is [With] for the length of a request. The context ends when the identity is revoked, expires or logs out,
// so that no wait or stream outlives it. Call leave after the answer.
func Enter(ctx context.Context, id *Identity) (_ context.Context, leave func()) {
	if ctx = With(ctx, id); id.Watch == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := id.Watch(cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}
