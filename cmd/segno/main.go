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

	"github.com/segno-flow/segno/internal/render"
)

// commands has one line a command. Each has a file of its own, with a method Run(context.Context) error.
type commands struct {
	Serve   serveCommand   `cmd:"" help:"Run the server."`
	Demo    demoCommand    `cmd:"" help:"Serve the café example, and take you through an order."`
	Work    workCommand    `cmd:"" help:"Run any program as a worker: input on stdin, output on stdout."`
	Up      upCommand      `cmd:"" help:"Start programs that need each other, even in a cycle, and keep them running."`
	Stacks  stacksCommand  `cmd:"" help:"Show stacks and who waits for whom; define or delete one."`
	Data    dataCommand    `cmd:"" help:"Put files in the data store, and get them."`
	Console consoleCommand `cmd:"" help:"Print a link that logs your browser in to the console."`
	Token   tokenCommand   `cmd:"" help:"Make, list and revoke named tokens."`
	Copy    copyCommand    `cmd:"" help:"Copy a SQLite store to PostgreSQL, and verify the copy."`
	Backup  backupCommand  `cmd:"" help:"Write a backup of a running server's store and files."`
	Restore restoreCommand `cmd:"" help:"Make a new store from a backup, or verify one."`
	Replies repliesCommand `cmd:"" help:"List the replies from NATS that were set aside, and why."`
	Decode  decodeCommand  `cmd:"" help:"Turn mainframe files and tapes into JSON lines, CSV or Parquet."`
	Migrate migrateCommand `cmd:"" help:"Migrate mainframe files into a database, with an audit."`

	Autoscale  autoscaleCommand  `cmd:"" help:"Show the pools of workers that the server sizes, or simulate a policy."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print a script that completes commands and flags in a shell."`

	Check    checkCommand    `cmd:"" group:"Flows and runs:" help:"Report every problem of flow files."`
	Graph    graphCommand    `cmd:"" group:"Flows and runs:" help:"Draw a flow as SVG or Mermaid."`
	Test     testCommand     `cmd:"" group:"Flows and runs:" help:"Test flows with scripted results and a virtual clock."`
	Deploy   deployCommand   `cmd:"" group:"Flows and runs:" help:"Deploy flows to a server."`
	Flows    flowsCommand    `cmd:"" group:"Flows and runs:" help:"List the deployed flows, or print one."`
	Start    startCommand    `cmd:"" group:"Flows and runs:" help:"Start a run of a flow."`
	List     listCommand     `cmd:"" group:"Flows and runs:" help:"List runs, newest first."`
	Show     showCommand     `cmd:"" group:"Flows and runs:" help:"Say where a run stands, what it waits for and what may be done next."`
	History  historyCommand  `cmd:"" group:"Flows and runs:" help:"List a run's events."`
	Complete completeCommand `cmd:"" group:"Flows and runs:" help:"Answer an open customer task, or by force a system task."`
	Link     linkCommand     `cmd:"" group:"Flows and runs:" help:"Print a link to the page of a run's customer."`
	Inbox    inboxCommand    `cmd:"" group:"Flows and runs:" help:"List the open tasks of staff; claim, release or reassign them."`
	Signal   signalCommand   `cmd:"" group:"Flows and runs:" help:"Tell a run of an event from outside."`
	Resume   resumeCommand   `cmd:"" group:"Flows and runs:" help:"Go on with a run whose customer was away."`
	Reset    resetCommand    `cmd:"" group:"Flows and runs:" help:"Go back to an earlier task of a run."`
	Cancel   cancelCommand   `cmd:"" group:"Flows and runs:" help:"Undo a run and end it."`
	Retry    retryCommand    `cmd:"" group:"Flows and runs:" help:"Take up a failed or stuck run again."`
	Skip     skipCommand     `cmd:"" group:"Flows and runs:" help:"Go on without a system task that hangs or has failed."`
	Upgrade  upgradeCommand  `cmd:"" group:"Flows and runs:" help:"Move live runs to a newer version of their flow."`
	Pause    pauseCommand    `cmd:"" group:"Flows and runs:" help:"Hold a run where it is."`
	Continue continueCommand `cmd:"" group:"Flows and runs:" help:"End a run's pause."`
	Erase    eraseCommand    `cmd:"" group:"Flows and runs:" help:"Delete a run that has ended, with its history and its child runs."`
	Schedule scheduleCommand `cmd:"" group:"Flows and runs:" help:"Start runs at the times of a cron expression."`
	Queues   queuesCommand   `cmd:"" group:"Flows and runs:" help:"Show queues and their workers; pause, continue or limit them."`
}

// example is the help of a command that needs no more than that.
func example(args string) string { return "Example:\n\n\tsegno " + args }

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
		fmt.Fprintf(os.Stderr, "segno: %s\nSee segno --help.\n", render.Lines(err.Error()))
		return exitUsage
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "segno: %s\n", render.Lines(err.Error()))
		if _, wrongUsage := errors.AsType[usageError](err); wrongUsage {
			return exitUsage
		}
		return exitFailure
	}
	return 0
}
