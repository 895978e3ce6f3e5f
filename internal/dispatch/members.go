package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/segno-flow/segno/protocol"
)

// Members are the programs of stacks, which provide the services that the server's configuration lacks.
type Members interface {
	// Follow names each service that they provide and flows call, once, until ctx ends.
	Follow(ctx context.Context, found func(service string))
	// Locate waits for the addresses at which a service runs.
	Locate(ctx context.Context, service string) ([]string, error)
}

// CallMembers is [Dispatcher.Run] for the services of stacks. A configured service keeps its name, so no member can
// draw its calls away.
func (d *Dispatcher) CallMembers(ctx context.Context, source protocol.WorkSource, members Members, log *slog.Logger) {
	var workers sync.WaitGroup
	defer workers.Wait()
	members.Follow(ctx, func(name string) {
		if d.endpoints[name] != nil {
			return
		}
		e, err := newEndpoint(name, Service{URL: "http://member"}) // each attempt has a base of its own
		if err != nil {
			log.Error("a member's service can't be called", "service", name, "error", err)
			return
		}
		r := &replicas{endpoint: e, members: members, back: &d.callbacks, running: ctx}
		workers.Go(func() { e.serve(ctx, source, log, r.attempt) })
	})
}

// replicas spreads a service's calls over the members that provide it.
type replicas struct {
	*endpoint
	members Members
	back    *callbacks
	running context.Context // until the server stops
	turn    atomic.Uint32
}

// attempt goes on to the next address only if the last took no connection, so one attempt is never sent twice.
func (r *replicas) attempt(ctx context.Context, t task) (output protocol.JSON, err error) {
	locating, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.running, cancel)()
	addresses, err := r.members.Locate(locating, r.name)
	if r.running.Err() != nil {
		return putDown, nil
	} else if err != nil {
		return nil, r.failure(codeUnreachable, "%s can't be called: %v", describe(t.Call), err)
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	first := int(r.turn.Add(1) % uint32(len(addresses)))
	for i := 0; i == 0 || i < len(addresses) && err != nil && !connected.Load() && ctx.Err() == nil; i++ {
		at := *r.endpoint
		if at.base, err = baseOf(addresses[(first+i)%len(addresses)]); err != nil {
			err = r.failure(codeUnreachable, "%s can't be called: %v", describe(t.Call), err)
			continue
		}
		output, err = at.attempt(ctx, t, r.back, r.running.Done())
	}
	return output, err
}

// baseOf never quotes the address, which may hold a password.
func baseOf(address string) (string, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || !isHTTP(base) || base.User != nil || strings.ContainsAny(address, "?#") {
		return "", errors.New("its member's address must be like host:8080 or https://host/path, with no login, query or fragment")
	}
	return strings.TrimRight(base.String(), "/"), nil
}
