package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/segno-flow/segno/adapter/nats"
	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/protocol"
)

type repliesCommand struct {
	NATS   string `name:"nats" placeholder:"URL" env:"SEGNO_NATS" help:"The NATS server."`
	Config string `placeholder:"FILE" help:"The server's YAML file, for its nats settings."`
	Limit  uint32 `short:"n" default:"50" help:"List this many at most; 0 lists all."`
	JSON   bool   `help:"Print JSON, with whole bodies."`
}

func (*repliesCommand) Help() string {
	return `A reply is set aside if it is malformed, repeated or stale. This command asks NATS, so it needs no running server.

Example:

  segno replies --nats nats://127.0.0.1:4222`
}

func (c *repliesCommand) Run(ctx context.Context) (err error) {
	var settings server.Settings
	if c.Config != "" {
		if settings, err = server.ReadSettings(c.Config); err != nil {
			return err
		}
	}
	if settings.NATS.URL = cmp.Or(c.NATS, settings.NATS.URL); settings.NATS.URL == "" {
		return usageError{errors.New("say where NATS is, with --nats URL or with --config FILE")}
	}
	replies, err := nats.Broker(settings.NATS).SetAside(ctx, int(c.Limit))
	if err != nil {
		return err
	}
	if c.JSON {
		return render.JSON(os.Stdout, struct {
			Replies []nats.SetAside `json:"replies"`
		}{replies})
	}
	if len(replies) == 0 {
		fmt.Fprintln(os.Stderr, "No reply has been set aside.")
	}
	for _, reply := range replies {
		printSetAside(reply)
	}
	return nil
}

func printSetAside(reply nats.SetAside) {
	run := "no run"
	if reply.Run != 0 {
		run = "run " + reply.Run.String()
	}
	fmt.Printf("%s  %s  %s\n  to    %s\n  body  %.200s\n", reply.Time.Local().Format(time.DateTime), run,
		render.Line(reply.Reason), render.Line(reply.Address), render.Line(reply.Body))
}

// natsBroker returns nil if the settings have nothing about NATS.
func natsBroker(settings server.NATS) protocol.Broker {
	if settings == (server.NATS{}) {
		return nil
	}
	return nats.Broker(settings)
}
