package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/auth"
)

// node is one address of the server, with its connections.
type node struct {
	url       string
	transport *http.Transport
	token     atomic.Pointer[string]
	findToken bool // none was given, so each new connection looks for the local one
}

const (
	maxIdleConnections = 4096
	idleTimeout        = time.Minute // less than the server's, which could otherwise close under a request
)

// unsentError is a failure to connect: the request has surely not left.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

var (
	errNoToken  = errors.New("there is no token")
	errNewToken = errors.New("the local server has a new token")
)

func newNode(address, token string, tlsConfig *tls.Config, timeout time.Duration) (*node, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err == nil && u.User != nil {
		return nil, fmt.Errorf("the server's address %s holds a login: give the token in %s", u.Host, auth.TokenVariable)
	}
	if err != nil || u.Host == "" || u.RawQuery != "" || u.Fragment != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a server's address (SEGNO_URL): write it like %s", address, DefaultURL)
	}
	n := &node{url: strings.TrimRight(u.String(), "/"), findToken: token == ""}
	n.token.Store(&token)
	n.transport = &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return n.dial(ctx, &net.Dialer{Timeout: timeout / 2}, network, address)
		},
		TLSClientConfig:     tlsConfig,
		MaxIdleConnsPerHost: maxIdleConnections,
		IdleConnTimeout:     idleTimeout,
		DisableCompression:  true,
	}
	if !n.findToken {
		n.transport.Proxy = http.ProxyFromEnvironment
	}
	return n, nil
}

func (n *node) dial(ctx context.Context, dialer *net.Dialer, network, address string) (net.Conn, error) {
	conn, err := dialer.DialContext(ctx, network, address)
	if err != nil {
		return nil, unsentError{err}
	}
	if n.findToken {
		if err := n.refreshToken(conn.RemoteAddr().(*net.TCPAddr)); err != nil {
			conn.Close()
			return nil, unsentError{err}
		}
	}
	return conn, nil
}

// refreshToken fails unless the token in use belongs to whatever listens at the peer's address now.
func (n *node) refreshToken(peer *net.TCPAddr) error {
	token := auth.FindLocal(peer.AddrPort())
	if token == "" {
		return errNoToken
	}
	if *n.token.Swap(&token) != token {
		return errNewToken
	}
	return nil
}
