package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segno-flow/segno/startup"
)

// link sends lines to a service, wherever that is at present.
type link struct {
	service string
	address atomic.Value
}

func (l *link) subscribe(_ context.Context, providers startup.Providers) error {
	l.follow(providers)
	return nil
}

func (l *link) follow(providers startup.Providers) { l.address.Store(providers.First(l.service)) }

// send prints the line itself while the service is down.
func (l *link) send(format string, args ...any) {
	line, client := fmt.Sprintf(format, args...), http.Client{Timeout: time.Second}
	if address, _ := l.address.Load().(string); address != "" {
		if response, err := client.Post("http://"+address, "text/plain", strings.NewReader(line)); err == nil {
			response.Body.Close()
			return
		}
	}
	log.Printf("%s is down, so: %s", l.service, line)
}

// takeLines is the other end of a link.
func takeLines(take func(line string)) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		line, _ := io.ReadAll(io.LimitReader(r.Body, 4096)) // half a line is better than none
		take(string(line))
	}
}

// serve is a member that opens its port first, so that it has an address to announce, and answers once it produces.
func serve(ctx context.Context, handler http.Handler, member startup.Member) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	member.Address = listener.Addr().String()
	member.Produce = func(context.Context) error {
		go server.Serve(listener) //nolint:errcheck // it ends with Close
		return nil
	}
	return startup.Run(ctx, member)
}
