// Command cafe runs the café's services and workers for a Segno server, which it finds through SEGNO_URL.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/examples/cafe"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:7430", "the `address` of the bar and the till")
	flag.Parse()
	if err := run(*listen); err != nil {
		log.Fatal(err)
	}
}

func run(listen string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := client.New(client.Options{})
	if err != nil {
		return err
	}
	defer server.Close()
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return err
	}
	log.Printf("the bar and the till are at http://%s", listener.Addr())
	return cafe.Serve(ctx, listener, server)
}
