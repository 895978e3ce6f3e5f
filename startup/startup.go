// Package startup makes a Go program a member of a stack: a set of programs that need each other, and come up
// together without deadlock.
//
// The program first does all that needs nobody else, such as opening its listener, and then calls [Run]. When all
// members have come that far, each subscribes to its providers; when all have, the producers begin; and when they
// have, the consumers.
package startup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
)

// The variables that segno up sets for a member, beside SEGNO_URL and SEGNO_TOKEN.
const (
	StackVariable    = "SEGNO_STACK"
	MemberVariable   = "SEGNO_MEMBER"
	InstanceVariable = "SEGNO_INSTANCE" // how the name of an instance should begin, so that its exit can be reported
)

// Providers has the addresses of each service that a member needs. A service that is down has none.
type Providers map[string][]string

// First returns an address of a service, or "" if it is down.
func (p Providers) First(service string) string { return cmp.Or(p[service]...) }

// Failure says why a member is missing.
type Failure = protocol.MemberFailure

// Member is a program's part in its stack. What it provides and needs is in the stack's definition.
//
// Each hook may be nil, and they are called one at a time. The first three return once their work has begun, and an
// error fails the member. Their context ends when [Run] does, so it suits the goroutines that they start.
type Member struct {
	// Address is where its consumers find it. For a service that flows call, it is host:port or an http(s) URL.
	Address string

	// Subscribe connects to its providers, all of which are listening, and none of which has begun to produce.
	Subscribe func(ctx context.Context, providers Providers) error
	// Produce begins to provide its services. It isn't called if it provides nothing.
	Produce func(ctx context.Context) error
	// Consume begins to use its providers. It isn't called if it provides something and needs nothing.
	Consume func(ctx context.Context) error

	// Start stands in for those three where the member is a plain program, for which this one reports. It is called
	// once the program's needs run, starts it, and returns when it is ready.
	Start func(ctx context.Context, providers Providers) error

	// Changed gets the providers whenever they differ from the last that it or Subscribe was given.
	Changed func(providers Providers)
	// Failed gets each failure of a provider, once. A member that provides logging gets those of all members.
	Failed func(failure Failure)

	// Stack and Name are SEGNO_STACK and SEGNO_MEMBER by default.
	Stack, Name string
	// Instance is how the name of this instance begins; SEGNO_INSTANCE by default.
	Instance string
	// Coordinator is by default a client for SEGNO_URL and SEGNO_TOKEN. An embedded engine is one too.
	Coordinator protocol.Coordinator
	// Patience is how long it tries to reach the coordinator; a minute by default. Once it runs, it outlasts any outage.
	Patience time.Duration
	// Log gets outages; [slog.Default] by default.
	Log *slog.Logger
}

// The errors of [Run] wrap one of these, or else the error of a hook or the coordinator's refusal.
var (
	ErrAborted     = errors.New("the coordinator has told it to abort")
	ErrUnreachable = errors.New("the coordinator can't be reached")
)

const (
	defaultPatience = time.Minute
	// nodeTimeout leaves a member the time to try another node before its silence counts as death.
	nodeTimeout = 3 * time.Second
)

// Run takes a member through the start-up, and then keeps it in its stack until ctx ends, when it signs off and
// returns nil. After an error the program should exit.
func Run(ctx context.Context, m Member) error {
	m.Stack, m.Name = cmp.Or(m.Stack, os.Getenv(StackVariable)), cmp.Or(m.Name, os.Getenv(MemberVariable))
	if m.Stack == "" || m.Name == "" {
		return fmt.Errorf("this program is a member of a stack: start it with segno up, or set %s and %s", StackVariable, MemberVariable)
	}
	if m.Coordinator == nil {
		server, err := client.New(client.Options{Timeout: nodeTimeout})
		if err != nil {
			return err
		}
		defer server.Close()
		m.Coordinator = server
	}
	m.Patience, m.Log = cmp.Or(m.Patience, defaultPatience), cmp.Or(m.Log, slog.Default())
	s := &session{Member: m, report: protocol.MemberReport{
		Stack: m.Stack, Member: m.Name, State: protocol.MemberAnnounced, Address: m.Address, Heartbeat: true,
		Instance: fmt.Sprintf("%.100s%.12s", cmp.Or(m.Instance, os.Getenv(InstanceVariable)), rand.Text()),
	}}
	if err := s.run(ctx); err != nil {
		return fmt.Errorf("member %s of stack %s: %w", m.Name, m.Stack, err)
	}
	return nil
}
