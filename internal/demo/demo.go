// Package demo serves the café on a temporary store, and takes a visitor through an order.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/examples/cafe"
	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/dispatch"
	"github.com/segno-flow/segno/internal/portal"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/protocol"
)

// Config says where the demo listens, and who is watching.
type Config struct {
	Listen  string
	Out     io.Writer
	Visitor io.Reader // what the visitor types; nil means no tour
	Colour  bool

	TLSCert, TLSKey string
	BehindProxy     bool
}

// Run serves the café until ctx ends or the visitor quits, and leaves nothing behind.
func Run(ctx context.Context, config Config) (err error) {
	folder, err := os.MkdirTemp("", "segno-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	counter, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer counter.Close()
	services := map[string]dispatch.Service{}
	for _, name := range cafe.ServiceNames {
		services[name] = dispatch.Service{URL: "http://" + counter.Addr().String()}
	}
	db := filepath.Join(folder, "cafe.db")
	s, err := server.Open(ctx, db, server.Config{Services: services, TLSCert: config.TLSCert, TLSKey: config.TLSKey, BehindProxy: config.BehindProxy})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if _, err := client.DeployFS(ctx, s.Service(), cafe.Flows); err != nil {
		return err
	}
	url, err := s.Listen(config.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	fmt.Fprintf(config.Out, "Segno is serving the café at %s, with the flows coffee, tea and beer.\n", url)
	console, err := s.Tokens().LoginLink(ctx, protocol.LoginLinkRequest{ExpiresIn: protocol.Duration(time.Hour)})
	if err != nil {
		return err
	}
	fmt.Fprintf(config.Out, `
  Order a coffee    %s
  See the console   %s
                    (this link logs one browser in; segno console prints another)

`, url+portal.StartPath+"coffee", console.URL)
	if config.Visitor == nil {
		explain(config.Out, url, db+".token")
	}
	return serve(ctx, config, s.Service(), counter, url)
}

func serve(ctx context.Context, config Config, service protocol.Service, counter net.Listener, url string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return cafe.Serve(ctx, counter, service) })
	if config.Visitor != nil {
		group.Go(func() error {
			defer stop()
			t := tour{screen: newScreen(ctx, config.Visitor, config.Out, config.Colour), server: service, shell: shellFor(url)}
			return t.guide(protocol.WithActor(ctx, "visitor"))
		})
	}
	return group.Wait()
}

// shellFor writes commands that reach the URL from a shell in which nothing is set.
func shellFor(url string) render.Shell {
	if url == client.DefaultURL && os.Getenv("SEGNO_URL") == "" {
		return render.Shell{}
	}
	return render.Shell{URL: url}
}

func explain(out io.Writer, url, tokenFile string) {
	token := "$" + auth.TokenVariable
	if os.Getenv(auth.TokenVariable) == "" {
		token = "$(cat " + render.Word(tokenFile) + ")"
	}
	fmt.Fprintf(out, `Or order on the command line, which prints what may be done next:
  %s
or over HTTP, as %s/openapi.json describes:
  curl -H "Authorization: Bearer %s" --json '{"flow": "coffee"}' %[2]s/v1/runs

Ctrl-C stops the server and deletes its store.
`, shellFor(url).Command("start", "coffee"), url, token)
}
