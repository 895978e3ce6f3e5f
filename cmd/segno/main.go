// Command segno is Segno's server, its client and its tools.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// commands has one line a command. Each has a file of its own, with a method Run(context.Context) error.
type commands struct {
	Decode decodeCommand `cmd:"" help:"Turn mainframe files and tapes into JSON lines, CSV or Parquet."`
}

// usageError is a mistake on the command line that only the command itself can see.
type usageError struct{ error }

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	parser := kong.Must(&commands{},
		kong.Name("segno"),
		kong.Description("A durable workflow orchestrator for people, services and worker pools."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "segno: %v\nSee segno --help.\n", err)
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "segno: %v\n", err)
		if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
			return exitUsage
		}
		return exitFailure
	}
	return 0
}
