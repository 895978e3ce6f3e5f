package server

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/engine"
)

// There is no timeout for a whole exchange, since answers may wait. The API gives large bodies longer.
const (
	headerTimeout   = 10 * time.Second
	readTimeout     = 30 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 64 << 10
)

// listener serves the API at one address.
type listener struct {
	http     *http.Server
	withdraw func()   // ends local clients' way to the token
	unused   sync.Map // of connections that have yet to bring a request
}

// Listen serves the API at an address until Close, and returns its URL.
func (s *Server) Listen(address string) (url string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Load() {
		return "", engine.ErrClosed
	}
	socket, err := s.exposure.listen(address)
	if err != nil {
		return "", err
	}
	reachable := s.exposure.scheme() + reachableAt(socket.Addr().(*net.TCPAddr))
	s.accounts.Listening(reachable)
	s.dispatcher.Listening(reachable)
	s.serveOn(socket, s.exposure.tls.Clone(), s.announce(socket.Addr().(*net.TCPAddr)))
	return s.exposure.scheme() + socket.Addr().String(), nil
}

// listenLocally serves plain HTTP at a free port on loopback, which it makes known to no one.
func (s *Server) listenLocally() (url string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	s.serveOn(socket, nil, func() {})
	return "http://" + socket.Addr().String(), nil
}

func (s *Server) serveOn(socket net.Listener, secure *tls.Config, withdraw func()) {
	l := &listener{withdraw: withdraw}
	l.http = &http.Server{
		Handler: s.handler, TLSConfig: secure, ConnState: l.track, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	l.http.RegisterOnShutdown(l.closeUnused)
	s.listeners = append(s.listeners, l)
	go func() {
		if err := l.serve(socket); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the server has stopped listening", "address", socket.Addr(), "error", err)
		}
	}()
}

func (l *listener) serve(socket net.Listener) error {
	if l.http.TLSConfig != nil {
		return l.http.ServeTLS(socket, "", "")
	}
	return l.http.Serve(socket)
}

func (s *Server) announce(addr *net.TCPAddr) (withdraw func()) {
	if s.tokenFile == "" {
		return func() {}
	}
	withdraw, err := auth.Announce(addr.AddrPort(), s.tokenFile)
	if err != nil {
		s.log.Warn("local clients won't find the token by themselves: set SEGNO_TOKEN to what the file holds",
			"file", s.tokenFile, "error", err)
		return func() {}
	}
	return withdraw
}

func (l *listener) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		l.unused.Store(conn, nil)
	} else if state != http.StateIdle {
		l.unused.Delete(conn)
	}
}

// closeUnused spares Shutdown the five seconds that it would wait for clients' spare connections.
func (l *listener) closeUnused() {
	for conn := range l.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}

func (l *listener) close() {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	l.withdraw() // first, since the next server may announce itself as soon as the address is free
	if l.http.Shutdown(ctx) != nil {
		_ = l.http.Close() // only stalled clients are left
	}
}
