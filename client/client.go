// Package client calls a remote Segno server. A [Client] is a [protocol.Service], as an embedded engine is.
package client

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/certs"
	"github.com/segno-flow/segno/protocol"
)

// DefaultURL is where a server listens unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:7420"

const (
	defaultTimeout = 10 * time.Second
	caVariable     = "SEGNO_CA_FILE"
)

// Options say which server to call. With the zero value a client finds the user's own local server.
type Options struct {
	// URL is the server's address, or those of several nodes with commas between them. By default it is SEGNO_URL,
	// or else [DefaultURL].
	URL string
	// Token is by default SEGNO_TOKEN, or else the token of the user's own server at a loopback address.
	Token string
	// Timeout is how long a node may stay silent, beyond the wait that a call asks for; 10 seconds by default.
	Timeout time.Duration
	// TLS is for a private certificate authority or a client certificate. By default the client trusts the
	// system's authorities, and those in the PEM file that SEGNO_CA_FILE names.
	TLS *tls.Config
}

// Client is safe for concurrent use. It stays with one node until that is down, silent or unavailable, and repeats
// a call only if that can't make a change twice. Its errors are of type [*protocol.Error], unless the context ended.
type Client struct {
	nodes   []*node
	current atomic.Int32
	timeout time.Duration
}

var _ protocol.Service = (*Client)(nil)

// New returns a client. It doesn't connect before the first call.
func New(options Options) (*Client, error) {
	token := cmp.Or(options.Token, os.Getenv(auth.TokenVariable))
	if token != "" {
		var err error
		if token, err = auth.Clean(token); err != nil {
			return nil, fmt.Errorf("the client's token (%s): %w", auth.TokenVariable, err)
		}
	}
	if options.TLS == nil {
		var err error
		if options.TLS, err = certs.Trusting(os.Getenv(caVariable)); err != nil {
			return nil, fmt.Errorf("%s: %w", caVariable, err)
		}
	}
	c := &Client{timeout: cmp.Or(options.Timeout, defaultTimeout)}
	addresses := cmp.Or(options.URL, os.Getenv("SEGNO_URL"), DefaultURL)
	for address := range strings.SplitSeq(strings.Trim(addresses, ", "), ",") {
		n, err := newNode(strings.TrimSpace(address), token, options.TLS, c.timeout)
		if err != nil {
			return nil, err
		}
		c.nodes = append(c.nodes, n)
	}
	return c, nil
}

// Close closes the idle connections.
func (c *Client) Close() error {
	for _, n := range c.nodes {
		n.transport.CloseIdleConnections()
	}
	return nil
}
