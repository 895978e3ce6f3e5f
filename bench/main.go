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

// roles are the processes that a comparison starts, as "bench role NAME". They are kept out of its help.
type roles struct {
	Trial         trialCommand  `cmd:""`
	SegnoWorker   segnoWorker   `cmd:""`
	PlainWorker   plainWorker   `cmd:""`
	StepService   stepService   `cmd:""`
	NATSServer    natsServer    `cmd:"" name:"nats-server"`
	NATSResponder natsResponder `cmd:"" name:"nats-responder"`
	RestateWorker restateWorker `cmd:""`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	grammar, args := any(&comparison{}), os.Args[1:]
	if len(args) > 0 && args[0] == "role" {
		grammar, args = &roles{}, args[1:]
	}
	parser := kong.Must(grammar,
		kong.Name("bench"),
		kong.Description("Runs ten-step workflows on Segno and its peers. Exits with 1 if a target is missed."),
		kong.Vars{"systems": strings.Join(contenderNames(), ", ")},
		kong.BindTo(ctx, (*context.Context)(nil)))
	command, err := parser.Parse(args)
	if err != nil {
		parser.Errorf("%v", err)
		parser.Exit(2)
	}
	if err := command.Run(); err != nil {
		parser.Fatalf("%v", err)
	}
}
