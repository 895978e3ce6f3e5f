// Package segno runs Segno, a durable workflow orchestrator, inside your program.
//
// An [Engine] is a [protocol.Service], as a client of a remote server is, so code that starts runs or works on
// tasks moves between the two unchanged. See the packages client, worker and flow.
package segno

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/segno-flow/segno/internal/dispatch"
	"github.com/segno-flow/segno/internal/login"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/protocol"
)

// Options configure an engine. The zero value is ready for use.
type Options struct {
	// Services are the HTTP services that flows may call, by name.
	Services map[string]Service
	// Token is the admin token of the HTTP API. By default it is SEGNO_TOKEN, or else made at first start and kept
	// beside the database, in a file with the further ending .token that only this user can read. On
	// PostgreSQL the nodes share it, and each keeps it in the user's configuration folder.
	Token string
	// Lease is how long a claim lasts unless its worker renews it; 30 seconds by default.
	Lease time.Duration
	// CacheBytes bounds the memory for runs that are kept at hand; 64 MiB by default.
	CacheBytes int64
	// Log is [slog.Default] by default.
	Log *slog.Logger

	// DataDir is the folder of the data store; by default it is beside the database, with the further ending .data.
	// Data takes the place of a folder; see the package adapter/s3. On PostgreSQL the data store is off until one of
	// the two names a place that all nodes share.
	DataDir string
	Data    protocol.DataBackend

	// Retain is how long a run is kept after its end; by default for ever. RetainFiles is how long a file of the data
	// store is kept after the last run that referred to it was deleted or erased; a day by default.
	Retain, RetainFiles time.Duration

	// PeerListen is where, on PostgreSQL, this node listens for the others, by mutual TLS. By default it is a free
	// port at the address from which this machine reaches the database. PeerAddress is the HOST:PORT that the others
	// dial, if that differs.
	PeerListen, PeerAddress string

	// Broker carries the messages of tasks that have publish; see the package adapter/nats. Without one, such flows
	// are refused.
	Broker protocol.Broker
	// PublicURL is where services reach the HTTP API with the results of async calls. By default it is the address
	// of the first [Engine.Listen].
	PublicURL string

	// Spans gets a span for each run and each execution; see the package adapter/otlp. Without it, the trace context
	// of a start is passed on to workers and services as it came.
	Spans protocol.SpanExporter

	// TLSCert and TLSKey are PEM files with which [Engine.Listen] serves HTTPS. They are read again when they are
	// renewed. Without them it listens only on loopback, unless BehindProxy says that a proxy in front does TLS.
	TLSCert, TLSKey string
	BehindProxy     bool
	// OIDC lets people log in to the pages with an OpenID Connect provider.
	OIDC *OIDC

	// Autoscale is a file of rules by which the engine sizes pools of workers. It is read again when it changes.
	// Kubernetes is needed if any pool is a Deployment; see the package adapter/kubernetes.
	Autoscale  string
	Kubernetes protocol.Kubernetes
}

// Service is an HTTP service that flows may call: its URL, the Headers to send with each call, and the Concurrency
// of those calls, which is 64 by default.
type Service = dispatch.Service

// OIDC is an OpenID Connect provider, at its Issuer, that knows Segno by a ClientID and a ClientSecret. Groups gives
// each of its groups a [protocol.Grant]. NameClaim is email by default and GroupsClaim is groups; Scopes are those
// that bring these two. CAFile names a private certificate authority.
type OIDC = login.OIDC

// Engine is a running Segno. It is safe for concurrent use.
type Engine struct {
	protocol.Service
	protocol.DataStore
	protocol.Insight
	protocol.TokenStore
	protocol.Scheduler
	protocol.Operations
	protocol.BackupSource
	protocol.Inbox
	protocol.Links
	protocol.Coordinator
	protocol.Autoscaler
	server *server.Server
}

// Open starts an engine on a SQLite file, which it makes if need be and which no other process may have open, or as
// one node of those on a postgres:// URL. Runs that were under way go on. The context covers only the opening: the
// engine runs until Close.
func Open(ctx context.Context, db string, options Options) (*Engine, error) {
	s, err := server.Open(ctx, db, server.Config(options))
	if err != nil {
		return nil, err
	}
	return &Engine{
		Service: s.Service(), DataStore: s.Data(), Insight: s.Insight(), TokenStore: s.Tokens(), Inbox: s.Inbox(), Links: s, Coordinator: s.Coordinator(), Autoscaler: s.Pools(),
		Scheduler: s.Scheduler(), Operations: s.Operations(), BackupSource: s.Backups(), server: s,
	}, nil
}

// Restore makes a new SQLite file, or fills an empty PostgreSQL database, from a backup of either. It puts the backup's
// files in the data store of the options. The store appears only if the whole backup is sound.
func Restore(ctx context.Context, backup io.Reader, db string, options Options) (*protocol.BackupInfo, error) {
	return server.Restore(ctx, backup, db, server.Config(options))
}

// Listen serves the HTTP API at an address such as 127.0.0.1:7420 until Close, and returns its URL. Port 0 picks a
// free one. If the engine keeps its own token, this user's local clients find it.
func (e *Engine) Listen(address string) (url string, err error) { return e.server.Listen(address) }

// Handler returns the HTTP API, for a server of your own. Its requests need the token too.
func (e *Engine) Handler() http.Handler { return e.server.Handler() }

// Token returns the admin token.
func (e *Engine) Token() string { return e.server.Token() }

// Close lets calls to services finish, answers those who wait, and closes the store. Stop your workers first, so
// that they can report what they hold.
func (e *Engine) Close() error { return e.server.Close() }
