// Command stack is each of the programs of stack.yaml, by its argument.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"
)

var programs = map[string]func(context.Context) error{"io": runIO, "reporter": runReporter, "counter": runCounter, "kitchen": runKitchen}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || programs[os.Args[1]] == nil {
		log.Fatal("run segno up stack.yaml, which starts this program as io, reporter, counter and kitchen")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := programs[os.Args[1]](ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}
