// Package server wires a store, the engine, the calls to services and the HTTP API into one thing that starts and stops.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/api"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/dispatch"
	"github.com/segno-flow/segno/internal/engine"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

// Config is documented as segno.Options, which has the same fields.
type Config struct {
	Services   map[string]dispatch.Service
	Token      string
	Lease      time.Duration
	CacheBytes int64
	Log        *slog.Logger
}

const shortestLease = 100 * time.Millisecond

// Server is a running Segno.
type Server struct {
	log       *slog.Logger
	store     store.Store
	engine    *engine.Engine
	handler   http.Handler
	token     string
	tokenFile string // empty if the token was given

	stopCalls func() // returns once the calls to services have ended
	stopping  atomic.Bool
	closeOnce func() error

	mu        sync.Mutex
	listeners []*listener
}

// Open starts a server on a store. The context covers only the opening.
func Open(ctx context.Context, db string, config Config) (*Server, error) {
	if config.Lease != 0 && config.Lease < shortestLease {
		return nil, fmt.Errorf("the lease is %v, but must be at least %v", config.Lease, shortestLease)
	}
	dispatcher, err := dispatch.New(config.Services)
	if err != nil {
		return nil, err
	}
	s := &Server{log: cmp.Or(config.Log, slog.Default())}
	if s.store, err = openStore(ctx, db); err != nil {
		return nil, err
	}
	if err = s.chooseToken(db, config.Token); err == nil {
		s.engine, err = engine.Open(ctx, s.store, engine.Config{
			Lease: config.Lease, Services: dispatcher.Names(), CacheBytes: config.CacheBytes, Log: s.log,
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.handler = api.New(api.Config{Service: s.Service(), Guard: auth.NewGuard(s.token), Ready: s.ready, Log: s.log})
	s.startCalls(dispatcher)
	s.closeOnce = sync.OnceValue(s.close)
	return s, nil
}

// chooseToken runs under the store's lock, so two servers can't each make one.
func (s *Server) chooseToken(db, given string) (err error) {
	if given = cmp.Or(given, os.Getenv(auth.TokenVariable)); given == "" {
		s.tokenFile = db + ".token"
		s.token, err = auth.LoadOrCreate(s.tokenFile)
		return err
	}
	if s.token, err = auth.Clean(given); err != nil {
		return fmt.Errorf("the admin token (%s): %w", auth.TokenVariable, err)
	}
	return nil
}

func (s *Server) startCalls(dispatcher *dispatch.Dispatcher) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { dispatcher.Run(ctx, s.Service(), s.log) })
	s.stopCalls = func() {
		cancel()
		running.Wait()
	}
}

// Service returns the way in for callers in this process.
func (s *Server) Service() protocol.Service { return s.engine }

// Handler returns the HTTP API.
func (s *Server) Handler() http.Handler { return s.handler }

// Token returns the admin token.
func (s *Server) Token() string { return s.token }

func (s *Server) ready(ctx context.Context) error {
	if s.stopping.Load() {
		return engine.ErrClosed
	}
	return s.engine.Ready(ctx)
}

// Close stops gracefully. Calling it again returns the same result.
func (s *Server) Close() error { return s.closeOnce() }

// close keeps the API up while calls to services finish, or workers' leases would lapse meanwhile.
func (s *Server) close() error {
	s.stopping.Store(true)
	s.stopCalls()
	s.engine.EndWaits()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.listeners {
		l.close()
	}
	return errors.Join(s.engine.Close(), s.store.Close())
}
