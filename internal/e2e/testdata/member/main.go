// Command member is a member of a stack that really uses its providers. It tells a witness of each of its steps, and
// goes on when that has answered.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/segno-flow/segno/startup"
)

var name = os.Getenv(startup.MemberVariable)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	var producing atomic.Bool
	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/subscribe" && !producing.Load() {
			http.Error(w, name+" is not producing yet", http.StatusConflict)
			return
		}
		fmt.Fprintf(w, `{"by": %q, "at": %q}`, name, listener.Addr())
	}))
	var providers startup.Providers
	askAll := func(ctx context.Context, step string) error {
		for _, addresses := range providers {
			for _, address := range addresses {
				if err := get(ctx, "http://"+address+"/"+step); err != nil {
					return err
				}
			}
		}
		return tell(ctx, step)
	}
	err = startup.Run(ctx, startup.Member{
		Address: listener.Addr().String(),
		Subscribe: func(ctx context.Context, given startup.Providers) error {
			providers = given
			return askAll(ctx, "subscribe")
		},
		Produce: func(ctx context.Context) error {
			defer producing.Store(true)
			return tell(ctx, "produce")
		},
		Consume: func(ctx context.Context) error { return askAll(ctx, "consume") },
		Changed: func(given startup.Providers) {
			providers = given
			fmt.Println("providers:", given)
		},
		Failed: func(failure startup.Failure) { fmt.Println("heard:", failure) },
	})
	if err != nil {
		log.Fatal(err)
	}
}

func tell(ctx context.Context, step string) error {
	if witness := os.Getenv("WITNESS"); witness != "" {
		return get(ctx, witness+"/"+name+"/"+step)
	}
	return nil
}

func get(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s", body)
	}
	return nil
}
