// Bench runs one workload on Segno and on its peers, and holds Segno to its targets.
package main

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

var commands struct {
	Compare comparison `cmd:"" default:"withargs" help:"Measure the systems side by side (the default)."`

	// The processes that a comparison starts.
	Trial         trialCommand  `cmd:"" hidden:""`
	RestateWorker restateWorker `cmd:"" hidden:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(&commands,
		kong.Name("bench"),
		kong.Description("Runs ten-step workflows on Segno and its peers. Exits with 1 if a target is missed."),
		kong.Vars{"systems": strings.Join(contenderNames(), ", ")},
		kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}
